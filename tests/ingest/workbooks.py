"""One worksheet, written in each kind of workbook. `merged` holds (top, left, bottom, right), counted from 0."""

import io
import struct
import zipfile

import xlsxwriter
import xlwt

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


class Percent(float):
    """A fraction in a cell that is formatted with %."""


def cells(rows):
    return [(top, left, value) for top, row in enumerate(rows) for left, value in enumerate(row) if value is not None]


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def xlsx(rows, merged=(), from_1904=False):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "date_1904": from_1904}) as book:
        sheet, percent = book.add_worksheet("Data"), book.add_format({"num_format": "0.0%"})
        for area in merged:
            sheet.merge_range(*area, "")
        for top, left, value in cells(rows):
            sheet.write(top, left, value, percent if isinstance(value, Percent) else None)
    return content.getvalue()


def xls(rows, merged=(), from_1904=False):
    book, content = xlwt.Workbook(), io.BytesIO()
    book.dates_1904 = from_1904
    sheet = book.add_sheet("Data", cell_overwrite_ok=True)
    for top, left, bottom, right in merged:
        sheet.merge(top, bottom, left, right)
    for top, left, value in cells(rows):
        sheet.write(top, left, value, xlwt.easyxf(num_format_str="0.0%" if isinstance(value, Percent) else "General"))
    book.save(content)
    return content.getvalue()


def ods(rows, merged=(), from_1904=False):
    spans = {
        (top, left): f'table:number-rows-spanned="{bottom - top + 1}" table:number-columns-spanned="{right - left + 1}"'
        for top, left, bottom, right in merged
    }

    def cell(value, span):
        if value is None:
            return "<table:covered-table-cell/>"
        kind = "string" if isinstance(value, str) else "percentage" if isinstance(value, Percent) else "float"
        number = "" if kind == "string" else f'office:value="{value}"'
        return (
            f'<table:table-cell office:value-type="{kind}" {number} {span}><text:p>{value}</text:p></table:table-cell>'
        )

    lines = ("".join(cell(v, spans.get((top, left), "")) for left, v in enumerate(row)) for top, row in enumerate(rows))
    names = (f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text"))
    epoch = f'<table:null-date table:date-value="{"1904-01-01" if from_1904 else "1899-12-30"}"/>'
    document = (
        f"<office:document-content {' '.join(names)}><office:body><office:spreadsheet>"
        f'<table:calculation-settings>{epoch}</table:calculation-settings><table:table table:name="Data">'
        + "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": document})


def xlsb(rows, merged=(), from_1904=False):
    def record(kind, layout="", *numbers, texts=()):
        body = struct.pack(f"<{layout}", *numbers)
        body += b"".join(struct.pack("<I", len(text)) + text.encode("utf-16-le") for text in texts)
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(body)]) + body

    sheet = record(129) + record(148, "4I", 0, len(rows) - 1, 0, max(map(len, rows)) - 1) + record(145)
    for top, row in enumerate(rows):
        sheet += record(0, "I13x", top)
        for _, left, value in cells([row]):
            if isinstance(value, str):
                sheet += record(6, "2I", left, 0, texts=[value])
            else:
                sheet += record(5, "2Id", left, isinstance(value, Percent), value)
    areas = b"".join(record(176, "4I", top, bottom, left, right) for top, left, bottom, right in merged)
    sheet += record(146) + record(177, "I", len(merged)) + areas + record(178) + record(130)
    book = record(153, "2I", from_1904, 0, texts=[""]) + record(156, "2I", 0, 1, texts=["rId1", "Data"])
    styles = record(615, "I", 1) + record(44, "H", 164, texts=["0.0%"]) + record(616) + record(617, "I", 2)
    styles += record(47, "2H12x", 0, 0) + record(47, "2H12x", 0, 164) + record(618)
    link = f'<Relationship Id="rId1" Type="{RELATIONS}/worksheet" Target="worksheets/sheet1.bin"/>'
    root = f'<Relationship Id="rId1" Type="{RELATIONS}/officeDocument" Target="xl/workbook.bin"/>'
    return zipped(
        {
            "_rels/.rels": f"<Relationships>{root}</Relationships>",
            "xl/workbook.bin": book + record(144) + record(157, "26x") + record(132),
            "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
            "xl/styles.bin": styles,
            "xl/worksheets/sheet1.bin": sheet,
        }
    )
