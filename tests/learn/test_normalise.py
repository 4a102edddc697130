import numpy as np
import pytest
from pydantic import TypeAdapter

from panelsmith.learn.model import Model
from panelsmith.learn.normalise import fit_normaliser, normalised
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import Holdout
from panelsmith.resampling.training import Training
from tests.cohorts import cohort_of
from tests.studies import DIAGNOSIS, method, study_of

KINDS = ["total", "median", "quotient"]
CASE = np.arange(80) % 2


def amounts(seed):
    return np.exp(np.random.default_rng(seed).normal(np.linspace(3, 6, 30), 0.4, (80, 30)))


def result(x, kind):
    cohort = cohort_of(x, CASE)
    return normalised(cohort, fit_normaliser(cohort.features, kind)).features.matrix(cohort.features.schema.names)


def test_each_kind_is_its_definition():
    x = amounts(0)
    levels = x.sum(axis=1), np.median(x, axis=1), np.median(x / np.median(x, axis=0), axis=1)
    for kind, level in zip(KINDS, levels, strict=True):
        assert result(x, kind) == pytest.approx(x / level[:, None])
    logs = np.log(x) - 4.5
    assert result(logs, "median") == pytest.approx(logs - np.median(logs, axis=1, keepdims=True))


@pytest.mark.parametrize("kind", KINDS)
def test_dilution_alone_is_no_signal_once_it_is_taken_out(kind):
    def nested(study, seed):
        cohort, fits = cohort_of(amounts(seed) * (1 + CASE[:, None]), CASE), {"": method("compact-logistic", study).fit}
        splits = each_split(cohort, Holdout(0.8, 8, 1).draw(cohort, None), study)
        return mean_discrimination(cohort, hold_out(cohort, splits, fits)[""])

    assert nested(study_of(DIAGNOSIS), 0) > 0.95
    assert np.mean([nested(study_of(DIAGNOSIS, normalise=kind), seed) for seed in range(10)]) == pytest.approx(
        0.5, abs=0.08
    )


@pytest.mark.parametrize("kind", KINDS)
def test_other_patients_change_nothing_that_is_fitted(kind):
    x, keep, study, fitted = amounts(1), np.arange(80) < 60, study_of(DIAGNOSIS, normalise=kind), []
    x[x < 20] = np.nan
    for other in (x, np.where(keep[:, None], x, -x[::-1])):
        training = Training(cohort_of(other, CASE).take(keep), study)
        fitted.append(
            (training.normaliser, TypeAdapter(Model).dump_json(method("compact-logistic", study).fit(training)))
        )
    assert fitted[0] == fitted[1]
