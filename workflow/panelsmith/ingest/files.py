"""Text files and workbooks as numbered rows of text."""

import codecs
import csv
import datetime
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes
from isal import igzip, isal_zlib

from panelsmith.ingest.limits import MOST, check_limit
from panelsmith.messages import InputError, naming, suggest

_GZIP = b"\x1f\x8b"
ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# How each kind of typed table starts. Stata's files before version 13 have only their version and byte order.
_TYPED = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_BLOCK = 2**22
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "gb2312"]
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE = 20_000
# Stands for a formula without a value, and is refused where a study uses it.
UNCALCULATED = "\0formula"


class Row(NamedTuple):
    """`filled` counts a merged cell once."""

    number: int
    cells: list[str]
    filled: int


@dataclass(frozen=True)
class Sheet:
    """`rows` yields the rows that are not blank, once, and no more than `height`. A worksheet has no `delimiter`."""

    origin: str
    rows: Iterator[Row]
    height: int
    delimiter: str = ""
    name: str = ""
    encoding: str = ""
    from_1904: bool = False


class Number(str):
    """A workbook's true number. In one that was typed as text, the point may separate thousands."""

    __slots__ = ()


def cell_text(value: object) -> str:
    if isinstance(value, float) or type(value) is int:
        return Number(repr(value).removesuffix(".0"))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def read_sheets(path: Path, sheet: str | None, encoding: str | None, delimiter: str | None) -> list[Sheet]:
    """The one sheet of a text file; of a workbook the named worksheet, or else all that are visible."""
    with naming(path):
        content = unpacked(path)
    if content.startswith((ZIP, _OLE)):
        from panelsmith.ingest.workbooks.worksheets import read_worksheets

        return read_worksheets(path, content, sheet)
    if kind := next((kind for kind, start in _TYPED.items() if re.match(start, content)), None):
        from panelsmith.ingest.typed_tables import read_typed

        return [read_typed(path, content, kind, encoding)]
    return [_text_sheet(path, content, encoding or encoding_of(content), delimiter)]


def unpacked(path: Path, unit: str = "bytes") -> bytes:
    """A file's content, gzipped or not. A large one is measured against the limits before it is held."""
    try:
        with path.open("rb") as raw, igzip.open(raw) if raw.peek().startswith(_GZIP) else raw as file:
            size = line = 0
            for block in iter(partial(file.read, _BLOCK), b""):
                size += len(block)
                end = max(block.rfind(b"\n"), block.rfind(b"\r"))
                line = line + len(block) if end < 0 else len(block) - end - 1
                check_limit("", size, unit)
                check_limit("", line, "bytes in one line")
                if size < _BLOCK:
                    return block
            file.seek(0)
            return file.read(size)
    except FileNotFoundError:
        near = suggest(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"there is no such file. Paths are relative to the config file.{near}") from None
    except (OSError, EOFError, isal_zlib.error) as error:
        raise InputError(f"cannot be read ({error}). Check the path, or copy the file again.") from None


def encoding_of(content: bytes) -> str:
    # The library weighs how much like prose a sample looks, which a table never does. With a sample of one byte,
    # what counts is whether the whole file decodes.
    match = from_bytes(content, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    return match.encoding if match else "utf_8"


def _text_sheet(path: Path, content: bytes, encoding: str, delimiter: str | None) -> Sheet:
    delimiter = _DELIMITERS.get(delimiter, delimiter) if delimiter else _delimiter_of(path, content, encoding)
    if len(delimiter) > 1 or delimiter in '"\r\n':
        raise InputError(f"{path}: {delimiter!r} cannot be the `delimiter`. Give one character, or tab or space.")
    # Excel may append a million rows of bare separators.
    end = len(content.rstrip(b",;\t\r\n "))
    height = 1 + content.count(b"\n", 0, end) + content.count(b"\r", 0, end) - content.count(b"\r\n", 0, end)
    rows = _text_rows(path, _lines(path, content, encoding), delimiter)
    return Sheet(str(path), rows, height, delimiter, encoding=encoding)


def _delimiter_of(path: Path, content: bytes, encoding: str) -> str:
    from clevercsv import Detector

    # Wide lines are cut, so that the header does not crowd out the rows. A cut would leave a quotation open.
    lines = islice(_lines(path, content, encoding), 200)
    sample = "".join(line if len(line) < 2000 else line[:2000].replace('"', "") + "\n" for line in lines)[:_SAMPLE]
    if (dialect := Detector().detect(sample or ",", list(",;\t| "))) is None:
        raise InputError(f"{path}: its delimiter is not clear. Name it with `delimiter`, or save it as a workbook.")
    # A single column has none.
    return dialect.delimiter or ","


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
    csv.field_size_limit(MOST["bytes"])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # A quote that is never closed would swallow the patients below it without a trace.
            if reader.line_num > start and any(_holds_rows(cell, delimiter, len(cells)) for cell in cells):
                raise csv.Error
            if filled := sum(map(bool, map(str.strip, cells))):
                yield Row(start, cells, filled)
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f'{path}, row {start}: a quotation mark (") is not closed. Close or remove it.') from None


def _holds_rows(cell: str, delimiter: str, width: int) -> bool:
    return "\n" in cell and cell.count(delimiter) >= max(width - 1, 1)
