"""The sample sheet that lists raw spectra. Every start of Snakemake reads it, so pandas is not imported."""

import os
from pathlib import Path

from panelsmith.config.source import Source
from panelsmith.ingest.assay import data_path, quality_controls, read_data, sample_ids
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.records import SpectrumFile
from panelsmith.ingest.replicates import refuse_repeats
from panelsmith.ingest.spectra.bruker import counts_below
from panelsmith.ingest.spelling import respell
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError

FILE, FRACTION = ("file", "file name", "path"), ("fraction",)


def list_spectra(source: Source) -> tuple[SpectrumFile, ...]:
    """The spectra of a source, in the order of its sheet."""
    problems = Problems()
    files = spectrum_files(read_sample_sheet(source), source, problems)
    problems.refuse()
    return files


def read_sample_sheet(source: Source) -> Table:
    return read_data(source, [*filter(None, [source.id]), *FILE])


def spectrum_paths(table: Table, column: int | None, sheet: Path) -> list[Path]:
    """A folder stands for the one Bruker spectrum below it."""

    def located(name: str) -> Path:
        path = sheet.parent / Path(os.path.expanduser(name.replace("\\", "/")))  # noqa: PTH111
        below = counts_below(path) if name and os.path.isdir(path) else []  # noqa: PTH112
        return below[0] if len(below) == 1 else path

    # The cells as typed, since two spaces in a row are part of a path. A sheet from Windows has backslashes.
    return [] if column is None else [located(cell.strip()) for cell in table.cells[:, column].tolist()]


def spectrum_files(table: Table, source: Source, problems: Problems) -> tuple[SpectrumFile, ...]:
    check_limit(table.origin, len(table), "samples")
    column = table.find_header(FILE)
    if column is None:
        raise InputError(table.lacks("file", "format: spectra"))
    samples = sample_ids(table, source.id, problems)
    names, paths = table.filled(column, problems), spectrum_paths(table, column, data_path(source))
    problems.add_each(
        [row for row, path in enumerate(paths) if names[row] and not os.path.isfile(path)],  # noqa: PTH113
        lambda row: (
            f"{table.place(row, column)}: there is no file {quote(names[row])}, nor such a folder with one Bruker "
            "spectrum. Correct the path, which is relative to the sheet, or delete the row."
        ),
        most=20,
    )
    refuse_repeats(table, [list(map(os.path.realpath, paths))], "file", "List each spectrum once.", problems)
    fraction = table.find_header(FRACTION)
    fractions = respell(table.text(None) if fraction is None else table.filled(fraction, problems))
    return tuple(map(SpectrumFile, paths, samples, fractions, quality_controls(table, source)))
