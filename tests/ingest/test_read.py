import numpy as np
import pytest

from panelsmith.cohort import UNKNOWN, Schema
from tests.sheets import CLEAN, SURVIVAL, content, csv_text, excluded, feature, notes, read, refusal, workbook

CLINICAL = """id,time,event,M1,age,stage,histology,set,site
D,30,0,4,70,2,large cell,test,x
A,3,1,1,50,1,Adeno,train,x
B,20,0,2,,2.0,adeno,Train,Y
C,9,1,3,61,3,squamous,test,
E,9,1,3,61,3,adeno,,y
"""
PEAKS = "id,M1\nA,1\nB,2\nC,3\n"
KNOWN = Schema(("CD8", "M2000.5"), ("age", "sex"), {"sex": ("Female", "Male")})


def markers(reading):
    return reading.cohort.features.schema.markers


def test_all_problems_come_together(tmp_path):
    text = CLINICAL.replace("A,3,1,1,50", "A,-3,7,x,old") + "A,1,1,1,1,1,a,b,c\n"
    message = refusal(tmp_path, text, outcome=SURVIVAL, markers=["M*", "Q*"], covariates=["age", "Stag"])
    for part in ["repeats the id", "'Q*'", "'x' is not a", "'old'", "has no column 'Stag'", "differs from"]:
        assert part in message


def test_both_files_are_checked(tmp_path):
    assert len(refusal(tmp_path, "", samples="").splitlines()) == 2


def test_columns_with_a_role_never_become_markers(tmp_path):
    settings = {"covariates": ["age", "stage", "histology"], "batch": "site", "outcome": SURVIVAL}
    reading = read(tmp_path, CLINICAL, markers="*", split={"column": "set", "training": "train"}, **settings)
    assert markers(reading) == ("M1",)
    assert reading.cohort.ids.tolist() == ["A", "B", "C", "D"]
    assert reading.training.tolist() == [True, True, False, False]
    assert reading.cohort.batch.tolist() == ["x", "y", "(none)", "x"]
    assert excluded(reading) == {"E": "in neither cohort of the split"}


def test_patterns(tmp_path):
    text = "id,label,months,M2,M1,CD4[T]\nA,cancer,1,2,3,4\nB,benign,1,2,3,4\n"
    reading = read(tmp_path, text)
    assert markers(reading) == ("M1", "M2")
    assert "another letter case: months" in notes(reading)
    assert markers(read(tmp_path, text, markers=["cd*", "m1"])) == ("CD4[T]", "M1")
    assert markers(read(tmp_path, text, markers=["M*", "CD4[T]"], exclude="*2")) == ("CD4[T]", "M1")
    assert "matches 'CD5*' in `markers`. Did you mean 'CD4[T]'?" in refusal(tmp_path, text, markers="CD5*")
    assert markers(read(tmp_path, text, markers=["M?", "label"], exclude=["id", "M1"])) == ("M2",)
    assert "no marker is left" in refusal(tmp_path, text, markers="label")
    assert "in `exclude`" in refusal(tmp_path, text, exclude="M3")
    assert "Set `markers`" in refusal(tmp_path, text, markers=[])


@pytest.mark.parametrize("name", ["9-Sep", "Sep-09", "2024-09-09", "09/09/2024", "09. Sep"])
def test_a_marker_that_excel_made_a_date(tmp_path, name):
    text = CLEAN.replace("M2", name)
    assert f"'{name}' is a date. Excel turns names such as SEPT9" in refusal(tmp_path, text)
    assert markers(read(tmp_path, text, markers="*", exclude=name)) == ("M1",)


