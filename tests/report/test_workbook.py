import math

import openpyxl
import pandas as pd
import pytest

from panelsmith.findings import write_table
from panelsmith.report import workbook
from panelsmith.report.workbook import write_workbook


@pytest.fixture
def written(tmp_path):
    def write(tables, patient_tables=()):
        paths = [tmp_path / name for name in patient_tables]
        for path, name in zip(paths, patient_tables, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_table(path, patient_tables[name])
        write_workbook(tmp_path / "tables.xlsx", tables, paths)
        return openpyxl.load_workbook(tmp_path / "tables.xlsx")

    return write


def test_text_stays_text_and_numbers_stay_numbers(written):
    names = ["=1+1", "{=A1}", "https://example.org", "007", "<r>x</r>"]
    table = pd.DataFrame({"marker": names, "p": [1e-300, math.nan, math.inf, 0.25, 0], "selected": True})
    sheet = written({"screen": table.assign(n=pd.array([1, None, 3, 4, 5], dtype="Int64"))})["screen"]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"][1:]] == [(n, "s", None) for n in names]
    assert [cell.value for cell in sheet["B"]] == ["p", 1e-300, None, "inf", 0.25, 0]
    assert [cell.value for cell in sheet["D"]] == ["n", 1, None, 3, 4, 5]
    assert sheet["C2"].value is True


def test_ids_and_codes_stay_as_typed(written):
    cohort = pd.DataFrame({"id": ["007", "1.50", "NA"], "plate": ["01", "1E5", "+a\tb"], "=m": [-1.5, 1e-07, None]})
    sheet = written({}, {"tables/cohort.tsv": cohort})["cohort"]
    assert list(sheet.values) == [
        ("id", "plate", "=m"),
        ("007", "01", -1.5),
        ("1.50", "1E5", 1e-07),
        ("NA", "+a\tb", None),
    ]


def test_long_names_get_distinct_sheets_that_the_contents_explain(written):
    files = [f"cohorts/{'hospital' * 4}{ending}/predictions.tsv" for ending in "ab"]
    book = written({}, {file: pd.DataFrame({"id": [file]}) for file in files})
    listed = list(book["contents"].values)[1:]
    assert [file for _, file, _ in listed] == files
    assert all(len(name) <= 31 and book[name]["A2"].value == file for name, file, _ in listed)


def test_a_table_wider_than_a_sheet_is_transposed(written):
    wide = pd.DataFrame([["p1", *range(workbook.MOST_COLUMNS)]]).add_prefix("m")
    rows = list(written({}, {"tables/cohort.tsv": wide})["cohort"].values)
    assert (rows[0], rows[-1]) == (("m0", "p1"), (f"m{workbook.MOST_COLUMNS}", workbook.MOST_COLUMNS - 1))


def test_a_huge_table_becomes_a_pointer(written, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_CELLS", 4)
    small, large = (pd.DataFrame({"id": list("abc")[:n], "x": 1.0}) for n in (2, 3))
    book = written({"screen": large}, {"tables/cohort.tsv": large, "cohorts/new/predictions.tsv": small})
    assert "tables/screen.tsv" in book["screen"]["A1"].value
    assert "tables/cohort.tsv" in book["cohort"]["A1"].value
    assert book["predictions new"].max_row == 3
