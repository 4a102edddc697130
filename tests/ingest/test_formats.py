import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import panelsmith
from panelsmith.config.source import Source
from panelsmith.ingest.formats import FORMATS
from panelsmith.ingest.masses import mass_names, parse_mass
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.records import PeakMatrix
from panelsmith.ingest.sample_sheet import list_spectra
from panelsmith.messages import InputError, Note
from tests.sheets import content, csv_text, excluded, feature, notes, read, refusal, source_of

PEAK_LIST = """Spectrum Tag,label,Spectrum #,Peak #,Intensity,Substance Mass
A,cancer,1,1,2,2000.1
A,cancer,1,2,10,4001
A,cancer,2,1,4,2000.9
B,benign,3,1,7,2000.3
B,benign,3,2,20,4003
"""
SHEET = "id,label,fraction,file\nA,cancer,1,a1\nA,cancer,2,raw\\a2\nA,cancer,1,a3\nB,benign,1,b1\npool,QC,1,q1\n"
SPECTRA = {"format": "spectra", "markers": [], "qc": {"column": "label", "value": "qc"}}


@pytest.mark.parametrize(
    ("name", "parsed"),
    [
        ("M7024.019", ("M", 7024.019)),
        ("f3_m4521.7", ("F3_M", 4521.7)),
        ("3016.2", ("", 3016.2)),
        ("CD44", None),
        ("M12", None),
    ],
)
def test_parse_mass(name, parsed):
    assert parse_mass(name) == parsed


def test_mass_names_are_unique():
    assert mass_names([4521.72, 5000], "3") == ("F3_M4521.7", "F3_M5000.0")
    assert mass_names([2021.52, 2021.54]) == ("M2021.52", "M2021.54")
    assert len(set(mass_names([2000, 2000]))) == 2


@pytest.mark.parametrize(
    "header", [PEAK_LIST.split("\n")[0], "Spectrum.Tag,label,Spectrum.,Peak.,intensity,Substance.Mass"]
)
@pytest.mark.parametrize("settings", [{"id": None}, {"id": "Spectrum Tag"}, {"samples": "id,age\nA,1\nB,2"}])
def test_a_peak_list_gives_one_marker_for_each_peak_number(tmp_path, header, settings):
    reading = read(tmp_path, header + PEAK_LIST[PEAK_LIST.index("\n") :], format="peak-list", **settings)
    assert content(reading) == (["A", "B"], [1, 0], {"M2000.3": [3, 7], "M4002.0": [10, 20]})


def test_peak_list_faults(tmp_path):
    settings = {"format": "peak-list", "id": None}
    assert "repeats the sample and peak of row 6" in refusal(tmp_path, PEAK_LIST + "B,benign,3,2,1,4003", **settings)
    assert "no column 'Intensity'" in refusal(tmp_path, PEAK_LIST.replace("Intensity", "Area"), **settings)
    assert "peak 1 is at 2900 here" in refusal(tmp_path, PEAK_LIST.replace("2000.3", "2900"), **settings)


def ihc(*readings):
    """Patient A has the `readings` (core, reader, percent, intensity) of M1."""
    rows = [["A", "cancer", "M1", *reading] for reading in readings]
    header = ["id", "label", "marker", "core", "reader", "percent", "intensity"]
    return csv_text([header, *rows, ["B", "benign", "M1", 1, "x", 0, 0]])


@pytest.mark.parametrize(
    ("percent", "extent"), [(0, 0), (0.5, 1), (10, 1), (11, 2), (25, 2), (26, 3), (50, 3), (75, 4), (76, 5), (100, 5)]
)
def test_extent_times_intensity(tmp_path, percent, extent):
    text = ihc((1, "x", percent, 3), (2, "x", 5, 0))
    assert feature(read(tmp_path, text, format="ihc-scores"), "M1") == [extent * 3 / 2, 0]