def test_covariates(tmp_path):
    levels = {"Histology": {"other": ["squamous", "Large cell"]}}
    settings = {"outcome": SURVIVAL, "covariates": ["stage", "histology", "age"], "categorical": "stage"}
    reading = read(tmp_path, CLINICAL, levels=levels, **settings)
    expected = {"histology": ("adeno", "other"), "stage": ("1", "2", "3")}
    assert reading.cohort.features.schema == Schema(("M1",), ("age", "histology", "stage"), expected)
    assert feature(reading, "age") == [50, None, 61, 70, 61]
    assert feature(reading, "histology") == [0, 0, 1, 1, 0]
    assert feature(reading, "stage") == [0, 1, 2, 1, 2]
    assert "column 'age': '7O' is not a finite number" in refusal(tmp_path, CLINICAL.replace("70", "7O"), **settings)
    assert "Did you mean 'squamous'" in refusal(tmp_path, CLINICAL, levels={"histology": {"o": "squamos"}}, **settings)
    assert "is the outcome" in refusal(tmp_path, CLINICAL, outcome=SURVIVAL, covariates="Time")
    assert "not under `covariates`" in refusal(tmp_path, CLINICAL, outcome=SURVIVAL, categorical="stage")


@pytest.mark.parametrize(
    ("training", "message"), [("trian", "Did you mean"), (["train", "test"], "nobody for validation")]
)
def test_a_split_needs_both_cohorts(tmp_path, training, message):
    assert message in refusal(tmp_path, CLINICAL, outcome=SURVIVAL, split={"column": "set", "training": training})


def test_a_partial_join_lists_the_unmatched(tmp_path):
    reading = read(
        tmp_path,
        PEAKS,
        samples="ID,label,Months,age\nZ,cancer,1,1\nB,benign,2,60\nA,cancer,3,50\n",
        markers=["*", "age"],
    )
    assert content(reading) == (["A", "B"], [1, 0], {"M1": [1, 2], "age": [50, 60]})
    assert excluded(reading) == {"C": "not in the clinical table", "Z": "no measurements"}
    assert dict(reading.tables["unmatched"].to_numpy()) == {"C": "data", "Z": "samples"}


def test_bad_joins(tmp_path):
    assert "none of its ids" in refusal(tmp_path, PEAKS, samples="id,label\n1,cancer\n2,benign")
    assert "repeats the id" in refusal(tmp_path, PEAKS, samples="id,label\nA,cancer\nB,benign\nB,benign")
    assert "differs from" in refusal(tmp_path, CLEAN, samples="id,label\nA,benign\nB,benign")


def test_both_tables_in_one_workbook(tmp_path):
    book = workbook(
        Peaks=[["id", "M1"], ["A", 1], ["B", 2]], Clinic=[["id", "label"], ["B", "benign"], ["A", "cancer"]]
    )
    assert content(read(tmp_path, book, samples=book, sheet="Peaks")) == (["A", "B"], [1, 0], {"M1": [1, 2]})


@pytest.mark.parametrize(
    ("data", "samples"),
    [
        ("id,who,label,M1,M2\n1,x,cancer,1,\n2,y,benign,5,1\n3,x,Cancer,2,8\n", None),
        ("id,M1,M2\n1,1,\n2,5,1\n3,2,8\n", "id,who,label\n1,x,cancer\n2,y,benign\n3,x,\n"),
        ("id,who,M1,M2\n1,x,1,\n2,y,5,1\n3,x,2,8\n", "who,label\nx,cancer\ny,benign\n"),
    ],
)
def test_replicates_are_averaged(tmp_path, data, samples):
    reading = read(tmp_path, data, samples=samples, subject="who")
    assert content(reading) == (["x", "y"], [1, 0], {"M1": [1.5, 5], "M2": [8, 1]})


def test_bad_replicates(tmp_path):
    assert "row 5: repeats the id of row 2 (A)" in refusal(tmp_path, CLEAN + "A,cancer,1,1")
    assert "'benign' differs from 'cancer'" in refusal(tmp_path, CLEAN + "A,benign,1,1", subject="id")
    assert "'B' has no subject" in refusal(tmp_path, "id,who,label,M1\nA,x,cancer,1\nB,,benign,2", subject="who")


