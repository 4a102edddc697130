"""Markers on top of covariates: the clinical model, the panel, and the tests of added value."""

from dataclasses import replace

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from pydantic import TypeAdapter
from scipy.stats import norm
from statsmodels.api import OLS, Logit, PHReg, add_constant

from panelsmith.learn.model import Predictor
from panelsmith.methods.registry import fit_models
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.predictions import NO_CALL
from panelsmith.regression.added_value import added_z
from panelsmith.regression.adjusted import Adjusters, Imputed
from panelsmith.resampling.added_value import added_permutations
from panelsmith.resampling.permutation import permutation_p
from panelsmith.resampling.training import Training
from tests.cohorts import cohort_of
from tests.studies import DIAGNOSIS, PROGNOSIS, fit_frozen, method, study_of

STUDIES = {"compact-logistic": study_of(DIAGNOSIS, covariates=["age"]), "compact": study_of(PROGNOSIS)}
both = pytest.mark.parametrize("name", STUDIES)


def cohort_with(name, risk, markers, covariates, rng, levels=None):
    x, schema = np.column_stack([markers, *covariates.values()]), {"covariates": tuple(covariates), "levels": levels}
    if name == "compact-logistic":
        return cohort_of(x, rng.logistic(size=len(x)) < risk, **schema)
    event, censoring = rng.exponential(2 * np.exp(-risk)), rng.uniform(0, 5, len(x))
    return cohort_of(x, event <= censoring, np.minimum(event, censoring), **schema)


def following(name, seed, patients=200, missing=0.0, effect=0.0):
    """Three of eight markers follow a skewed existing test. With an `effect`, the last adds to it."""
    rng = np.random.default_rng(seed)
    cause, markers = rng.normal(size=patients), rng.normal(size=(patients, 8))
    markers[:, :3] += 2 * cause[:, None]
    test = np.where(rng.random(patients) < missing, np.nan, np.exp(1.5 * cause))
    return cohort_with(name, 1.5 * cause + effect * markers[:, -1], markers, {"CA125": test}, rng)


def discrimination(model, cohort):
    score = model.score(cohort.features)
    return auc(score, cohort.case) if cohort.time is None else c_index(score, cohort.time, cohort.case)


def fitted(name, cohort):
    return [fit_frozen(each, cohort, STUDIES[name]) for each in (name, "clinical")]


@both
def test_the_clinical_model_is_close_to_the_plain_fit_where_that_is_right(name):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=1500), rng.integers(2, size=1500)])
    cohort = cohort_with(name, x @ [1, 0.8], x[:, :1], {"age": x[:, 0], "sex": x[:, 1]}, rng, {"sex": ("F", "M")})
    if cohort.time is None:
        oracle = Logit(cohort.case, add_constant(x)).fit(disp=0).params[1:]
    else:
        oracle = PHReg(cohort.time, x, cohort.case).fit().params
    # Two more free terms would stray by about √(2 / information), which is 0.08.
    assert np.std(fitted(name, cohort)[1].score(cohort.features) - x @ oracle) < 0.08


@both
@pytest.mark.parametrize("shape", ["skewed", "U-shaped", "among noise", "missing at high risk"])
def test_the_clinical_model_is_nearly_as_good_as_the_truth(name, shape):
    def draw(patients, rng):
        cause, noise = rng.normal(size=patients), {f"c{j}": rng.integers(5, size=patients) for j in range(10)}
        risk, covariates = {
            "skewed": (cause, {"z": np.exp(2 * cause)}),
            "U-shaped": (cause**2 - 1, {"z": cause}),
            "among noise": (cause, noise | {"z": cause}),
            "missing at high risk": (cause, {"z": np.where(cause > 1, np.nan, cause)}),
        }[shape]
        return cohort_with(name, risk, risk, covariates, rng, {c: tuple("abcde") for c in covariates if c != "z"})

    rng = np.random.default_rng(1)
    new, clinical = draw(5000, rng), [fit_frozen("clinical", draw(300, rng), STUDIES[name]) for _ in range(5)]
    truth = fit_frozen("markers", new, STUDIES[name])
    assert np.mean([discrimination(model, new) for model in clinical]) > discrimination(truth, new) - 0.015


def test_noise_markers_leave_each_stage_its_risk():
    rng = np.random.default_rng(2)
    stage, levels = rng.choice(4, 800, p=[0.3, 0.4, 0.2, 0.1]), {"stage": ("I", "II", "III", "IV")}
    risk = np.array([-1.5, -1.2, 0, 1.5])[stage]
    cohort = cohort_with("compact", risk, rng.normal(size=(800, 100)), {"stage": stage}, rng, levels)
    predicted = fitted("compact", cohort)[0].predict(cohort.features).probability
    for among in stage == np.arange(4)[:, None]:
        low, high = KaplanMeierFitter().fit(cohort.time[among], cohort.case[among]).confidence_interval_[:1.0].iloc[-1]
        assert low < 1 - predicted[among].mean() < high


@both
def test_markers_are_chosen_for_what_they_add(name):
    study = STUDIES[name].model_copy(update={"freeze": (name,)})
    models, new = fit_models(Training(following(name, 3, effect=1), study)), following(name, 4, 3000, effect=1)
    assert list(models) == [name, "clinical", "markers"]
    assert models[name].panel[0] == "m007"
    assert models[name].names == (*models[name].panel, "CA125")
    assert "CA125" not in models["markers"].names
    assert discrimination(models[name], new) > discrimination(models["clinical"], new) + 0.04


