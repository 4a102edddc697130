from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from panelsmith.learn import full
from panelsmith.learn.compact import inner_folds
from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import fit_ridge
from panelsmith.learn.risk import Target
from panelsmith.learn.scoring import NORMAL_KNOTS, normal_scores
from panelsmith.methods.registry import methods_of
from panelsmith.resampling.loop import each_split, hold_out
from tests.cohorts import cohort_of, diagnosis_cohort, prognosis_cohort
from tests.studies import DIAGNOSIS, PROGNOSIS, fit_frozen, method, study_of

STUDY, FOLLOW_UP = study_of(DIAGNOSIS), study_of(PROGNOSIS)


def test_normal_scores_follow_the_distribution_and_ties_share_one():
    x = np.exp(norm.ppf((np.arange(2000) + 0.5) / 2000))
    values = np.array([x, np.where(x < 1.5, 0, x), np.ones(2000)])
    knots = full._knots(values)
    smooth, heaped, constant = normal_scores(values, knots)
    assert smooth == pytest.approx(np.interp(x, knots[0], NORMAL_KNOTS))
    assert smooth == pytest.approx(np.log(x).clip(-2.25, 2.25), abs=0.08)
    assert heaped == pytest.approx(np.interp(values[1], knots[1, 3:], [-1.125, *NORMAL_KNOTS[4:]]))
    assert not constant.any()


@pytest.mark.parametrize("markers", [15, 200])
def test_the_ridge_is_scikit_learns_at_the_penalty_that_the_evidence_favours(markers):
    cohort = diagnosis_cohort(0, markers=markers, informative=10, shift=0.6)
    x, y, folds = cohort.features.matrix(cohort.features.schema.names), cohort.case - 0.6, inner_folds(cohort, 1)
    x -= x.mean(axis=0)
    coefficients, held_out = full._ridge(x.T, y, folds, Target(cohort, None))
    penalty = np.median(x.T @ (y - x @ coefficients) / coefficients)
    assert coefficients == pytest.approx(Ridge(penalty).fit(x, y).coef_)
    for fold in folds:
        assert held_out[~fold] == pytest.approx(x[~fold] @ Ridge(penalty).fit(x[fold], y[fold]).coef_)
    kernel = kernels.ConstantKernel(0.01) * kernels.DotProduct(1e-9, "fixed") + kernels.WhiteKernel(0.1)
    best = GaussianProcessRegressor(kernel).fit(x, y).kernel_
    assert np.log(penalty) == pytest.approx(np.log(best.k2.noise_level / best.k1.k1.constant_value), abs=0.7)


@pytest.mark.parametrize(("informative", "lead"), [(1, -0.01), (100, 0.05)])
def test_it_keeps_up_with_the_panel_on_one_strong_marker_and_beats_it_on_many_weak(informative, lead):
    def draw(seed, size):
        return diagnosis_cohort(seed, size, size, 300, informative, 2 / informative**0.5)

    new, names = draw(99, 500), ("full", "compact-logistic")
    models = ([fit_frozen(name, draw(seed, 80), STUDY) for seed in range(5)] for name in names)
    own, panel = (np.mean([roc_auc_score(new.case, m.score(new.features)) for m in each]) for each in models)
    assert own > panel + lead


@pytest.mark.parametrize(
    ("draw", "study"),
    [
        (lambda seed: diagnosis_cohort(seed, markers=150, informative=30, shift=0.4), STUDY),
        (lambda seed: prognosis_cohort(seed, 150, markers=40, informative=20, effect=0.2), FOLLOW_UP),
    ],
)
def test_its_probabilities_hold_in_new_patients(draw, study):
    new = [draw(seed + 1000) for seed in range(60)]
    score = np.hstack([fit_frozen("full", draw(seed), study).score(c.features) for seed, c in enumerate(new)])
    time = None if new[0].time is None else np.hstack([c.time for c in new])
    assert 0.85 < fit_ridge(score[:, None], Outcome(np.hstack([c.case for c in new]), time), 1e-6).coefficients[0] < 1.2


def test_repeated_rows_of_noise_give_no_more_confidence_than_single_ones():
    def spread(seed, times):
        cohort, copies = diagnosis_cohort(seed, 20, 20, 100, informative=0), np.repeat(np.arange(40), times)
        x = cohort.features.matrix(cohort.features.schema.names)[copies]
        model = fit_frozen("full", replace(cohort_of(x, cohort.status[copies]), groups=copies), STUDY)
        return model.score(diagnosis_cohort(99, markers=100, informative=0).features).std()

    once, often = (np.mean([spread(seed, times) for seed in range(30)]) for times in (1, 5))
    assert often < 1.25 * once


def test_it_is_shuffled_only_as_the_headline_and_lists_no_panels():
    assert methods_of(STUDY)["full"].shuffles is None
    assert method("full", STUDY).shuffles == "permutations"
    cohort = diagnosis_cohort(1)
    splits = each_split(cohort, inner_folds(cohort, 0), STUDY)
    assert hold_out(cohort, splits, {"full": method("full", STUDY).fit})["full"].panels == ()


@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 12), st.booleans())
def test_tiny_tied_and_gappy_cohorts_give_finite_models(seed, events, others, survival):
    rng, size = np.random.default_rng(seed), events + others
    x, time = rng.choice([0, 0, 1, 2, np.nan], (size, 4)), rng.integers(0, 3, size).astype(float) if survival else None
    cohort = cohort_of(x, np.arange(size) < events, time, covariates=("z",), levels={"z": ("a", "b", "c")})
    probability = fit_frozen("full", cohort, FOLLOW_UP if survival else STUDY).predict(cohort.features).probability
    assert np.all((probability >= 0) & (probability <= 1))
