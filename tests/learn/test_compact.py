from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import AalenJohansenFitter
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from statsmodels.api import PHReg

from panelsmith.cohort import COMPETING
from panelsmith.learn import panel_search
from panelsmith.learn.clinical import fit_clinical
from panelsmith.learn.compact import fit_compact
from panelsmith.learn.risk import Target
from panelsmith.predictions import NO_CALL
from tests.cohorts import cohort_of, diagnosis_cohort, prognosis_cohort


def target_of(cohort, covariates):
    target = Target(cohort, None if cohort.time is None else 1)
    usable = cohort.features.usable(covariates, 1)
    return replace(target, clinical=fit_clinical(cohort.features, target.outcome, usable)) if usable else target


def fit(cohort, max_markers=10, names=None):
    schema = cohort.features.schema
    names = schema.markers if names is None else names
    return fit_compact(target_of(cohort, schema.covariates), names, max_markers=max_markers, seed=1)


def matrix(cohort):
    return cohort.features.matrix(cohort.features.schema.names)


both = pytest.mark.parametrize("simulate", [diagnosis_cohort, prognosis_cohort])


@pytest.mark.parametrize("cohort", [diagnosis_cohort(1, markers=300), prognosis_cohort(1, patients=250, markers=300)])
def test_finds_the_planted_markers_among_many(cohort):
    assert set(fit(cohort, max_markers=3).model.names) == {"m000", "m001", "m002"}


@both
def test_other_patients_change_nothing(simulate):
    cohort = simulate(2, markers=150)
    x, keep = matrix(cohort), np.arange(100) % 4 > 0
    x[x > 2] = np.nan
    within = fit(cohort_of(x, cohort.status, cohort.time).take(keep)).model
    alone = fit(cohort_of(x[keep], cohort.status[keep], cohort.take(keep).time)).model
    assert within.names == alone.names
    assert np.array_equal(within.score(cohort.features), alone.score(cohort.features))


@both
def test_units_and_block_size_change_nothing(simulate, monkeypatch):
    cohort = simulate(3, markers=150)
    expected = fit(cohort).model.score(cohort.features)
    changed = cohort_of(matrix(cohort) * np.geomspace(1e-6, 1e9, 150), cohort.status, cohort.time)
    monkeypatch.setattr(panel_search, "BLOCK", 16)
    assert fit(changed).model.score(changed.features) == pytest.approx(expected)


