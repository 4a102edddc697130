"""Worksheets as numbered rows of text."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from lxml.etree import LxmlError
from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum
from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from panelsmith.ingest.files import UNCALCULATED, ZIP, Number, Row, Sheet, cell_text
from panelsmith.ingest.limits import MOST, check_limit
from panelsmith.ingest.spelling import fold
from panelsmith.ingest.workbooks.marks import Area, Marks
from panelsmith.ingest.workbooks.ods import ods_marks
from panelsmith.ingest.workbooks.xls import xls_marks
from panelsmith.ingest.workbooks.xlsb import xlsb_marks
from panelsmith.ingest.workbooks.xlsx import xlsx_marks
from panelsmith.messages import InputError, listing

_DAMAGE = (CalamineError, BadZipFile, LxmlError, XLRDError, CompDocError, zlib.error, struct.error, EOFError)
_TOO_LARGE = (
    "spans more than {:,} cells, which is the limit. If Ctrl+End leads to a stray cell far from the rest, delete it. "
    "If the table is on another worksheet, name that with `sheet` or `samples_sheet`."
)
_OVERLONG = "is formatted as a duration, but its number is too large for one. Format it as General, or delete it."


def read_worksheets(path: Path, content: bytes, wanted: str | None) -> list[Sheet]:
    with _refusing(str(path)):
        if content.startswith(ZIP):
            archive = ZipFile(io.BytesIO(content))
            check_limit(str(path), sum(part.file_size for part in archive.infolist()), "bytes")
            # calamine would unpack past the size that a damaged archive states.
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} is damaged")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    every = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [
        sheet.name
        for sheet in every
        if (fold(sheet.name) == fold(wanted) if wanted else sheet.visible == SheetVisibleEnum.Visible)
    ]
    if wanted and not names:
        raise InputError(f"{path}: has no worksheet '{wanted}'. Name one of {listing(s.name for s in every)}.")
    return [_worksheet(f"{path}, sheet '{name}'", book, content, name) for name in names]


@contextmanager
def _refusing(origin: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PasswordError:
        raise InputError(f"{origin}: is protected by a password. Save a copy without one.") from None
    except OverflowError:
        raise InputError(f"{origin}: one of its cells {_OVERLONG}") from None
    except (*_DAMAGE, LookupError, ValueError, RuntimeError, AssertionError) as error:
        if "Cell limit" in str(error):
            raise InputError(f"{origin}: {_TOO_LARGE.format(MOST['cells'])}") from None
        remedy = "If it is an archive, unzip it; if not, copy or save it again."
        raise InputError(f"{origin}: cannot be read as a workbook ({error}). {remedy}") from None


def _worksheet(origin: str, book: CalamineWorkbook, content: bytes, name: str) -> Sheet:
    with _refusing(origin):
        archive = ZipFile(io.BytesIO(content)) if content.startswith(ZIP) else None
        parts = archive.namelist() if archive else []
        is_ods = "content.xml" in parts
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        if (sheet.total_height + 1) * (sheet.total_width + 1) > MOST["cells"]:
            raise InputError(f"{origin}: {_TOO_LARGE.format(MOST['cells'])}")
        read = ods_marks if is_ods else xlsb_marks if "xl/workbook.bin" in parts else xlsx_marks
        marks = read(archive, name) if archive else xls_marks(content, name)
        if marks.overlong:
            raise InputError(f"{origin}, cell {marks.overlong[0]}: {_OVERLONG}")
        for (top, left), (bottom, right) in [] if is_ods else sheet.merged_cell_ranges:
            marks.merged.append(Area(top, left, bottom - top + 1, right - left + 1))
        grid = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    return Sheet(origin, _rows(grid, marks), len(grid), name=name, from_1904=marks.from_1904)


def _rows(grid: list[list[str]], marks: Marks) -> Iterator[Row]:
    def within(areas: list[Area]) -> Iterator[tuple[int, int, Area]]:
        for area in areas if grid else ():
            rows = range(area.top, min(area.top + area.height, len(grid)))
            yield from product(rows, range(area.left, min(area.left + area.width, len(grid[0]))), [area])

    for top, left, _ in within(marks.percent):
        if isinstance(grid[top][left], Number):
            grid[top][left] = Number(f"{100 * float(grid[top][left]):.15g}%")
    for top, left, _ in within(marks.uncalculated):
        grid[top][left] = UNCALCULATED
    for top, left, area in within([area._replace(width=1) for area in marks.merged]):
        grid[top][left] = grid[area.top][left]
    # A merged cell holds across too, but not a title alone in its row, nor into a column that only widens another.
    filled = [sum(map(bool, map(str.strip, cells))) if any(cells) else 0 for cells in grid]
    used = [any(column) for column in zip(*grid, strict=True)] if marks.merged else []
    for top, left, area in within(marks.merged):
        if filled[top] > 1 and used[left]:
            grid[top][left] = grid[top][area.left]
    return (Row(top + 1, cells, filled[top]) for top, cells in enumerate(grid) if filled[top])
