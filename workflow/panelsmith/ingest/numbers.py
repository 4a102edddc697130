"""Cells as numbers, with either decimal mark. Whole blocks are converted at once; only odd cells are looked at."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.ingest.files import Number
from panelsmith.ingest.grades import grades_of
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.spelling import BLANKS, MISSING, fold, tidy
from panelsmith.ingest.table import Cells, Table

_BLOCK_CELLS = 200_000
# Beyond this a square overflows.
_LARGEST = 1e150
_OTHER = {".": ",", ",": "."}
# East Asian keyboards type the full-width forms of digits, signs and marks.
_SIGNS = str.maketrans("−–’", "--'") | {0xFEE0 + ord(sign): sign for sign in "0123456789+-.%"}
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<gap>[., '])\d{3}((?P=gap)\d{3})*((?!(?P=gap))[.,]\d+)?")
_OPEN = {mark: re.compile(rf"\s*[+−-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*%?\s*") for mark in _OTHER}
# A number in which the mark cannot separate thousands.
_DECIMAL = {
    mark: re.compile(
        rf"^ *[+−-]?(?:(?:0?|\d{{4,}}|\d+(?:[{other} ']\d{{3}})+)[{mark}]\d+|\d+[{mark}](?:\d\d?|\d{{4,}}))"
        r"(?:[eE][+-]?\d+)? *%? *$",
        re.M,
    )
    for mark, other in _OTHER.items()
}
_THOUSANDS = {
    mark: re.compile(rf"^ *[+−-]?\d{{1,3}}[{mark}]\d{{3}}(?:(?:[{mark}]\d{{3}})+|[{mark}\d]*[{other}]\d+) *$", re.M)
    for mark, other in _OTHER.items()
}


class Notation(NamedTuple):
    """What the config says about numbers. The `levels` of a fitted model are never blanks."""

    decimal: str | None = None
    missing: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()

    @property
    def blanks(self) -> frozenset[str]:
        return BLANKS.difference(map(fold, self.levels)).union(map(fold, self.missing))

    def clinical(self) -> "Notation":
        """`missing: 0` speaks of undetected markers, never of a censored patient or a stage."""
        return self._replace(missing=tuple(cell for cell in self.missing if to_number(cell) != 0))


def to_number(cell: str) -> float | None:
    """The number in a cell, if any. A lone point or comma is taken as the decimal mark."""
    text = tidy(cell).translate(_SIGNS).removesuffix("%").rstrip()
    if not _PLAIN.fullmatch(text):
        grouped = _GROUPED.fullmatch(text)
        if not grouped:
            return None
        text = text.replace(grouped["gap"], "")
    return float(text.replace(",", "."))


def read_numbers(
    table: Table,
    columns: Sequence[int],
    notation: Notation,
    problems: Problems,
    hint: str = "",
    markers: Ints | None = None,
) -> Floats:
    """A (rows, columns) matrix, NaN where a cell is missing or at fault. `hint` offers one more remedy.

    A column of grades, such as 2+ or weak, is read too. Where it holds many `markers`, each has a scale of its own.
    """
    at = np.array(columns, dtype=np.int64)
    values = np.empty((len(table), len(at)))
    blanks = notation.blanks
    as_nan = {form: "nan" for cell in MISSING + notation.missing for form in (cell, cell.lower(), cell.upper())}
    seen: set[str] = set()
    shown: set[str] = set()
    percent = False
    for rows, cells in _blocks(table, at):
        cells = list(map(as_nan.get, cells, cells))
        text = "\n".join(_typed(table, cells))
        percent = percent or "%" in (text if table.delimiter else "".join(cells))
        seen |= {mark for mark in _OTHER if mark in text}
        shown |= {mark for mark in seen - shown if _DECIMAL[mark].search(text)}
        values[rows] = _convert(cells, text, blanks).reshape(-1, len(at))

    def refuse(faults: Bools, cause: str) -> None:
        problems.add_each(np.argwhere(faults), lambda cell: table.fault(cell[0], at[cell[1]], cause))
        values[faults] = np.nan

    for column in np.flatnonzero(np.isinf(values).any(axis=0)):
        _read_grades(table.cells[:, at[column]], values[:, column], markers)
    remedy = f"Correct it, give its number under `recode`, or list it under `missing` if it means no value{hint}."
    refuse(np.isinf(values), f"is not a finite number. {remedy}")
    for mark in sorted(seen):
        role = _role(mark, table, notation, shown)
        if role != "decimal":
            unclear = _open_cells(table, at, mark) & ~np.isnan(values)
            if role == "thousands":
                values[unclear] = np.round(values[unclear] * 1000)
            else:
                refuse(unclear, "may hold a decimal mark or a thousands mark. Set `decimal` to '.' or ','.")
    for code in map(to_number, notation.missing):
        if code is not None:
            values[values == code] = np.nan
    refuse((values > _LARGEST) | (values < -_LARGEST), f"is too large to be a measurement. {remedy}")
    if percent:
        signed = with_percent_sign(table, columns)
        bare = ~signed & ~np.isnan(values)
        mixed = signed.any(axis=0) & ~(bare & (values > 1)).any(axis=0)
        cause = "may be a fraction or a percent, since other cells of its column have a % sign. Give them all one."
        refuse(bare & (values > 0) & mixed, cause)
    return values


def _read_grades(cells: Cells, values: Floats, markers: Ints | None) -> None:
    """Fills in the `values` that are infinite, as no numbers, where they are grades."""
    markers = np.zeros(len(values), dtype=np.int64) if markers is None else markers
    for marker in np.unique(markers[np.isinf(values)]):
        worded = (markers == marker) & np.isinf(values)
        words = cells[worded].tolist()
        if grades := grades_of(set(words), np.unique(values[(markers == marker) & np.isfinite(values)])):
            values[worded] = [grades[word] for word in words]


def with_percent_sign(table: Table, columns: Sequence[int]) -> Bools:
    return np.strings.find(table.cells[:, list(columns)].astype(np.dtypes.StringDType()), "%") >= 0


def _blocks(table: Table, columns: Ints) -> Iterator[tuple[slice, list[str]]]:
    if len(columns):
        step = max(1, _BLOCK_CELLS // len(columns))
        for first in range(0, len(table), step):
            rows = slice(first, first + step)
            # Picking among Python strings is quicker than among NumPy's, once most columns are wanted.
            if 2 * len(columns) > len(table.names):
                yield rows, table.cells[rows].astype(object).take(columns, axis=1).ravel().tolist()
            else:
                yield rows, table.cells[rows, columns].ravel().tolist()


def _typed(table: Table, cells: list[str]) -> list[str]:
    """Without a workbook's true numbers, which say nothing of how its text was typed."""
    return cells if table.delimiter else ["" if isinstance(cell, Number) else cell for cell in cells]


