import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_curve

from panelsmith.config.methods import BUILT_IN_CLASSIFIERS
from panelsmith.learn.model import Model
from panelsmith.predictions import NO_CALL
from tests.cohorts import cohort_of, diagnosis_cohort
from tests.studies import DIAGNOSIS, fit_frozen, method, study_of

MODELS = ["compact-logistic", "stepwise-logistic", *(f"forward-{name}" for name in BUILT_IN_CLASSIFIERS)]
STUDY = study_of(DIAGNOSIS)


@pytest.mark.parametrize("name", MODELS)
def test_other_patients_values_and_labels_change_nothing_that_is_fitted(name):
    rng, cohort = np.random.default_rng(0), diagnosis_cohort(1)
    x, status = cohort.features.matrix(cohort.features.schema.names), cohort.status.copy()
    x[rng.random(x.shape) < 0.05] = np.nan
    training = rng.random(len(x)) < 0.7
    study = study_of(DIAGNOSIS, target_specificity=0.9)
    before = fit_frozen(name, cohort_of(x, status).take(training), study)
    x[~training], status[~training] = 100 * rng.normal(size=x[~training].shape), 1 - status[~training]
    after = fit_frozen(name, cohort_of(x, status).take(training), study)
    assert before.names
    assert TypeAdapter(Model).dump_json(before) == TypeAdapter(Model).dump_json(after)


@pytest.mark.parametrize("name", MODELS)
def test_calls_are_at_equal_priors_and_probabilities_at_the_prevalence(name):
    model = fit_frozen(name, diagnosis_cohort(1, 600, 100, markers=5), STUDY)
    fresh = diagnosis_cohort(2, 3000, 500, markers=5)
    prediction = model.predict(fresh.features)
    assert prediction.probability.mean() == pytest.approx(6 / 7, abs=0.03)
    if name == "compact-logistic":
        assert np.array_equal(prediction.call, prediction.probability > 6 / 7)
    # Equal priors ask for the point of the ROC curve with the highest balanced accuracy.
    fpr, tpr, _ = roc_curve(fresh.case, prediction.score)
    assert balanced_accuracy_score(fresh.case, prediction.call) > (1 + max(tpr - fpr)) / 2 - 0.02


@pytest.mark.parametrize("name", ["compact-logistic", "forward-lda"])
def test_a_target_specificity_holds_on_new_patients(name):
    study, controls = study_of(DIAGNOSIS, target_specificity=0.9), diagnosis_cohort(99, 0, 1000).features
    models = [fit_frozen(name, diagnosis_cohort(seed), study) for seed in range(25)]
    assert np.mean([model.predict(controls).call == 0 for model in models]) == pytest.approx(0.91, abs=0.03)


def test_probabilities_are_not_made_overconfident_by_selection():
    fresh, slopes = diagnosis_cohort(99, 600, 400, markers=100, informative=30, shift=0.6), []
    for seed in range(15):
        model = fit_frozen("forward-lda", diagnosis_cohort(seed, markers=100, informative=30, shift=0.6), STUDY)
        log_odds = logit(model.predict(fresh.features).probability)
        slopes.append(LogisticRegression(C=1e6).fit(log_odds[:, None], fresh.case).coef_[0, 0])
    assert 0.8 < np.median(slopes) < 1.5


def test_an_empty_panel_makes_no_call():
    cohort = diagnosis_cohort(1, informative=0)
    model = fit_frozen("forward-lda", cohort, study_of(DIAGNOSIS, screen={"fdr": 1e-6}))
    assert set(model.predict(cohort.features).call) == {NO_CALL}


def test_a_patient_who_lacks_over_half_of_the_panel_gets_no_call():
    cohort = diagnosis_cohort(1, markers=4, informative=4, shift=0.9)
    model = fit_frozen("compact-logistic", cohort, STUDY)
    x = np.where(np.tri(5, 4, -1), np.nan, 1.0)
    prediction = model.predict(cohort_of(x, np.zeros(5)).features)
    assert prediction.n_imputed.tolist() == [0, 1, 2, 3, 4]
    assert (prediction.call == NO_CALL).tolist() == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("name", "target", "call"),
    [("forward-lda", None, "equal prior"), ("forward-svm", None, "nearest (0, 1)"), ("forward-svm", 0.9, "of 0.9")],
)
def test_the_methods_text_says_where_each_model_calls(name, target, call):
    study = study_of(DIAGNOSIS, target_specificity=target)
    assert call in list(method(name, study).sentences(study))[-1]