def test_replicates_in_two_batches(tmp_path):
    text = "id,label,chip,M1\nA,cancer,2,1\nA,cancer,1,2\nB,benign,1,3\n"
    assert read(tmp_path, text, subject="id", batch="chip").cohort.batch.tolist() == ["1+2", "1"]


def wide(*rows):
    return csv_text([["id", "who", "label", *(f"M{j}" for j in range(len(rows[0]) - 3))], *rows])


def test_an_all_zero_replicate_is_left_out_and_listed(tmp_path):
    text = wide(["a1", "a", "cancer", *[2] * 12], ["a2", "a", "cancer", *[0] * 12], ["b1", "b", "benign", *[0] * 12])
    reading = read(tmp_path, text, subject="who")
    assert feature(reading, "M0") == [2, 0]
    assert reading.tables["blank_samples"]["id"].tolist() == ["a2"]
    assert "Kept 1 sample with 0 for every marker" in notes(reading)


def test_a_copied_patient_is_left_out(tmp_path):
    text = wide(["b", "", "cancer", *range(8)], ["a", "", "cancer", *range(8)], ["c", "", "benign", *range(1, 9)])
    reading = read(tmp_path, text)
    assert reading.cohort.ids.tolist() == ["a", "c"]
    assert "1 (the markers repeat another patient's exactly)" in notes(reading)


@pytest.mark.parametrize("settings", [{"subject": "who"}, {"id": None, "unrelated": "who"}])
def test_the_order_of_rows_and_columns_changes_no_bit(tmp_path, settings):
    rng = np.random.default_rng(1)
    rows = [[i, i % 6, ["cancer", "benign"][i % 2], i % 3 - 1, *rng.lognormal(0, 5, 3).tolist()] for i in range(30)]
    cells = np.array([line.split(",") for line in wide(*rows).splitlines()])
    shuffled = cells[[0, *rng.permutation(30) + 1]][:, rng.permutation(7)]
    first, second = (read(tmp_path, csv_text(each), **settings) for each in (cells, shuffled))
    assert content(first)[1:] == content(second)[1:]


def test_numbered_rows_keep_their_numbers(tmp_path):
    reading = read(tmp_path, CLEAN, id=None)
    assert content(reading) == (["3", "1", "2"], [1, 1, 0], {"M1": [-0.5, 1.5, 2.25], "M2": [3000.5, 10, None]})


def test_a_new_cohort_takes_known_markers_and_masses(tmp_path):
    text = "id,note,note,cd 8,M2002.1,F1_M3000.1,M7,SEX,label\nA,x,y,1,2,bad,bad,male,\nB,x,y,3,4,5,6,other,cancr\n"
    reading = read(tmp_path, text, known=KNOWN, markers="nothing*", subject="who", batch="site")
    assert reading.cohort.features.schema == Schema(("CD8", "M2002.1"), ("sex",), {"sex": ("Female", "Male", "other")})
    assert content(reading) == (["A", "B"], [UNKNOWN] * 2, {"CD8": [1, 3], "M2002.1": [2, 4], "sex": [1, 2]})
    assert excluded(reading) == {}
    assert "class 'cancr'" in notes(reading)


def test_a_new_cohort_of_one_patient_without_outcome(tmp_path):
    settings = {"known": KNOWN, "outcome": SURVIVAL}
    cohort = read(tmp_path, "id,CD8,age\nA,1,50\n", need_outcome=False, **settings).cohort
    assert cohort.status.tolist() == [UNKNOWN]
    assert np.isnan(cohort.time).all()
    assert "no column 'time'" in refusal(tmp_path, "id,CD8\nA,1\n", **settings)
    assert "no column 'event'" in refusal(tmp_path, "id,CD8,time\nA,1,3\n", need_outcome=False, **settings)
    assert "'old' is not a" in refusal(tmp_path, "id,CD8,age\nA,1,old\n", need_outcome=False, **settings)
    assert "stands twice" in refusal(tmp_path, "id,CD8,CD8\nA,1,2\n", need_outcome=False, **settings)
