"""Several clinical tables, ids inside longer names, and markers under other names."""

import pytest

from panelsmith.cohort import Schema
from panelsmith.config.inheritance import inherit
from panelsmith.config.source import Source
from panelsmith.ingest.read import read_cohort
from panelsmith.pipeline.configs import load_config
from panelsmith.pipeline.user_files import files_of
from tests.sheets import CLASSES, CLEAN, content, excluded, feature, notes, read, refusal, workbook

BARCODES = "id,M1\nA-01,1\nA-11,5\nB-01,2\n"
CLINICAL = "id,label\nA,cancer\nB,benign\n"


def test_a_pattern_picks_samples_and_never_merges_them_unasked(tmp_path):
    reading = read(tmp_path, BARCODES, samples=CLINICAL, id_pattern="^(.)-01")
    assert content(reading) == (["A", "B"], [1, 0], {"M1": [1, 2]})
    assert list(excluded(reading)) == ["A-11"]
    assert "row 3: repeats the id" in refusal(tmp_path, BARCODES, samples=CLINICAL, id_pattern="^(.)")
    assert feature(read(tmp_path, BARCODES, samples=CLINICAL, id_pattern="^(.)", subject="id"), "M1") == [3, 2]
    assert "matches none" in refusal(tmp_path, BARCODES, samples=CLINICAL, id_pattern="^(Z)")


def test_a_pattern_in_a_format_that_gathers_its_own_values(tmp_path):
    settings = {"format": "transposed", "markers": [], "samples": CLINICAL}
    text = "Hugo_Symbol,A-11,A-01,B-01\nTP53,5,1,2\n"
    assert feature(read(tmp_path, text, id_pattern="^(.)-01", **settings), "TP53") == [1, 2]
    assert "column 3: repeats the id" in refusal(tmp_path, text, id_pattern="^(.)", **settings)


def test_tables_of_samples_and_of_patients_join_in_any_order(tmp_path):
    files = {"data": BARCODES, "a": "patient,label\nA,cancer\nB,benign\n", "c": "patient,age\nB,60\nA,50\n"}
    files["b"] = "barcode,patient,kind\nA-01,A,tumour\nA-11,A,normal\nB-01,B,tumour\n"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    settings = {"id": "id", "samples_id": "barcode", "subject": "patient", "where": {"kind": "tumour"}}
    source = Source(
        data=tmp_path / "data", samples=[tmp_path / n for n in "abc"], covariates="age", outcome=CLASSES, **settings
    )
    assert content(read_cohort(source)) == (["A", "B"], [1, 0], {"M1": [1, 2], "age": [50, 60]})
    assert files_of(source) == [tmp_path / name for name in ("data", *"abc")]


def book(*names):
    rows = [["id", "label", "M1", "M2", "M3"], ["A", "cancer", 1, 2, 3], ["B", "benign", 4, 5, 6]]
    return workbook(Data=rows, Peak=[["Name", "Label"], *([f"M{at}", name] for at, name in enumerate(names, 1))])


NAMES = {"marker_names": {"sheet": "Peak", "from": "Name", "to": "Label"}}


def test_markers_take_their_names_and_keep_their_codes(tmp_path):
    schema = read(tmp_path, book("Glucose", "Urea", "Urea"), exclude="M3", **NAMES).cohort.features.schema
    assert schema == Schema(("Glucose", "Urea (M2)"), codes={"Glucose": "M1", "Urea (M2)": "M2"})
    reading = read(tmp_path, book("Glucose", "Urea", ""), exclude="urea", **NAMES)
    assert reading.cohort.features.schema.markers == ("Glucose", "M3")


@pytest.mark.parametrize(
    ("file", "expected"),
    [(book("Urea", "Glucose"), [2, 5]), ("id,Glucose,M1\nA,7,1\nB,8,1", [7, 8]), ("id,M1\nA,9\nB,10", [9, 10])],
    ids=["numbered anew", "named", "coded"],
)
def test_a_new_cohort_is_read_by_its_own_names_before_the_codes_of_training(tmp_path, file, expected):
    known = Schema(("Glucose",), codes={"Glucose": "M1"})
    reading = read(tmp_path, file, known=known, need_outcome=False, **NAMES)
    assert feature(reading, "Glucose") == expected
    assert ("M1 is Glucose" in notes(reading)) == (expected == [9, 10])


def test_a_file_of_names_is_hashed_and_not_inherited(tmp_path):
    names = {"file": "names.csv", "from": "a", "to": "b"}
    assert [path.name for path in files_of(Source(marker_names=names))] == ["names.csv"]
    assert inherit({"marker_names": names}, {}) == {}
    assert inherit(NAMES, {}) == NAMES
    (tmp_path / "names.csv").write_text("a,b\nM1,Urea\nM1,Glucose\n")
    assert "row 3: repeats the code" in refusal(tmp_path, CLEAN, marker_names=names | {"file": tmp_path / "names.csv"})


def test_recode_must_name_a_column(tmp_path):
    assert "no column 'M9', which `recode`" in refusal(tmp_path, CLEAN, recode={"M9": {"1": 0}})


def test_zero_stays_undetected_in_a_plain_table_for_a_maxquant_model(tmp_path):
    study = {"name": "s", "analysis": "diagnosis", "data": "a", "format": "maxquant", "outcome": CLASSES, "id": "id"}
    (tmp_path / "b").write_text("id,P1\nA,0\nB,5\n")
    [study] = load_config({"studies": [study | {"cohorts": {"b": {"data": "b", "format": "table"}}}]}, tmp_path).studies
    reading = read_cohort(study.cohorts["b"], known=Schema(("P1",)), need_outcome=False)
    assert feature(reading, "P1") == [5]
