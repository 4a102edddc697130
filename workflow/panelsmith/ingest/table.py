"""A file as named columns of text: the worksheet and header are found, and nothing is yet interpreted."""

import codecs
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Ints
from panelsmith.ingest.files import UNCALCULATED, Row, Sheet, read_sheets
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.spelling import fold, letters, tidy
from panelsmith.messages import InputError, Note, counted, listing, suggest

Cells = np.ndarray[Any, Any]
_HEADER_WITHIN = 100
_COMMA_NUMBER = re.compile(r"^(\d+),(\d+)$")
_SUMMARIES = {"total", "totals", "grandtotal", "sum", "mean", "average", "median"}


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` is (rows, columns) of text. `row_numbers` are the file's own. A column without a header is named ''."""

    origin: str
    names: tuple[str, ...]
    cells: Cells
    row_numbers: Ints
    delimiter: str
    transposed: bool = False
    notes: tuple[Note, ...] = ()
    from_1904: bool = False

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            if name:
                columns.setdefault(name.casefold(), []).append(column)
        return columns

    def find(self, name: str) -> int | None:
        """The column of this name, or else of this name in another letter case."""
        alike = self._by_name.get(fold(name), [])
        columns = [column for column in alike if self.names[column] == name] or alike
        if len(columns) > 1:
            raise InputError(self.twice(name))
        return columns[0] if columns else None

    def find_header(self, spellings: Sequence[str]) -> int | None:
        """The column that a format calls by one of `spellings`, whatever its case and punctuation."""
        names = {letters(name): name for name in self.names}
        return next((self.find(names[key]) for key in map(letters, spellings) if key in names), None)

    def require(self, name: str, key: str) -> int:
        if (column := self.find(name)) is None:
            raise InputError(self.lacks(name, key))
        return column

    def take(self, keep: Bools | Sequence[bool]) -> "Table":
        """A copy, of some rows."""
        keep = np.array(keep, dtype=bool)
        return replace(self, cells=self.cells[keep], row_numbers=self.row_numbers[keep])

    def renamed(self, column: int, name: str) -> "Table":
        return replace(self, names=(*self.names[:column], name, *self.names[column + 1 :]))

    def text(self, column: int | None) -> list[str]:
        """A column that the table lacks is empty."""
        cells = [""] * len(self) if column is None else self.cells[:, column].tolist()
        tidied = {cell: tidy(cell) for cell in set(cells)}
        if column is not None and UNCALCULATED in tidied:
            raise InputError(self.fault(cells.index(UNCALCULATED), column, ""))
        return [tidied[cell] for cell in cells]

    def text_under(self, header: str) -> list[str]:
        """Of the first column with exactly this header."""
        return self.text(self.names.index(header))

    def filled(self, column: int, problems: Problems) -> list[str]:
        """The text of a column that no row may leave empty."""
        cells = self.text(column)
        empty = [row for row, cell in enumerate(cells) if not cell]
        problems.add_each(empty, lambda row: f"{self.place(row, column)}: is empty. Fill it in, or delete the row.")
        return cells

    def fault(self, row: int, column: int, cause: str) -> str:
        if self.cells[row, column] == UNCALCULATED:
            return (
                f"{self.place(row, column)}: holds a formula that was never calculated. Open the workbook in Excel or "
                "LibreOffice, recalculate it (Ctrl+Shift+F9 in LibreOffice), and save it."
            )
        return f"{self.place(row, column)}: {quote(self.cells[row, column])} {cause}"

    def place(self, row: int, column: int | None = None) -> str:
        across, down = ("row", "column") if self.transposed else ("column", "row")
        within = "" if column is None else f", {across} {quote(self.names[column])}"
        return f"{self.origin}, {down} {self.row_numbers[row]}{within}"

    def twice(self, name: str) -> str:
        return f"{self.origin}: the name {quote(name)} stands twice. Rename or delete one of them."

    def lacks(self, name: str, key: str, others: Iterable[str] = ()) -> str:
        names = list(dict.fromkeys([*filter(None, self.names), *others]))
        kind = "row" if self.transposed else "column"
        remedy = suggest(name, names[:5000]) or f" Name one of {listing(map(quote, names))}."
        return f"{self.origin}: has no {kind} {quote(name)}, which `{key}` asks for.{remedy}"


class _Start(NamedTuple):
    """The top of a sheet: its first rows from the header on, and how many of the expected names were seen."""

    sheet: Sheet
    rows: list[Row]
    hits: int


def read_table(
    path: Path,
    expected: Collection[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    *,
    turning: bool = False,
    sheet_key: str = "sheet",
) -> Table:
    sheets = read_sheets(path, sheet, encoding, delimiter)
    return table_of(sheets, expected, path, turning=turning, sheet_key=sheet_key)


def table_of(
    sheets: Iterable[Sheet], expected: Collection[str], path: Path, *, turning: bool = False, sheet_key: str = "sheet"
) -> Table:
    """The header, and the worksheet, are those that hold most of the `expected` names.

    Without any, the header is the first row that is about as full as the fullest. `sheet_key` is the setting that a
    refusal asks for. In a table that is for `turning`, the names run down the first columns.
    """
    wanted = _wanted(expected)
    tops = ((each, top_rows(each)) for each in sheets)
    starts = [_start(each, rows, wanted, turning) for each, rows in tops if rows]
    starts = [start for start in starts if len(start.rows) > 1]
    if not starts:
        raise InputError(f"{path}: holds no rows below a header. Check that it is the right file, and complete.")
    ranks = [(start.hits, start.rows[0].filled > 1) for start in starts]
    best = [start for start, rank in zip(starts, ranks, strict=True) if rank == max(ranks)]
    if len(best) > 1:
        names = listing(quote(start.sheet.name) for start in best)
        raise InputError(f"{path}: the table could be on any of the worksheets {names}. Name one with `{sheet_key}`.")
    table = _without_summaries(_body(best[0]), path.name)
    if (used := best[0].sheet.encoding) and not codecs.lookup(used).name.startswith(("utf-8", "ascii")):
        note = Note(f"Read {path.name} in the encoding {used}. If its text looks garbled, set `encoding`.")
        table = replace(table, notes=(*table.notes, note))
    return table if turning else _named(table)


def _wanted(expected: Collection[str]) -> set[str]:
    return {letters(name) or name for name in expected}


def _named(table: Table) -> Table:
    if UNCALCULATED in table.names:
        raise InputError(f"{table.origin}: a name is a formula that was never calculated. Open and save it in Excel.")
    # A spreadsheet saves the header 3016.2 with its decimal comma too.
    return replace(table, names=tuple(_COMMA_NUMBER.sub(r"\1.\2", name) for name in table.names))


def top_rows(sheet: Sheet) -> list[Row]:
    """The rows among which the header is sought. Of very wide ones a few suffice, and more would fill the memory."""
    rows: list[Row] = []
    for row in islice(sheet.rows, _HEADER_WITHIN):
        rows.append(row)
        if sum(len(each.cells) > 10_000 for each in rows) > 5:
            break
    return rows


def _hits(cells: Iterable[str], wanted: set[str]) -> int:
    return len(wanted.intersection(letters(cell) or cell for cell in cells if cell)) if wanted else 0


def _start(sheet: Sheet, rows: list[Row], wanted: set[str], transposed: bool) -> _Start:
    filled = [row.filled for row in rows]
    wide = [position for position, count in enumerate(filled) if 2 * count > max(filled)]
    # cBioPortal describes its columns in four rows that start with '#'. One alone may be the header.
    described = list(takewhile(lambda position: rows[position].cells[0].startswith("#"), wide))
    wide = wide[len(described) :] if 1 < len(described) < len(wide) else wide
    if transposed:
        return _Start(sheet, rows[wide[0] :], _hits((cell for row in rows for cell in row.cells[:3]), wanted))
    # Rows below the first few wide ones are data, and need not be searched.
    hits = [_hits(row.cells, wanted) for row in rows[: wide[0] + max(2, 20_000 // max(filled))]]
    named = [position for position, count in enumerate(hits) if count and count == max(hits)]
    header = next((position for position in named if position in wide), (named or wide)[0])
    return _Start(sheet, rows[header:], hits[header])


def _header(start: _Start) -> list[str]:
    names = [tidy(cell) for cell in start.rows[0].cells]
    below = [row.cells for row in start.rows[1:]]
    # R's write.table gives the row names no header cell.
    row_names = all(len(cells) == len(names) + 1 for cells in below) and any(cells[-1].strip() for cells in below)
    return ["", *names] if row_names and len({cells[0] for cells in below}) == len(below) > 1 else names


def _body(start: _Start) -> Table:
    sheet, names = start.sheet, _header(start)
    width = 1 + max((column for column, name in enumerate(names) if name), default=0)
    check_limit(sheet.origin, sheet.height * width, "cells")
    # Objects keep a workbook's `Number` apart from its text.
    cells = np.empty((sheet.height, width), dtype=np.dtypes.StringDType() if sheet.delimiter else object)
    numbers: list[int] = []
    uneven: list[tuple[int, int]] = []
    for row in chain(start.rows[1:], sheet.rows):
        size = len(row.cells)
        if row.cells == start.rows[0].cells or (row.cells[0].startswith("#") and row.filled == 1):
            continue
        if size < width or (size > len(names) and any(map(str.strip, row.cells[width:]))):
            uneven.append((row.number, size))
        elif any(map(str.strip, row.cells[:width])):
            cells[len(numbers)] = row.cells[:width]
            numbers.append(row.number)
    problems = Problems()
    problems.add_each(
        uneven,
        lambda row: (
            f"{sheet.origin}, row {row[0]}: has {counted(row[1], 'cell')}, but the header in row "
            f"{start.rows[0].number} has {width:,}. Give it one cell for each column, with quotes around text that "
            f"holds {sheet.delimiter!r}, or delete it. If that is not what separates the columns, set `delimiter`."
        ),
    )
    if not numbers and not uneven:
        problems.add(f"{sheet.origin}: holds no rows below its header. Check that the file is complete.")
    problems.refuse()
    rows = np.array(numbers)
    return Table(
        sheet.origin, tuple(names[:width]), cells[: len(rows)], rows, sheet.delimiter, from_1904=sheet.from_1904
    )


def _without_summaries(table: Table, file: str) -> Table:
    """A spreadsheet's last rows may hold totals or means, and then footnotes below a gap. They are no patients."""
    end = row = len(table)
    while row > 1 and len(table.names) > 1 and sum(map(bool, map(str.strip, table.cells[row - 1].tolist()))) == 1:
        row -= 1
        if table.row_numbers[row] > table.row_numbers[row - 1] + 1:
            end = row
    while end > 1 and letters(next(filter(str.strip, table.cells[end - 1, :3].tolist()), "")) in _SUMMARIES:
        end -= 1
    if end == len(table):
        return table
    note = Note(f"Passed over {counted(len(table) - end, 'row')} of totals, means or footnotes at the end of {file}.")
    return replace(table, cells=table.cells[:end], row_numbers=table.row_numbers[:end], notes=(note,))


def turned(table: Table, expected: Collection[str]) -> Table:
    """The names run down one of the first columns, and the header's cells become the first column."""
    wanted = _wanted(expected)
    leading = [[table.names[column], *table.text(column)] for column in range(min(3, len(table.names)))]
    at = max(range(len(leading)), key=lambda column: (_hits(leading[column], wanted), any(leading[column][1:])))
    header = np.array([table.names], dtype=table.cells.dtype)
    cells = np.concatenate([header, table.cells])[:, at + 1 :].T
    columns = np.arange(len(cells)) + at + 2
    used = (cells != "").any(axis=1)
    if not used.any():
        raise InputError(f"{table.origin}: holds no samples beside its column of names. Check `format`.")
    cells = cells if used.all() else cells[used]
    return _named(replace(table, names=tuple(leading[at]), cells=cells, row_numbers=columns[used], transposed=True))