@pytest.mark.parametrize(
    ("readings", "score"),
    [
        ([(1, "x", 60, 2), (2, "x", "", ""), (3, "x", 20, 1)], 5),
        ([(1, "x", 60, 2), (2, "x", 0, "")], 4),
        ([(1, "x", 60, 2), (1, "y", 70, 2)], 8),
        ([(1, "x", 60, 2), (1, "y", "", "")], 8),
        ([(1, "x", 60, 2), (1, "y", 60, 1), (1, "z", 55, 1)], 4),
        ([(1, "x", 60, 2), (1, "y", 60, 1), (1, "Consensus", 5, 3)], 3),
    ],
)
def test_cores_and_readers(tmp_path, readings, score):
    assert feature(read(tmp_path, ihc(*readings), format="ihc-scores"), "M1") == [score, 0]


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ([(7, "x", 60, 2), (7, "y", 60, 1)], "the readers differ on M1 in core '7' of 'A'"),
        ([(1, "x", 60, 2), (1, "y", 60, 1), (1, "z", 60, 3)], "the readers differ"),
        ([(1, "x", 60, 2), (1, "X", 60, 2)], "repeats the id, marker, core and reader"),
        ([(1, "x", 160, 2)], "not between 0 and 100"),
        ([(1, "x", 60, 4)], "no grade from 0 to 3"),
        ([(1, "x", 60, "")], "half done"),
        ([(1, "x", 0.6, 2)], "seem to be fractions"),
    ],
)
def test_ihc_faults(tmp_path, readings, message):
    assert message in refusal(tmp_path, ihc(*readings), format="ihc-scores")


def test_counts_pass_through_as_the_mean(tmp_path):
    text = "id,label,marker,core,reader,value\n"
    text += "A,cancer,MVD,1,x,10\nA,cancer,MVD,1,y,20\nA,cancer,mvd,2,x,30\nB,benign,MVD,1,x,4"
    reading = read(tmp_path, text, format="ihc-scores")
    assert feature(reading, "MVD") == [22.5, 4]
    assert reading.tables["agreement"].empty


def test_agreement_is_that_of_the_first_two_readers(tmp_path):
    rng = np.random.default_rng(2)
    first = rng.integers(0, 4, 60)
    second = np.where(rng.random(60) < 0.7, first, rng.integers(0, 4, 60))
    readings = [(core, name, 5, grades[core]) for name, grades in [("x", first), ("y", second)] for core in range(60)]
    readings += [(core, "arbiter", 5, first[core]) for core in np.flatnonzero(first != second)]
    table = read(tmp_path, ihc(*readings), format="ihc-scores").tables["agreement"]
    assert table["marker"].tolist() == ["M1", "(all markers)"]
    expected = [60, np.mean(first == second), cohen_kappa_score(first, second)]
    np.testing.assert_allclose(table[["cores", "agreement", "kappa"]], [expected] * 2)


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "raw").mkdir()
    for name in ["a1", "raw/a2", "a3", "b1", "q1"]:
        (tmp_path / name).touch()
    return source_of(tmp_path, SHEET, **SPECTRA)


def test_a_sample_sheet_is_checked_without_peaks(sheet, tmp_path):
    files = list_spectra(sheet)
    assert [(file.sample, file.fraction, file.qc) for file in files[::2]] == [("A", "1", False)] * 2 + [
        ("pool", "1", True)
    ]
    assert files[1].path == tmp_path / "raw" / "a2"
    assert content(read_cohort(sheet)) == (["A", "B"], [1, 0], {})


def test_peaks_are_joined_over_fractions_and_replicates(sheet):
    values = np.array([[1, np.nan], [np.nan, 5], [2, np.nan], [7, np.nan], [9, np.nan]])
    peaks = PeakMatrix(list_spectra(sheet), ("F1_M3000.0", "F2_M2500.0"), values, (Note("Aligned."),))
    reading = read_cohort(sheet, peaks=peaks)
    assert content(reading) == (["A", "B"], [1, 0], {"F1_M3000.0": [1.5, 7], "F2_M2500.0": [5, None]})
    assert excluded(reading) == {"pool": "quality-control sample"}
    assert "Aligned." in notes(reading)


@pytest.mark.usefixtures("sheet")
def test_sheet_faults_come_together(tmp_path):
    with pytest.raises(
        InputError, match=r"(?s)row 7, column 'file': there is no file 'c1'.*row 8: repeats the file of row 2"
    ):
        list_spectra(source_of(tmp_path, SHEET + "C,benign,1,c1\nD,benign,1,./a1\n", **SPECTRA))


def test_listing_spectra_does_not_import_pandas():
    code = "import sys, panelsmith.ingest.formats; print('pandas' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=Path(panelsmith.__file__).parents[1], capture_output=True)
    assert done.stdout.strip() == b"False"


def test_a_format_describes_its_own_settings():
    [sentence] = FORMATS["ihc-scores"].sentences(Source(ihc={"extent_bounds": [5, 50]}))
    assert "extent grade (0 to 2, with upper limits of 5% and 50% stained)" in sentence
    assert FORMATS["table"].sentences(Source()) == []
