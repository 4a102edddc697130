"""The marks of an OpenDocument worksheet (OpenDocument 1.3, part 3, section 9)."""

from zipfile import ZipFile

from lxml import etree

from panelsmith.ingest.workbooks.marks import Area, Marks

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def ods_marks(archive: ZipFile, name: str) -> Marks:
    marks, top = Marks(), 0
    with archive.open("content.xml") as file:
        for _, row in etree.iterparse(file, tag=[f"{_TABLE}null-date", f"{_TABLE}table-row"]):
            if row.get(f"{_TABLE}date-value", "").startswith("1904"):
                marks = Marks(from_1904=True)
            if any(table.get(f"{_TABLE}name") == name for table in row.iterancestors(f"{_TABLE}table")):
                height, left = int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
                for cell in row:
                    area = Area(top, left, height, int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                    span = [int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns")]
                    if span != [1, 1]:
                        marks.merged.append(Area(top, left, *span))
                    if cell.get(_TYPE) == "percentage":
                        marks.percent.append(area)
                    if cell.get(f"{_TABLE}formula") and not cell.get(_TYPE) and not len(cell):
                        marks.uncalculated.append(area)
                    left += area.width
                top += height
            row.clear()
    return marks
