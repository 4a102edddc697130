import numpy as np
import pandas as pd
import pytest

from panelsmith.names import WIDE_COHORT
from panelsmith.pipeline.checks import check_study
from panelsmith.pipeline.decimals import as_decimals
from panelsmith.pipeline.ingested import write_ingested
from panelsmith.pipeline.workfiles import load_cohort, save_cohort
from tests.cohorts import cohort_of
from tests.studies import DIAGNOSIS, diagnosis_table, study_of


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4, 1e9, 1e300])
@pytest.mark.parametrize("places", [0, 2, 4, 8, None])
def test_every_bit_of_a_cohort_comes_back(tmp_path, scale, places):
    x = scale * np.random.default_rng(0).normal(size=(30, 40))
    x = x if places is None else np.array([[round(value, places) for value in row] for row in x.tolist()])
    x[0, :3] = np.nan, -0.0, 0.0
    cohort = cohort_of(x, np.arange(30) % 2)
    save_cohort(tmp_path / "cohort.npz", cohort)
    features = load_cohort(tmp_path / "cohort.npz").features
    assert features.matrix(features.schema.names).tobytes() == x.tobytes()


def test_short_decimals_are_packed_and_others_are_not():
    assert as_decimals(np.array([[1.25, -3.0]])).places == 2
    assert [as_decimals(np.array([[value]])) for value in (1 / 3, 2.0**31, np.inf)] == [None] * 3


def test_a_cohort_too_wide_for_a_spreadsheet_has_its_markers_in_a_compressed_table(tmp_path, monkeypatch):
    study = study_of(DIAGNOSIS, tmp_path, covariates=["age"])
    diagnosis_table(1).assign(age=range(80)).to_csv(study.data, index=False)
    reading = check_study(study).reading
    write_ingested(tmp_path, reading, study)
    whole = pd.read_csv(tmp_path / "table.tsv", sep="\t")
    assert not (tmp_path / "public").exists()

    monkeypatch.setattr("panelsmith.pipeline.ingested.MOST_COLUMNS", whole.shape[1] - 1)
    write_ingested(tmp_path, reading, study)
    assert pd.read_csv(tmp_path / "public" / WIDE_COHORT, sep="\t").equals(whole)
    assert pd.read_csv(tmp_path / "table.tsv", sep="\t").equals(whole[["id", "cohort", "label", "age"]])
