"""Text files and workbooks as numbered rows of text."""

import codecs
import csv
import datetime
import gzip
import io
import re
import statistics
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from panelsmith.ingest.limits import MOST, check_limit
from panelsmith.ingest.spelling import fold
from panelsmith.messages import InputError, listing, naming, suggest

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
# Quoted text is passed over, and so is a comma inside a cell that a semicolon or tab ends.
_SEPARATOR = re.compile(r'"[^"]*"|([\t;|]|,(?![^,;\t]*[;\t]))')


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """`rows` yields the rows that are not blank, once, and no more than `height`. A worksheet has no `delimiter`."""

    origin: str
    rows: Iterator[Row]
    height: int
    delimiter: str = ""
    name: str = ""


class Number(str):
    """A workbook's true number. In one that was typed as text, the point may separate thousands."""

    __slots__ = ()


def read_sheets(path: Path, sheet: str | None, encoding: str | None) -> list[Sheet]:
    """The one sheet of a text file; of a workbook the named worksheet, or else all that are visible."""
    with naming(path):
        content = unpacked(path)
    if content.startswith(_WORKBOOKS):
        return _worksheets(path, content, sheet)
    return [_text_sheet(path, content, encoding or encoding_of(content))]


def unpacked(path: Path) -> bytes:
    """A file's content, gzipped or not."""
    try:
        with path.open("rb") as raw, gzip.open(raw) if raw.peek().startswith(_GZIP) else raw as file:
            content = file.read(MOST["bytes"] + 1)
    except FileNotFoundError:
        near = suggest(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"there is no such file. Paths are relative to the config file.{near}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read ({error}). Check the path, or copy the file again.") from None
    check_limit("", len(content), "bytes")
    return content


def encoding_of(content: bytes) -> str:
    # The library weighs how much like prose a sample looks, which a table never does. With a sample of one byte,
    # what counts is whether the whole file decodes.
    match = from_bytes(content, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    return match.encoding if match else "utf_8"


def _text_sheet(path: Path, content: bytes, encoding: str) -> Sheet:
    separators = [found for line in islice(_lines(path, content, encoding), 100) for found in _separators(line)]
    delimiter = statistics.mode(separators or " ")
    # Excel may append a million rows of bare separators.
    end = len(content.rstrip(b",;\t\r\n "))
    height = 1 + content.count(b"\n", 0, end) + content.count(b"\r", 0, end) - content.count(b"\r\n", 0, end)
    return Sheet(str(path), _text_rows(path, _lines(path, content, encoding), delimiter), height, delimiter)


def _separators(line: str) -> Iterator[str]:
    return filter(None, _SEPARATOR.findall(line[:2000]))


def _not_text(path: Path) -> str:
    return f"{path}: is no workbook, and no text in the expected encoding. Save it as CSV UTF-8, or set `encoding`."


def _lines(path: Path, content: bytes, encoding: str) -> Iterator[str]:
    try:
        for line in io.TextIOWrapper(io.BytesIO(content), codecs.lookup(encoding).name):
            if "\0" in line:
                raise InputError(_not_text(path))
            yield line.lstrip("\ufeff").rstrip(" \n\x1a") + "\n"
    except LookupError:
        raise InputError(f"{path}: `encoding: {encoding}` is no known encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise InputError(_not_text(path)) from None


def _text_rows(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # A quote that is never closed would swallow the patients below it without a trace.
            if reader.line_num > start and any(_holds_rows(cell, delimiter, len(cells)) for cell in cells):
                raise csv.Error
            if any(map(str.strip, cells)):
                yield Row(start, cells)
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f'{path}, row {start}: a quotation mark (") is not closed. Close or remove it.') from None


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    return "\n" in cell and cell.count(delimiter) >= max(width - 1, 1)


def _worksheets(path: Path, content: bytes, wanted: str | None) -> list[Sheet]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        every = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [
            sheet.name
            for sheet in every
            if (fold(sheet.name) == fold(wanted) if wanted else sheet.visible == SheetVisibleEnum.Visible)
        ]
        if wanted and not names:
            raise InputError(f"{path}: has no worksheet '{wanted}'. Name one of {listing(s.name for s in every)}.")
        # calamine cannot give the merged cells of an OpenDocument file.
        merges = b"opendocument" not in content[:200]
        # The newest calamine wants to be told to load them, by a keyword that conda-forge's build lacks.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            sheets = [book.get_sheet_by_name(name) for name in names]
    except CalamineError as error:
        raise InputError(
            f"{path}: cannot be read as a workbook ({error}). Unzip it, or save it again without a password."
        ) from None
    return [_worksheet(f"{path}, sheet '{sheet.name}'", sheet, merges) for sheet in sheets]


def _worksheet(origin: str, sheet: CalamineSheet, merges: bool) -> Sheet:
    def rows() -> Iterator[Row]:
        check_limit(origin, (sheet.total_height + 1) * (sheet.total_width + 1), "cells")
        grid = sheet.to_python(skip_empty_area=False)
        # A cell merged down a column, such as an id over its cores, holds for each of its rows.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges and grid else []:
            for row in grid[top + 1 : bottom + 1] if left == right < len(grid[0]) else []:
                row[left] = grid[top][left]
        for number, values in enumerate(grid, 1):
            cells = list(map(_cell_text, values))
            if any(map(str.strip, cells)):
                yield Row(number, cells)

    return Sheet(origin, rows(), sheet.height, name=sheet.name)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return Number(repr(value).removesuffix(".0"))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
