import io

import openpyxl
import pytest
import xlsxwriter

from panelsmith.ingest import limits
from panelsmith.ingest.table import read_table
from tests.ingest.workbooks import Percent, ods, xls, xlsb, xlsx
from tests.sheets import content, feature, read, refusal

every_kind = pytest.mark.parametrize("save", [xlsx, xls, ods, xlsb])
ROWS = [["id", "label", "M1"], ["A", "cancer", 1.5], ["B", "benign", 2]]


def edited(rows, **cells):
    """An .xlsx file from a program that calculates nothing. A cell is given as its value and number format."""
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for name, (value, number_format) in cells.items():
        book.active[name], book.active[name].number_format = value, number_format
    book.save(saved)
    return saved.getvalue()


@every_kind
def test_percents_are_read_as_shown(tmp_path, save):
    rows = [["id", "label", "marker", "percent", "intensity"]]
    rows += [["A", "cancer", "M1", 60, 2], ["A", "cancer", "M2", Percent(0.9), 3]]
    rows += [["B", "benign", "M1", 20, 1], ["B", "benign", "M2", Percent(0.1), 1]]
    assert content(read(tmp_path, save(rows), format="ihc-scores"))[2] == {"M1": [8, 2], "M2": [15, 1]}
    assert feature(read(tmp_path, save([ROWS[0], ["A", "cancer", Percent(0.57)], ["B", "benign", 33]])), "M1") == [
        57,
        33,
    ]


def test_a_percent_sign_in_quotes_scales_nothing(tmp_path):
    assert feature(read(tmp_path, edited(ROWS, C2=(40, '0"%"'), C3=(7, r"0\%"))), "M1") == [40, 7]


@every_kind
def test_merged_cells_hold_in_any_shape(tmp_path, save):
    rows = [["id", "label", "M1", "M2"], ["A", "cancer", 0, None], ["B", None, None, None], ["C", "benign", 3, 4]]
    expected = (["A", "B", "C"], [1, 1, 0], {"M1": [0, 0, 3], "M2": [0, 0, 4]})
    assert content(read(tmp_path, save(rows, [(1, 1, 2, 1), (1, 2, 2, 3)]))) == expected
    turned = [list(column) for column in zip(*rows, strict=True)]
    assert content(read(tmp_path, save(turned, [(1, 1, 1, 2), (2, 1, 3, 2)]), format="transposed")) == expected


@every_kind
def test_merges_that_only_lay_out_the_page_change_nothing(tmp_path, save):
    rows = [["Serum study"], ["Patient", None, "Markers"], ["id", "label", "M1", None, "M2"]]
    rows += [["A", "cancer", 1, None, 2], ["B", "benign", 3, None, 4], [None], ["* checked"]]
    merged = [(0, 0, 0, 4), (1, 0, 1, 1), (1, 2, 1, 4), (2, 2, 2, 3), (3, 2, 3, 3), (4, 2, 4, 3), (6, 0, 6, 4)]
    assert content(read(tmp_path, save(rows, merged))) == (["A", "B"], [1, 0], {"M1": [1, 3], "M2": [2, 4]})
    assert read_table(tmp_path / "data.txt").names == ("id", "label", "M1", "", "M2")


@every_kind
def test_a_day_number_among_dates_is_refused_where_days_count_from_1904(tmp_path, save):
    rows = [["id", "from", "to", "event", "M1"], ["A", 43862, "2020-03-15", 1, 1]]
    outcome = {"start": "from", "end": "to", "event": "event", "horizon": 1, "unit": "days"}
    assert read(tmp_path, save(rows), outcome=outcome).cohort.time.tolist() == [43]
    assert "'43862' is a day number in a workbook" in refusal(tmp_path, save(rows, from_1904=True), outcome=outcome)
    rows[1][2] = 43905
    assert read(tmp_path, save(rows, from_1904=True), outcome=outcome).cohort.time.tolist() == [43]


@pytest.mark.parametrize("save", [xlsx, edited], ids=["stored as 0", "not stored"])
def test_a_formula_that_was_never_calculated_is_refused_where_it_is_used(tmp_path, save):
    book = save([[*ROWS[0], "ratio"], [*ROWS[1], "=C2/2"], [*ROWS[2], "=C3/2"]])
    assert feature(read(tmp_path, book), "M1") == [1.5, 2]
    for use in ({"markers": "ratio"}, {"batch": "ratio"}):
        assert "row 2, column 'ratio': holds a formula that was never calculated" in refusal(tmp_path, book, **use)


def test_calculated_formulas_are_read_with_their_zeros(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for top, row in enumerate(ROWS):
            sheet.write_row(top, 0, row)
        sheet.write_formula("C2", "=1-1", None, 0)
        sheet.write_formula("C3", "=1+1", None, 2)
    assert feature(read(tmp_path, (tmp_path / "book.xlsx").read_bytes()), "M1") == [0, 2]


def test_an_impossible_duration_is_named(tmp_path):
    assert "cell E3: is formatted as a duration" in refusal(tmp_path, edited(ROWS, E3=(1e12, "[h]:mm")))


def test_a_stray_far_cell_is_named_with_its_worksheet(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(ROWS)))
    book.create_sheet("Notes").append(["About"])
    book["Notes"]["XFD1048576"] = "x"
    book.save(saved := io.BytesIO())
    message = refusal(tmp_path, saved.getvalue())
    assert "sheet 'Notes': spans more than" in message
    assert "stray cell" in message
    assert feature(read(tmp_path, saved.getvalue(), sheet="Data"), "M1") == [1.5, 2]


def test_the_limit_is_on_the_unpacked_size(tmp_path, monkeypatch):
    book = xlsx(ROWS * 500)
    monkeypatch.setitem(limits.MOST, "bytes", len(book))
    assert "bytes, which is the limit" in refusal(tmp_path, book)
