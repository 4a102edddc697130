import pytest

from tests.sheets import SURVIVAL, feature, read, refusal, workbook


def table(*cells, delimiter=";"):
    rows = [("id", "label", "M0", "M1"), *((f"P{i}", ["cancer", "benign"][i % 2], "1", c) for i, c in enumerate(cells))]
    return "\n".join(map(delimiter.join, rows))


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "N/a", "#N/A", ".", "NaN", " na "])
def test_missing(tmp_path, cell):
    assert feature(read(tmp_path, table("2", cell)), "M1") == [2, None]


@pytest.mark.parametrize("cell", ["<LOD", "12a", "inf", "-Infinity", "1e999", "1_2", "1.2.3", "-", "#DIV/0!", "10²"])
def test_refused_with_the_cell_until_declared_missing(tmp_path, cell):
    assert f"row 3, column 'M1': '{cell}' is not a finite number" in refusal(tmp_path, table("2", cell))
    assert feature(read(tmp_path, table("2", cell), missing=cell), "M1") == [2, None]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "12.5"], [1.234, 12.5]),
        (["1.234", "2.345,5"], [1234, 2345.5]),
        (["1,234", "2,345,678"], [1234, 2345678]),
        (["1 234,5", "2\xa0345"], [1234.5, 2345]),
        (["\uff13\uff0e\uff15", "\uff0d\uff11\uff12"], [3.5, -12]),
        (["−1,5E-3", "40 %"], [-0.0015, 40]),
    ],
)
def test_notations(tmp_path, cells, values):
    assert feature(read(tmp_path, table(*cells)), "M1") == values


@pytest.mark.parametrize("cells", [["1.234", "987"], ["1,234", "987"], ["1,234", "0.5"], ["1.234", "0,5"]])
def test_an_open_mark_is_not_guessed(tmp_path, cells):
    assert f"'{cells[0]}' may hold a decimal mark or a thousands mark" in refusal(tmp_path, table(*cells))
    mark = cells[0][1]
    assert feature(read(tmp_path, table(*cells), decimal=mark), "M1")[0] == 1.234
    assert feature(read(tmp_path, table(*cells), decimal={".": ",", ",": "."}[mark]), "M1")[0] == 1234


def test_a_point_is_decimal_between_commas(tmp_path):
    assert feature(read(tmp_path, table("1.234", "987", delimiter=",")), "M1") == [1.234, 987]


def test_a_workbook_tells_true_numbers_from_typed_ones(tmp_path):
    book = workbook(
        Data=[["id", "label", "M1"], ["A", "cancer", 1.234], ["B", "benign", "1.500"], ["C", "benign", "0,5"]]
    )
    assert "'1.500' may hold" in refusal(tmp_path, book)
    assert feature(read(tmp_path, book, decimal=","), "M1") == [1.234, 1500, 0.5]


def test_a_missing_code_matches_as_a_number(tmp_path):
    assert feature(read(tmp_path, table("2", "-999.0"), missing=-999), "M1") == [2, None]


def test_missing_zero_spares_the_censored(tmp_path):
    reading = read(tmp_path, "id,time,event,M1,M2\nA,1,1,5,1\nB,20,0,0,1", outcome=SURVIVAL, missing=0)
    assert reading.cohort.status.tolist() == [1, 0]
    assert feature(reading, "M1") == [5, None]


def test_many_faults_are_counted(tmp_path):
    assert refusal(tmp_path, table(*["x"] * 100)).endswith("There are 95 more like it.")


def test_a_huge_number_is_refused_as_such(tmp_path):
    assert "'1e+300' is too large to be a measurement" in refusal(tmp_path, table("2", "1e+300"))
    assert feature(read(tmp_path, table("2", "1e+300"), missing="1e300"), "M1") == [2, None]


def test_fractions_are_not_mixed_with_percents(tmp_path):
    assert "'0.57' may be a fraction or a percent" in refusal(tmp_path, table("33%", "0.57", "0"))
    assert feature(read(tmp_path, table("33%", "57", "0.5")), "M1") == [33, 57, 0.5]


def test_one_stain_in_fractions_is_seen_among_others(tmp_path):
    rows = (f"P{i},{label},M1,60,2\nP{i},{label},M2,0.9,3\n" for i, label in enumerate(["cancer", "benign"] * 2))
    text = "id,label,marker,percent,intensity\n" + "".join(rows)
    assert "no percent of 'M2' is above 1" in refusal(tmp_path, text, format="ihc-scores")
    assert feature(read(tmp_path, text.replace("0.9", "0.9%"), format="ihc-scores"), "M2") == [3] * 4
