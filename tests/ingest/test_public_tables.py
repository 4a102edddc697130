import numpy as np
import pandas as pd
import pytest

from panelsmith.config.source import Source
from panelsmith.ingest.read import read_cohort
from tests.sheets import CLASSES, csv_text, feature, read


def survival(time, event):
    return {"time": time, "event": event, "horizon": 1}


CONTROLS = CLASSES | {"control": "control"}
# The settings, and then the patients, cases or events, and markers.
COHORTS = {
    "seldi-prostate/peaks.csv": ({"markers": "M*", "outcome": CLASSES}, (244, 167, 779)),
    "seldi-breast/peaks.csv": ({"markers": "M*", "outcome": CONTROLS}, (154, 90, 20)),
    "seldi-breast/samples.csv": ({"format": "spectra", "outcome": CONTROLS}, (154, 90, 0)),
    "ihc-liver/patients.csv": (
        {"markers": ["CXCL17*", "CD*", "Ki67"], "outcome": survival("OS", "Death")},
        (227, 97, 29),
    ),
    "lung-chen/patients.csv": (
        {
            "markers": "*",
            "outcome": survival("time_months", "event"),
            "split": {"column": "cohort", "training": "train"},
        },
        (125, 38, 97),
    ),
    "lung-shedden/patients.csv": (
        {"id": "pid", "markers": "*", "covariates": ["num_age", "fac_sex"], "outcome": survival("time", "event")},
        (442, 236, 19),
    ),
    "breast-external/rotterdam.csv": (
        {"id": "pid", "markers": ["pgr", "er"], "covariates": "size", "outcome": survival("dtime", "death")},
        (2982, 1272, 2),
    ),
    "breast-external/gbsg.csv": (
        {"id": "pid", "markers": "pgr", "outcome": survival("rfstime", "status")},
        (686, 299, 1),
    ),
    "remission/patients.csv": (
        {"id": None, "markers": "*", "outcome": {"column": "remiss", "case": 1, "control": 0}},
        (27, 9, 6),
    ),
}


@pytest.mark.parametrize("file", COHORTS)
def test_a_config_alone_reads_it(public_data, file):
    settings, expected = COHORTS[file]
    cohort = read_cohort(Source(data=public_data / file, **{"id": "id"} | settings)).cohort
    assert (len(cohort), cohort.case.sum(), len(cohort.features.schema.markers)) == expected


def test_the_liver_peak_list_gives_its_published_means(public_data):
    folder = public_data / "seldi-liver"
    outcome = {"column": "CancerType", "case": "c", "control": "n"}
    cohort = read_cohort(Source(data=folder / "biomarker_wizard_long.csv", format="peak-list", outcome=outcome)).cohort
    expected = pd.read_csv(folder / "peaks.csv", dtype={"id": str}, index_col="id").sort_index()
    assert cohort.ids.tolist() == expected.index.tolist()
    assert cohort.case.tolist() == (expected.pop("label") == "cancer").tolist()
    assert cohort.features.schema.markers == tuple(sorted(expected.columns))
    np.testing.assert_allclose(cohort.features.matrix(expected.columns), expected, rtol=1e-12)


def test_the_blank_prostate_spectrum_is_not_averaged_in(public_data):
    path = public_data / "seldi-prostate" / "spectra_peaks.csv"
    outcome = CLASSES | {"control": ["benign", "control"]}
    reading = read_cohort(Source(data=path, id="id", subject="subject", markers="M*", outcome=outcome))
    table = pd.read_csv(path, index_col=["id", "subject"]).filter(regex="^M")
    blank = (table == 0).all(axis="columns")
    assert reading.tables["blank_samples"]["id"].tolist() == [table.index[blank][0][0]]
    np.testing.assert_allclose(reading.cohort.features.matrix(table.columns), table[~blank].groupby("subject").mean())


def test_thirteen_pathologists_decide_by_majority(public_data, tmp_path):
    calls = pd.read_csv(public_data / "ihc-raters" / "raters.csv", dtype={"id": str}, index_col="id").sort_index()
    rows = [[name, "PD-L1", reader, 60, call] for (name, reader), call in calls.stack().items()]
    text = csv_text([["id", "marker", "reader", "percent", "intensity"], *rows])
    reading = read(tmp_path, text, format="ihc-scores", markers=[], outcome=None)
    assert feature(reading, "PD-L1") == (4 * calls.median(axis="columns")).tolist()
