"""The ways in which pathologists score."""

import pytest

from tests.sheets import feature, notes, read, refusal

CLINICAL = "id,label\nA,cancer\nB,benign\n"
IHC = {"format": "ihc-scores", "markers": [], "samples": CLINICAL}


def column(cells):
    return "id,label,M1,M2\n" + "".join(
        f"P{at},{['cancer', 'benign'][at % 2]},{cell},1\n" for at, cell in enumerate(cells)
    )


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0", "1+", "2 +", "3+", ""], [0, 1, 2, 3, None]),
        (["Positive", "negative", "POS", "neg."], [1, 0, 1, 0]),
        (["negative", "Weak", "moderate", "strong"], [0, 1, 2, 3]),
        (["<1%", "1–49 %", "≥50%", "20%", "negative"], [0.5, 25, 75, 20, 0]),
        (["−", "+", "(++)", "+++"], [0, 1, 2, 3]),
    ],
)
def test_grades_in_words_and_signs(tmp_path, cells, numbers):
    assert feature(read(tmp_path, column(cells)), "M1") == numbers


@pytest.mark.parametrize("cells", [["positive", "2+"], ["-", "2"], ["positive", "40"], ["equivocal", "negative"]])
def test_grades_without_one_scale_are_refused(tmp_path, cells):
    assert "`recode`" in refusal(tmp_path, column(cells))


def test_recode_gives_the_rest(tmp_path):
    recode = {"m1": {"Equivocal": 0.125, "not done": None}}
    reading = read(tmp_path, column(["equivocal", "positive", "Not done", "negative"]), recode=recode, decimal=",")
    assert feature(reading, "M1") == [0.125, 1, None, 0]


SPLIT = "id,marker,reader,percent,intensity\nA,ER,X,10,1\nA,ER,X,20,2\nA,ER,X,30,3+\nA,ER,Y,50,3\nB,ER,X,100,0\n"


@pytest.mark.parametrize(("score", "expected"), [("h-score", [(140 + 150) / 2, 0]), ("percent", [(60 + 50) / 2, 0])])
def test_a_reading_with_a_row_for_each_intensity(tmp_path, score, expected):
    assert feature(read(tmp_path, SPLIT, ihc={"score": score}, **IHC), "ER") == expected
    assert "over 100" in refusal(tmp_path, SPLIT.replace("30,", "90,"), ihc={"score": score}, **IHC)
    assert "score: h-score" in refusal(tmp_path, SPLIT, **IHC)


@pytest.mark.parametrize(
    ("percent", "proportion"), [(0.5, 1), (1, 2), (10, 2), (11, 3), (33, 3), (34, 4), (66, 4), (67, 5)]
)
def test_allred(tmp_path, percent, proportion):
    text = f"id,marker,percent,intensity\nA,ER,{percent}%,moderate\nB,ER,0,\n"
    assert feature(read(tmp_path, text, ihc={"score": "allred"}, **IHC), "ER") == [proportion + 2, 0]


@pytest.mark.parametrize(("cores", "expected"), [("mean", 40), ("median", 20), ("max", 90)])
def test_cores_are_combined_without_the_lost_ones(tmp_path, cores, expected):
    text = "id,marker,core,percent\nA,Ki67,1,10\nA,Ki67,2,90\nA,Ki67,3,\nA,Ki67,4,20\nB,Ki67,1,5\n"
    assert feature(read(tmp_path, text, ihc={"score": "percent", "cores": cores}, **IHC), "Ki67") == [expected, 5]


QUPATH = (
    "Image,Name,Missing core,id,H-score\nER,A-1,False,,99\nER,A-2,False,A,100\nER,A-3,True,A,0\n"
    "ER,A-4,False,A,200\nER,A-5,False,B,30\n"
)


@pytest.mark.parametrize("format", ["qupath", "table"])
def test_qupath_without_missing_and_unassigned_cores(tmp_path, format):
    settings = {"format": format, "id": None, "markers": "H-score", "samples": CLINICAL}
    reading = read(tmp_path, QUPATH, subject="id", **settings)
    assert feature(reading, "H-score") == [150, 30]
    assert "1 missing core, and 1 that belong to no patient" in notes(reading)
    assert "row 4, column 'Missing core'" in refusal(tmp_path, QUPATH.replace("True", "WAHR"), subject="id", **settings)
    assert "`subject`" in refusal(tmp_path, QUPATH, **settings)
    two_images = QUPATH + "PR,A-5,False,B,70\n"
    assert "'PR' is a second image of that patient" in refusal(tmp_path, two_images, subject="id", **settings)
    one_stain = read(tmp_path, two_images.replace("PR", "ER"), subject="id", **settings)
    assert feature(one_stain, "H-score") == [150, 50]


def test_qupath_with_an_image_for_each_stain(tmp_path):
    settings = {"format": "long", "long": {"marker": "Image", "value": "H-score"}, "subject": "id", "markers": []}
    reading = read(tmp_path, QUPATH + "PR,A-5,False,B,70\n", samples=CLINICAL, **settings)
    assert (feature(reading, "ER"), feature(reading, "PR")) == ([150, 30], [None, 70])
