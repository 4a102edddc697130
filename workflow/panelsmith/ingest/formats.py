"""Reads `data` in each format, and takes the markers from it."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Schema
from panelsmith.config.source import Source
from panelsmith.ingest.assay import (
    Assay,
    data_path,
    notation_of,
    quality_controls,
    refuse_repeats,
    roles,
    sample_ids,
)
from panelsmith.ingest.ihc import read_ihc_scores
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.markers import choose_markers, recognise_markers
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.patients import Patients
from panelsmith.ingest.peak_list import read_peak_list
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.reading import PeakMatrix
from panelsmith.ingest.sample_sheet import read_sample_sheet, spectrum_files
from panelsmith.ingest.spelling import fold
from panelsmith.ingest.table import Table, read_table
from panelsmith.messages import InputError, Note, listing

_NO_MARKER = ", or list the column under `exclude` if it is no marker"


class Markers(NamedTuple):
    """The markers that were `assayed`, with their (measurements, markers) `values`, and the `clinical` ones.

    Each maps the name to give a marker to its name in the file.
    """

    assayed: dict[str, str]
    values: Floats
    clinical: dict[str, str]
    notes: list[Note]


def read_assay(source: Source, peaks: PeakMatrix | None, known: Schema | None, problems: Problems) -> Assay:
    if source.format == "peak-list":
        assay = read_peak_list(source, problems)
    elif source.format == "ihc-scores":
        assay = read_ihc_scores(source, problems)
    elif source.format == "spectra":
        assay = _spectra(source, peaks, problems)
    else:
        assay = _wide(source, known, problems)
    check_limit(assay.table.origin, len(assay.ids), "samples")
    return assay


def read_clinical(path: Path, source: Source) -> Table:
    expected = [role.name for role in roles(source)]
    return read_table(
        path, expected=expected, sheet=source.samples_sheet, encoding=source.encoding, sheet_key="samples_sheet"
    )


def _wide(source: Source, known: Schema | None, problems: Problems) -> Assay:
    # With a clinical table, the outcome says nothing of where `data` is: both may be sheets of one workbook.
    names = [role.name for role in roles(source) if not source.samples or role.key in {"id", "subject"}]
    table = read_table(
        data_path(source),
        expected=[*names, *(name for name in source.markers if "*" not in name), *(known.markers if known else ())],
        sheet=source.sheet,
        encoding=source.encoding,
        transposed=source.format == "transposed",
    )
    id_name = source.id
    if table.transposed and fold(table.names[0]) not in {fold(role.name) for role in roles(source)}:
        # The header holds the ids, whatever stands in its corner.
        id_name = id_name or table.names[0] or "id"
        if table.find(id_name) is None:
            table = replace(table, names=(id_name, *table.names[1:]))
    ids = sample_ids(table, id_name, problems)
    layout = [table.find(name) for name in [id_name] if name]
    return Assay(table, ids, ids, layout=tuple(column for column in layout if column is not None))


def refuse_repeated_ids(assay: Assay, source: Source, problems: Problems) -> None:
    """For a table without subjects. One quality-control pool may be measured many times."""
    rows = zip(assay.row_ids, quality_controls(assay.table, source), strict=True)
    keys = [row if control or not sample else sample for row, (sample, control) in enumerate(rows)]
    remedy = "If they are replicates of one patient, set `subject`; if not, correct the id."
    refuse_repeats(assay.table, [keys], "id", remedy, problems)


def _spectra(source: Source, peaks: PeakMatrix | None, problems: Problems) -> Assay:
    table = read_sample_sheet(source)
    ids = [file.sample for file in spectrum_files(table, source, problems)]
    if peaks is None:
        return Assay(table, ids, ids, values=np.empty((len(ids), 0)))
    measured = [file.sample for file in peaks.files]
    return Assay(table, ids, measured, peaks.names, peaks.values, notes=peaks.notes, tables=dict(peaks.tables))


def read_markers(assay: Assay, patients: Patients, source: Source, known: Schema | None) -> Markers:
    table, problems = assay.table, patients.problems
    taken = {fold(role.name) for role in roles(source)} | {fold(table.names[column]) for column in assay.layout}
    taken |= {"", *map(fold, known.covariates if known else ())}
    own, *others = ([name for name in link.table.names if name.casefold() not in taken] for link in patients.links)
    names = own if assay.values is None else list(assay.markers)
    by_name = {name for free in [own, *others] for name in free}.difference(names)
    check_limit(table.origin, len(names), "markers")
    if known:
        chosen, notes = recognise_markers(names, by_name, known, table.origin, problems)
        if known.markers and not chosen and not any(map(patients.has, known.covariates)):
            problems.add(
                f"{table.origin}: has none of the training markers ({listing(known.markers, 3)}). "
                "Check that it is the right file and `format`, and name its columns as in training."
            )
    else:
        _check_names(assay, patients, source, own)
        listed, notes = choose_markers(names, by_name, sorted(taken - {""}), source, table.origin, problems)
        chosen = dict(zip(listed, listed, strict=True))
    assayed = {marker: name for marker, name in chosen.items() if name not in by_name}
    position = {name: column for column, name in enumerate(table.names if assay.values is None else names)}
    columns = [position[name] for name in assayed.values()]
    if assay.values is not None:
        values = assay.values[:, columns]
    else:
        counts = Counter(names)
        problems.add_each([name for name in assayed.values() if counts[name] > 1], table.twice)
        hint = ", or delete the column if it is no sample" if table.transposed else _NO_MARKER * (not known)
        values = read_numbers(table, columns, notation_of(source), problems, hint)
    return Markers(assayed, values, {marker: name for marker, name in chosen.items() if name in by_name}, notes)


def _check_names(assay: Assay, patients: Patients, source: Source, free: list[str]) -> None:
    for table, _ in patients.links:
        counts = Counter(filter(None, table.names))
        patients.problems.add_each([name for name, count in counts.items() if count > 1], table.twice)
    clinical = [role for role in roles(source) if role.key not in {"id", "subject", "batch", "qc.column"}]
    if (
        assay.values is None
        and not source.markers
        and any(assay.table.find(role.name) is not None for role in clinical)
    ):
        example = quote(free[-1]) if free else "'M*'"
        raise InputError(
            f"{assay.table.origin}: holds clinical columns too, and one taken for a marker could give the outcome "
            f"away. Set `markers` to names or patterns, such as [{example}]."
        )
