"""Every table of a study in one workbook, behind a sheet of contents."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xlsxwriter

from panelsmith.spreadsheet import MOST_COLUMNS, unguarded

MOST_ROWS, LONGEST_NAME = 1_048_576, 31
# A larger sheet takes longer to write than the analysis took, and nobody reads it in a spreadsheet.
MOST_CELLS = 1_000_000
CONTENTS = "contents"
# A workbook must have a date. This one is its zip entries', and keeps equal results equal in every byte.
NO_DATE = datetime(1980, 1, 1)
# As our tables write a number. Anything else, such as the batch 007, is text.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14}|(0|[1-9]\d*)\.\d+|\d(\.\d+)?e[-+]\d\d+)", re.ASCII)
Rows = Sequence[Sequence[object]]


class _Sheet(NamedTuple):
    """`rows` start with the header, and are None where they are too many."""

    name: str
    file: str
    rows: Rows | None


def write_workbook(path: Path, tables: Mapping[str, pd.DataFrame], patient_tables: Sequence[Path]) -> None:
    """`patient_tables` are tables/cohort.tsv and each cohorts/<name>/predictions.tsv."""
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        book.set_properties({"created": NO_DATE})
        heading = book.add_format({"bold": True, "bottom": 1})
        contents, listed = book.add_worksheet(CONTENTS), [("sheet", "file", "note")]
        for sheet in _sheets(tables, patient_tables):
            name = _free_name(sheet.name, book.sheetnames)
            rows, note = _fitted(sheet)
            _fill(book.add_worksheet(name), rows, heading)
            listed.append((name, sheet.file, note))
        _fill(contents, listed, heading)


def _sheets(tables: Mapping[str, pd.DataFrame], patient_tables: Sequence[Path]) -> Iterator[_Sheet]:
    for name in sorted(tables):
        table = tables[name]
        rows = [list(table.columns), *table.to_numpy(dtype=object).tolist()] if table.size <= MOST_CELLS else None
        yield _Sheet(name, f"tables/{name}.tsv", rows)
    for path in patient_tables:
        if path.stem == "predictions":
            yield _Sheet(f"predictions {path.parent.name}", f"cohorts/{path.parent.name}/{path.name}", _read(path))
        else:
            yield _Sheet(path.stem, f"tables/{path.name}", _read(path))


def _read(path: Path) -> Rows | None:
    """The first column holds the ids, which stay text."""
    with path.open(encoding="utf-8", newline="") as file:
        lines = ([*map(unguarded, line)] for line in csv.reader(file, delimiter="\t"))
        header = next(lines)
        rows = list(islice(lines, MOST_CELLS // len(header)))
        if next(lines, None):
            return None
    return [header, *([row[0], *(float(c) if _NUMBER.fullmatch(c) else c for c in row[1:])] for row in rows)]


def _fitted(sheet: _Sheet) -> tuple[Rows, str]:
    """What goes on the sheet, and a note where that is not the table as it stands."""
    if sheet.rows is None or max(len(sheet.rows), len(sheet.rows[0])) > MOST_ROWS:
        note = f"Too large for a workbook: see {sheet.file}."
        return [[note]], note
    if len(sheet.rows[0]) > MOST_COLUMNS:
        return list(zip(*sheet.rows, strict=True)), "Transposed, as it has more columns than a sheet."
    return sheet.rows, ""


def _free_name(wanted: str, taken: Collection[str]) -> str:
    used, name = {name.casefold() for name in taken}, re.sub(r"[][:*?/\\']", "_", wanted)
    endings = (f" ({copy})" if copy > 1 else "" for copy in count(1))
    names = (name[: LONGEST_NAME - len(ending)] + ending for ending in endings)
    return next(name for name in names if name.casefold() not in used)


def _fill(sheet: Any, rows: Rows, heading: Any) -> None:
    """Cell by cell and by type, since `write` would take text for a formula or a link."""
    sheet.freeze_panes(1, 0)
    for column, top in enumerate(islice(zip(*rows[:50], strict=True), 50)):
        widest = max((len(cell) for cell in top if isinstance(cell, str)), default=0)
        sheet.set_column(column, column, min(max(widest + 2, 11), 60))
    for column, name in enumerate(rows[0]):
        sheet.write_string(0, column, str(name), heading)
    for row, cells in enumerate(rows[1:], start=1):
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, float | int) and math.isfinite(cell):
                sheet.write_number(row, column, cell)
            elif isinstance(cell, float) and math.isinf(cell):
                sheet.write_string(row, column, str(cell))
            elif isinstance(cell, str) and cell:
                sheet.write_string(row, column, cell)