@both
def test_smaller_panels_are_the_first_markers(simulate):
    cohort = simulate(4)
    compact = fit(cohort, max_markers=25)
    scores, size = compact.scores_by_size(cohort.features), len(compact.model.names)
    assert scores.shape == (25, 100)
    assert np.corrcoef(scores[-1], compact.model.score(cohort.features))[0, 1] == pytest.approx(1)
    assert np.array_equal(scores[size - 1], scores[-1])
    pair = fit(cohort, max_markers=2).model
    assert pair.names == compact.model.names[:2]
    assert np.corrcoef(scores[1], pair.score(cohort.features))[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(("cases", "controls"), [(60, 40), (146, 23)])
def test_probabilities_hold_in_new_patients(cases, controls):
    scores, outcomes = [], []
    for seed in range(150):
        model = fit(diagnosis_cohort(seed, cases, controls, markers=60)).model
        new = diagnosis_cohort(seed + 1000, cases, controls, markers=60)
        prediction = model.predict(new.features)
        assert np.array_equal(prediction.call, prediction.probability > new.case.mean())
        scores.append(np.log(prediction.probability / (1 - prediction.probability)))
        outcomes.append(new.case)
    score, case = np.concatenate(scores), np.concatenate(outcomes)
    assert roc_auc_score(case, score) > 0.83
    assert LogisticRegression(C=np.inf).fit(score[:, None], case).coef_[0, 0] == pytest.approx(1, abs=0.12)
    assert np.mean(1 / (1 + np.exp(-score))) == pytest.approx(case.mean(), abs=0.02)


def test_hazards_hold_in_new_patients():
    new = [prognosis_cohort(seed + 1000, patients=30, markers=20) for seed in range(100)]
    models = [fit(prognosis_cohort(seed, markers=20)).model for seed in range(100)]
    score = np.concatenate([model.score(cohort.features) for model, cohort in zip(models, new, strict=True)])
    time, event = np.concatenate([cohort.time for cohort in new]), np.concatenate([cohort.case for cohort in new])
    assert PHReg(time, score[:, None], event).fit().params[0] == pytest.approx(1, abs=0.15)


def test_on_noise_probabilities_stay_near_the_prevalence():
    new = diagnosis_cohort(999, markers=100, informative=0)
    models = [fit(diagnosis_cohort(seed, markers=100, informative=0)).model for seed in range(60)]
    assert np.mean([np.abs(model.predict(new.features).probability - 0.6) for model in models]) < 0.03


@pytest.mark.parametrize("clinical", [False, True])
def test_mean_risk_is_the_aalen_johansen_incidence(clinical):
    cohort = prognosis_cohort(5, patients=200)
    cohort = replace(cohort, status=np.where(np.arange(200) % 3 == 0, COMPETING, cohort.status))
    model = target_of(cohort, ("m000", "m001")).without_markers() if clinical else fit(cohort).model
    oracle = AalenJohansenFitter(calculate_variance=False).fit(cohort.time, cohort.status, event_of_interest=1)
    prediction = model.predict(cohort.features)
    assert prediction.probability.mean() == pytest.approx(oracle.predict(1), abs=1e-5)
    assert np.array_equal(prediction.call, prediction.probability > oracle.predict(1))


def staged(seed=6):
    """Survival depends on one marker and on the middle one of three stages. Everyone is at one site."""
    rng = np.random.default_rng(seed)
    x, stage = rng.normal(size=(400, 200)), rng.integers(0, 3, 400)
    time = rng.exponential(np.exp(-0.5 * x[:, 7] - 1.5 * (stage == 1)))
    levels = {"site": ("a", "b"), "stage": ("I", "II", "III")}
    x = np.column_stack([x, np.zeros(400), stage])
    return cohort_of(x, np.ones(400), time, covariates=("site", "stage"), levels=levels)


def test_covariates_stay_outside_the_cap_and_keep_their_effect():
    cohort = staged()
    compact = fit(cohort, max_markers=1)
    model, x = compact.model, cohort.features.matrix(("m007", "stage"))
    assert (model.names, model.panel) == (("m007", "site", "stage"), ("m007",))
    oracle = PHReg(cohort.time, np.column_stack([x[:, 0], x[:, 1] == 1, x[:, 1] == 2]), cohort.case).fit().params
    site, stage = (covariate.points for covariate in model.covariates)
    assert stage[1:] - stage[0] == pytest.approx(oracle[1:], abs=0.1)
    assert site == [0]
    assert np.ptp(compact.scores_by_size(cohort.features)[-1] - model.score(cohort.features)) < 1e-9


def test_refit_keeps_the_panel_and_learns_from_the_new_patients():
    cohort = diagnosis_cohort(7)
    compact, new = fit(cohort), diagnosis_cohort(8, cases=30, controls=70, shift=-1)
    model = compact.refit(new)
    prediction = model.predict(new.features)
    assert model.names == compact.model.names
    assert roc_auc_score(new.case, prediction.score) > 0.8
    assert prediction.probability.mean() == pytest.approx(0.3, abs=1e-5)


@pytest.mark.parametrize("cases", [3, 5, 7])
@pytest.mark.parametrize("names", [(), ("m000", "m001")])
def test_without_a_usable_marker_the_model_is_empty(cases, names):
    cohort = cohort_of(np.ones((10, 2)), np.arange(10) < cases)
    compact = fit(cohort, names=names)
    for model in compact.model, compact.refit(cohort):
        prediction = model.predict(cohort.features)
        assert model.names == ()
        assert prediction.probability == pytest.approx(cases / 10)
        assert set(prediction.score > model.threshold) == {cases > 5}
        assert set(prediction.call) == {NO_CALL}
    assert np.array_equal(compact.scores_by_size(cohort.features), np.zeros((10, 10)))


def test_a_separating_marker_is_trusted_and_its_copy_left_out():
    case = np.arange(60) < 30
    marker = 10 * case + np.random.default_rng(9).random(60)
    cohort = cohort_of(np.column_stack([np.ones(60), marker, 2 * marker]), case)
    model = fit(cohort).model
    assert model.names == ("m001",)
    assert np.abs(model.predict(cohort.features).probability - case).mean() < 0.1


@given(st.integers(0, 10_000), st.integers(0, 4), st.integers(1, 12), st.booleans())
def test_tiny_tied_and_gappy_cohorts_give_finite_models(seed, events, others, survival):
    rng = np.random.default_rng(seed)
    size = events + others
    x = rng.choice([0, 0, 1, 2.5, np.nan], (size, 4))
    time = rng.integers(0, 3, size).astype(float) if survival else None
    cohort = cohort_of(x, np.arange(size) < events, time, covariates=("z",), levels={"z": ("a", "b", "c")})
    models = [fit(cohort, max_markers=2).model]
    assert len(models[0].panel) <= 2
    if survival or events:
        models += [target_of(cohort, names).without_markers() for names in [(), ("m000", "z")]]
    for model in models:
        probability = model.predict(cohort.features).probability
        assert np.all((probability > 0) & (probability <= 1))
