import numpy as np
import pytest
from pydantic import TypeAdapter
from sklearn.svm import SVC

from panelsmith.cohort import COMPETING, NEGATIVE, POSITIVE, UNKNOWN
from panelsmith.learn.model import Predictor
from panelsmith.methods.registry import fit_models
from panelsmith.methods.svm import search_svm
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import validations
from panelsmith.resampling.training import Training
from tests.cohorts import cohort_of, prognosis_cohort
from tests.studies import PROGNOSIS, fit_frozen, method, study_of

STUDY = study_of(PROGNOSIS, nested={"repeats": 1})


def test_labels_at_the_horizon():
    cohort = cohort_of(np.zeros((7, 1)), [1, 1, 1, 0, 0, 0, COMPETING], np.array([1, 2, 3, 1, 2, 3, 1.0]))
    assert cohort.labels(2).tolist() == [POSITIVE, POSITIVE, NEGATIVE, UNKNOWN, NEGATIVE, NEGATIVE, NEGATIVE]


def test_the_final_svm_is_libsvms_on_all_labelled_patients_after_a_subsampled_search():
    cohort = prognosis_cohort(1, 150, markers=4)
    search, model = search_svm("svm1", Training(cohort, study_of(PROGNOSIS, elimination={"max_patients": 60})))
    labelled = cohort.take(cohort.labels(1) != UNKNOWN)
    assert (search.searched, search.labelled) == (60, len(labelled))
    x = labelled.features.matrix(model.names)
    x = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    oracle = SVC(C=search.c, gamma=search.gamma, tol=1e-6).fit(x, labelled.labels(1))
    assert model.score(labelled.features) == pytest.approx(oracle.decision_function(x), abs=5e-3)


@pytest.mark.parametrize(("mode", "combine"), [("either", np.maximum), ("both", np.minimum)])
def test_svm3_joins_the_other_two(mode, combine):
    study = study_of(PROGNOSIS, svm3=mode, freeze=["svm1", "svm2", "svm3"], covariates=[])
    models = fit_models(Training(prognosis_cohort(3, effect=0.3), study))
    one, two, three = (model.predict(prognosis_cohort(4).features) for model in models.values())
    assert not np.array_equal(one.call, two.call)
    assert np.array_equal(three.call, combine(one.call, two.call))
    assert np.array_equal(three.score, combine(one.score, two.score))


@pytest.mark.parametrize("name", ["compact", "svm3", "clinical", "full"])
def test_other_patients_values_and_outcomes_change_nothing_that_is_fitted(name):
    rng, cohort = np.random.default_rng(0), prognosis_cohort(1, markers=6)
    x, status, time = cohort.features.matrix(cohort.features.schema.names), cohort.status.copy(), cohort.time.copy()
    x[:, -1] = rng.integers(3, size=len(x))
    x[rng.random(x.shape) < 0.05] = np.nan
    training, schema = rng.random(len(x)) < 0.7, {"covariates": ["stage"], "levels": {"stage": ("I", "II", "III")}}
    before = fit_frozen(name, cohort_of(x, status, time, **schema).take(training), STUDY)
    x[~training], status[~training], time[~training] = 2, 1, 0.1
    after = fit_frozen(name, cohort_of(x, status, time, **schema).take(training), STUDY)
    assert TypeAdapter(Predictor).dump_json(before) == TypeAdapter(Predictor).dump_json(after)


@pytest.mark.parametrize("name", ["compact", "svm1", "full"])
def test_on_noise_the_nested_c_index_is_a_half(name):
    cohorts = [prognosis_cohort(seed, 60, markers=6, informative=0) for seed in range(40)]
    [scheme], fits = validations(STUDY), {name: method(name, STUDY).fit}
    held_out = [hold_out(c, each_split(c, scheme.draw(c, 1), STUDY), fits)[name] for c in cohorts]
    assert np.mean(list(map(mean_discrimination, cohorts, held_out))) == pytest.approx(0.5, abs=0.035)
