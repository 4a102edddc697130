"""The marks of an Excel 97 worksheet."""

import io

import xlrd

from panelsmith.ingest.workbooks.marks import Area, Marks, is_percent


def xls_marks(content: bytes, name: str) -> Marks:
    with xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()) as book:
        percent = [is_percent(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
        sheet = book.sheet_by_name(name)
        cells = ((top, left) for top in range(sheet.nrows) for left in range(sheet.ncols))
        return Marks(bool(book.datemode), [Area(*cell) for cell in cells if percent[sheet.cell_xf_index(*cell)]])