def _convert(cells: list[str], text: str, blanks: frozenset[str]) -> Floats:
    """Infinity marks a cell that is no number."""
    # Python would read 1_2 as twelve.
    if "_" not in text:
        pointed = [cell.replace(",", ".") for cell in cells] if "," in text else cells
        try:
            return np.array(pointed, dtype=np.float64).reshape(len(cells))
        except ValueError:
            pass
    distinct = {cell: np.nan if fold(cell) in blanks else to_number(cell) for cell in set(cells)}
    return np.array([np.inf if distinct[cell] is None else distinct[cell] for cell in cells])


def _role(mark: str, table: Table, notation: Notation, shown: set[str]) -> str:
    """What the mark is in a cell such as 1.234: 'decimal', 'thousands' or 'open'. `shown` are decimal marks nearby."""
    if notation.decimal:
        return "decimal" if mark == notation.decimal else "thousands"
    if shown == {mark} or (mark == "." and table.delimiter in {",", ""} and not shown):
        return "decimal"
    decimals, thousands = set(shown), False
    for _, cells in _blocks(table, np.arange(len(table.names))):
        text = "\n".join(_typed(table, cells))
        decimals |= {each for each in _OTHER if each in text and _DECIMAL[each].search(text)}
        thousands = thousands or bool(_THOUSANDS[mark].search(text))
    if thousands:
        return "open" if mark in decimals else "thousands"
    return "decimal" if decimals == {mark} else "open"


def _open_cells(table: Table, columns: Ints, mark: str) -> Bools:
    unclear = np.zeros((len(table), len(columns)), dtype=bool)
    for rows, cells in _blocks(table, columns):
        unclear[rows].flat[:] = [bool(_OPEN[mark].fullmatch(cell)) for cell in _typed(table, cells)]
    return unclear
