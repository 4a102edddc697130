"""A series matrix of the Gene Expression Omnibus: lines that describe the samples, and then their values."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from panelsmith.ingest.assay import Assay, Format, Request, data_path, data_sheet
from panelsmith.ingest.files import Row, Sheet
from panelsmith.ingest.grades import recoded
from panelsmith.ingest.layouts import matrix_assay, measured_assay, named_ids
from panelsmith.ingest.spelling import fold, tidy
from panelsmith.ingest.table import table_of
from panelsmith.messages import InputError

_ACCESSION = "geo_accession"
_PLAIN = {"title": "title", "source_name_ch1": "source_name", "description": "description"}


def _read(request: Request) -> Assay:
    source = request.source
    sheet = data_sheet(source)
    lines = list(_until(sheet, "!series_matrix_table_begin"))
    described = [[tidy(cell) for cell in row.cells] for row in lines if row.cells[0].startswith("!Sample_")]
    rows = list(_until(sheet, "!series_matrix_table_end"))
    if len(rows) < 2:
        raise InputError(
            f"{sheet.origin}: describes its samples, but holds no values, as is usual for sequencing. "
            "Name the series' supplementary file of values, with `format: transposed`."
        )
    matrix = table_of([replace(sheet, rows=iter(rows), height=len(rows))], ["ID_REF"], data_path(source))
    probes = matrix.filled(0, request.problems)
    assay = matrix_assay(matrix, dict(list(enumerate(matrix.names))[1:]), probes, request)
    if [f"!Sample_{_ACCESSION}", *assay.ids] not in [line[: 1 + len(assay.ids)] for line in described]:
        raise InputError(f"{sheet.origin}: describes other samples than its matrix holds. Download it again.")
    columns = {_ACCESSION: assay.ids} | _characteristics(described, len(assay.ids))
    table = replace(assay.table, names=tuple(columns), cells=np.array(list(columns.values()), dtype=object).T)
    table, sample = named_ids(recoded(table, source.recode), 0, source)
    assert assay.values is not None
    # A bare number would be taken for a mass.
    labels = [f"probe {probe}" if probe.isdecimal() else "" for probe in probes]
    return measured_assay(table, sample, probes, assay.values, request, labels)


def _until(sheet: Sheet, mark: str) -> Iterator[Row]:
    for row in sheet.rows:
        if fold(row.cells[0]) == mark:
            return
        yield row
    raise InputError(
        f"{sheet.origin}: lacks the line {mark}. Download it again; for a plain table, set `format: table`."
    )


def _characteristics(lines: list[list[str]], count: int) -> dict[str, list[str]]:
    """Each cell names its own characteristic, as 'stage: II'. Where a sample lacks one, its others move up a line."""
    columns: dict[str, list[str]] = {}
    spelling: dict[str, str] = {}
    for label, *cells in sorted(lines, key=lambda line: line[0].endswith("ch2")):
        field = label.removeprefix("!Sample_")
        if field not in _PLAIN and not field.startswith("characteristics"):
            continue
        for sample, cell in enumerate(cells[:count]):
            name, colon, value = (_PLAIN[field], ":", cell) if field in _PLAIN else cell.partition(":")
            name, value = (name.strip(), value.strip()) if colon else ("characteristics", cell)
            name += " (ch2)" if field.endswith("ch2") else ""
            if value:
                column = columns.setdefault(spelling.setdefault(fold(name), name), [""] * count)
                column[sample] = "; ".join(filter(None, [column[sample], value]))
    return columns


GEO = Format(
    "geo",
    _read,
    lambda _: ["Markers were the values of a GEO series matrix, as their submitters had processed them."],
    recognise=lambda glance: {} if glance.has("!Series_title") or glance.has("!Sample_geo_accession") else None,
)
