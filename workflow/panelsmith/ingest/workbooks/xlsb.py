"""The marks of a binary .xlsb worksheet ([MS-XLSB], sections 2.1.4 and 2.3)."""

import io
import struct
from collections.abc import Iterator
from zipfile import ZipFile

from panelsmith.ingest.workbooks.marks import BUILT_IN_FORMATS, Area, Marks, is_percent
from panelsmith.ingest.workbooks.xlsx import sheet_part

_ROW, _FORMAT, _STYLE, _PROPERTIES, _SHEET, _CELL_STYLES = 0, 44, 47, 153, 156, 617
_NUMBER_CELLS = {2, 5, 9}


def xlsb_marks(archive: ZipFile, name: str) -> Marks:
    book = list(_records(archive, "xl/workbook.bin"))
    marks = Marks(from_1904=any(body[0] & 1 for kind, body in book if kind == _PROPERTIES))
    codes = dict(BUILT_IN_FORMATS)
    percent: list[bool] = []
    for kind, body in _records(archive, "xl/styles.bin") if "xl/styles.bin" in archive.namelist() else ():
        if kind == _FORMAT:
            codes[struct.unpack_from("<H", body)[0]] = next(_texts(body[2:]))
        elif kind == _CELL_STYLES:
            percent = []
        elif kind == _STYLE:
            percent.append(is_percent(codes.get(struct.unpack_from("<H", body, 2)[0], "")))
    if any(percent):
        keys = {sheet: key for key, sheet in (_texts(body[8:]) for kind, body in book if kind == _SHEET)}
        top = 0
        for kind, body in _records(archive, sheet_part(archive, "xl/_rels/workbook.bin.rels", keys[name])):
            if kind == _ROW:
                [top] = struct.unpack_from("<I", body)
            elif kind in _NUMBER_CELLS:
                left, style = struct.unpack_from("<IH", body)
                if percent[style]:
                    marks.percent.append(Area(top, left))
    return marks


def _records(archive: ZipFile, part: str) -> Iterator[tuple[int, bytes]]:
    file = io.BytesIO(content := archive.read(part))
    while file.tell() < len(content):
        yield _number(file), file.read(_number(file))


def _number(file: io.BytesIO) -> int:
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
    [byte] = file.read(1)
    return byte if byte < 128 else byte - 128 + 128 * _number(file)


def _texts(body: bytes) -> Iterator[str]:
    while body:
        end = 4 + 2 * int.from_bytes(body[:4], "little")
        yield body[4:end].decode("utf-16-le")
        body = body[end:]
