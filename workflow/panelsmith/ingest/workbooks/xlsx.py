"""The marks of an .xlsx or .xlsm worksheet (ECMA-376, part 1, section 18)."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from panelsmith.ingest.workbooks.marks import BUILT_IN_FORMATS, Area, Marks, is_percent

_TRUE = {"1", "true"}
_FORMULA = re.compile(rb"<(?:\w+:)?f[ />]")
_ELAPSED = re.compile(r"\[[hms]+]", re.I)
_MOST_DAYS = 999_999_999
# A few formulas may all come to 0 by right.
_SELDOM_ALL_ZERO = 10


def xlsx_marks(archive: ZipFile, name: str) -> Marks:
    book = etree.fromstring(archive.read("xl/workbook.xml"))
    marks = Marks(from_1904=_is_set(book, "workbookPr", "date1904"))
    formats = _number_formats(archive)
    percent = {style for style, code in formats.items() if is_percent(code)}
    elapsed = {style for style, code in formats.items() if _ELAPSED.search(code)}
    [sheet] = (each for each in book.iterfind(".//{*}sheet") if each.get("name") == name)
    part = sheet_part(archive, "xl/_rels/workbook.xml.rels", sheet.xpath("string(@*[local-name()='id'])"))
    if not (percent or elapsed or _FORMULA.search(archive.read(part))):
        return marks
    zeros, calculated = [], False
    for area, cell in _cells(archive, part):
        style, value = cell.get("s", "0"), cell.findtext("{*}v")
        if style in percent:
            marks.percent.append(area)
        if style in elapsed and cell.get("t", "n") == "n" and abs(float(value or 0)) > _MOST_DAYS:
            marks.overlong.append(xl_rowcol_to_cell(area.top, area.left))
        if cell.find("{*}f") is None:
            continue
        if value is None or (not value and cell.get("t", "n") == "n"):
            marks.uncalculated.append(area)
        elif value == "0":
            zeros.append(area)
        else:
            calculated = True
    # A program that cannot calculate writes no value, or else 0 and a request that Excel do it.
    if not calculated and (_is_set(book, "calcPr", "fullCalcOnLoad") or len(zeros) >= _SELDOM_ALL_ZERO):
        marks.uncalculated.extend(zeros)
    return marks


def sheet_part(archive: ZipFile, relations: str, key: str) -> str:
    """The file in the archive that holds a worksheet."""
    [target] = (each.get("Target") for each in etree.fromstring(archive.read(relations)) if each.get("Id") == key)
    return "xl/" + str(target).removeprefix("/").removeprefix("xl/")


def _is_set(book: Any, tag: str, attribute: str) -> bool:
    return any(each.get(attribute) in _TRUE for each in book.iterfind(f"{{*}}{tag}"))


def _number_formats(archive: ZipFile) -> dict[str, str]:
    """By the number of the style, as cells give it."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = etree.fromstring(archive.read("xl/styles.xml"))
    own = {int(each.get("numFmtId")): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = BUILT_IN_FORMATS | {46: "[h]:mm:ss"} | own
    used = (int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(style): codes.get(key, "") for style, key in enumerate(used)}


def _cells(archive: ZipFile, part: str) -> Iterator[tuple[Area, Any]]:
    """A row or cell that does not give its place follows the one before."""
    top = -1
    with archive.open(part) as file:
        for _, row in etree.iterparse(file, tag="{*}row"):
            top, left = int(row.get("r", top + 2)) - 1, -1
            for cell in row.iterfind("{*}c"):
                left = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else left + 1
                yield Area(top, left), cell
            row.clear()