@both
def test_markers_that_follow_a_covariate_neither_gain_nor_lose(name):
    new = following(name, 99, 3000)
    figures = np.array([[discrimination(m, new) for m in fitted(name, following(name, seed))] for seed in range(10)])
    assert np.mean(figures[:, 0] - figures[:, 1]) == pytest.approx(0, abs=0.004)


@both
def test_a_stored_model_scores_one_patient_who_lacks_the_covariate(name):
    model, adapter = fitted(name, following(name, 5, effect=1))[0], TypeAdapter(Predictor)
    stored, new = adapter.validate_json(adapter.dump_json(model)), following(name, 6, missing=1.0)
    said = stored.predict(new.features.take(np.arange(200) == 7))
    assert said.score == model.score(new.features)[7]
    assert said.n_imputed == 1
    assert said.call != NO_CALL


def test_only_missing_markers_withhold_a_call():
    rng = np.random.default_rng(7)
    x = rng.normal(size=(100, 4))
    model = fitted("compact", cohort_with("compact", x[:, 0], x[:, :1], dict(zip("abc", x.T[1:], strict=True)), rng))[0]
    new = cohort_of(np.array([[1, np.nan, np.nan, np.nan], [np.nan, 1, 1, 1]]), [0, 0], covariates=tuple("abc"))
    assert model.predict(new.features).call.tolist() == [1, NO_CALL]


def adjusters_of(cohort, max_missing=0.9):
    return replace(Adjusters.of(cohort, cohort, max_missing, {}, 0), most=10)


def z_of(cohort, score, clinical, covariates, max_missing=0.9):
    adjusters = adjusters_of(cohort, max_missing)
    scores = (np.tile(each, (adjusters.count, 1)) for each in (score, clinical))
    return added_z(adjusters, Imputed(adjusters.impute(score[:, None]), *scores), covariates)


@both
@pytest.mark.parametrize("missing", [0, 0.4])
def test_the_held_out_test_keeps_its_level_and_has_power(name, missing):
    def rejections(effect, count):
        models = fitted(name, following(name, 0, missing=missing, effect=effect))
        cohorts = (adjusters_of(following(name, seed + 1, missing=missing, effect=effect)) for seed in range(count))
        z = [list(added_z(each, each.imputed(*models), ("CA125",)).values()) for each in cohorts]
        assert np.shape(z) == (count, 2 if missing else 1)
        return np.mean(np.array(z) >= norm.isf(0.05), axis=0)

    assert rejections(0, 300) == pytest.approx(0.0525, abs=0.0325)
    assert rejections(1, 20).min() >= 0.9


@both
def test_imputation_finds_more_than_the_complete_cases(name):
    cohorts = [following(name, seed, missing=0.4, effect=0.5) for seed in range(20)]
    z = [z_of(each, each.features.matrix(["m007"])[:, 0], np.zeros(len(each)), ("CA125",)) for each in cohorts]
    assert np.mean([each["added_p"] - each["added_p_complete_cases"] for each in z]) > 0.2


def test_a_covariate_too_rare_to_impute_is_still_adjusted_for():
    cohort = following("compact", 3, 600, missing=0.7)
    follower = cohort.features.matrix(["m000"])[:, 0]
    complete = z_of(cohort, follower, 0 * follower, ("CA125",))["added_p_complete_cases"]
    assert z_of(cohort, follower, 0 * follower, ("CA125",), max_missing=0.5) == {"added_p": complete}


def test_the_held_out_test_is_the_robust_test_of_a_linear_model():
    rng = np.random.default_rng(8)
    sex, score = rng.integers(2, size=3000), rng.normal(size=3000)
    cohort = cohort_with("compact-logistic", sex + 0.05 * score, score, {"sex": sex}, rng, {"sex": ("F", "M")})
    oracle = OLS(cohort.case, add_constant(np.column_stack([score + sex, sex]))).fit(cov_type="HC2").tvalues[1]
    assert z_of(cohort, score + sex, 2.0 * sex, ("sex",))["added_p"] == pytest.approx(oracle, abs=0.01)


def test_copies_of_a_patient_are_no_more_evidence():
    cohort = following("compact-logistic", 9, 400, effect=0.3)
    x, copies = cohort.features.matrix(["m007", "CA125"]), np.repeat(np.arange(400), 5)
    copied = replace(cohort_of(x[copies], cohort.status[copies], covariates=("CA125",)), groups=copies)
    once, often = z_of(cohort, *x.T, ("CA125",)), z_of(copied, *x[copies].T, ("CA125",))
    assert often == pytest.approx(once, abs=0.15)


def test_too_few_complete_cases_give_no_test():
    cohort = following("compact", 10, 12, missing=0.4)
    assert np.isnan(z_of(cohort, *cohort.features.matrix(["m000", "m001"]).T, ("CA125",))["added_p_complete_cases"])


@both
@pytest.mark.parametrize("missing", [0, 0.3])
def test_the_nested_test_finds_what_is_added_and_not_what_follows(name, missing):
    study = STUDIES[name]

    def p(seed, effect):
        cohort, fits = following(name, seed, 150, missing, effect), (method(m, study).fit for m in (name, "clinical"))
        return permutation_p(
            [each.z["added_p"] for each in added_permutations(adjusters_of(cohort), study, *fits, range(5))]
        )

    assert p(0, 1.5) == 0.2
    assert np.mean([p(seed, 0) for seed in range(5)]) > 0.35
