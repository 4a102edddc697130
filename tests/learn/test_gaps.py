import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, norm
from sklearn.impute import SimpleImputer

from panelsmith.learn.gaps import compare_gaps, fill_gaps
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.predictions import NO_CALL
from tests.cohorts import cohort_of, features_of
from tests.studies import DIAGNOSIS, fit_frozen, study_of

CASE = np.arange(120) % 2


def related(seed, markers=40):
    rng = np.random.default_rng(seed)
    return np.exp(rng.normal(size=(120, 4))[:, np.arange(markers) % 4] + rng.normal(size=(120, markers))), rng


def low(x, rule="auto"):
    return fill_gaps(features_of(x), CASE, rule, 0.5).store.filling.low


@given(st.integers(0, 999), st.sampled_from(["low", "median"]))
def test_filled_values_come_in_order_and_owe_nothing_to_other_patients(seed, rule):
    rng = np.random.default_rng(seed)
    x, keep = rng.choice([-1, 0, 0, 1, 2.5, np.nan], (30, 6)), np.arange(30) % 3 > 0
    filled = fill_gaps(features_of(x).take(keep), CASE[:20], rule, 0.5)
    values, gaps = filled.store.values, np.isnan(x[keep])
    assert np.array_equal(np.take_along_axis(values, filled.store.order, 1), np.sort(values))
    assert (np.sort(filled.store.order) == np.arange(20)).all()
    assert np.array_equal(filled.missing(filled.schema.names), gaps)
    if rule == "median":
        assert np.array_equal(values.T, SimpleImputer(strategy="median").fit_transform(x[keep]))
    else:
        assert (filled.store.filling.fill < np.nanmin(x[keep], axis=0)).all()


def test_auto_tells_undetected_values_from_lost_ones():
    for seed in range(20):
        x, rng = related(seed)
        assert low(np.where(x < np.quantile(x, 0.2, axis=0), np.nan, x)).all()
        assert not low(np.where(rng.random(x.shape) < 0.2, np.nan, x)).all()


def test_one_limit_of_detection_shows_in_unrelated_markers():
    x = np.random.default_rng(0).normal(np.linspace(0, 3, 40), size=(120, 40))
    assert low(np.where(x < 0, np.nan, x)).all()


def test_a_marker_that_only_cases_have_is_kept_and_gives_calls():
    x, rng = related(1)
    x[(CASE == 0) | (rng.random(120) < 0.1), 0] = x[rng.random(120) < 0.7, 1] = np.nan
    cohort, names = cohort_of(x, CASE), features_of(x).schema.names
    assert fill_gaps(cohort.features, CASE, "auto", 0.5).usable(names[:2], 0.5) == names[:1]
    assert fill_gaps(cohort.features, CASE, "median", 0.5).usable(names[:2], 0.5) == ()
    said = fit_frozen("compact-logistic", cohort, study_of(DIAGNOSIS, compact={"max_markers": 1})).predict(
        cohort.features
    )
    assert NO_CALL not in said.call
    assert np.mean(said.call == CASE) > 0.9


def test_a_lost_core_is_never_low():
    x, _ = related(1)
    x[CASE == 0, 0] = np.nan
    model = fit_frozen("forward-lda", cohort_of(x, CASE), study_of(DIAGNOSIS, format="ihc-scores", screen={"fdr": 1}))
    assert model.preprocessor.undetected == ()


@pytest.mark.parametrize("percentiles", [False, True])
@pytest.mark.parametrize("rule", ["low", "median"])
def test_a_new_patients_gap_gets_what_a_training_patients_got(rule, percentiles):
    x, rng = related(2, markers=4)
    x[rng.random(x.shape) < 0.2] = np.nan
    measured = features_of(x)
    filled = fill_gaps(measured, CASE, rule, 0.5)
    preprocessor = fit_preprocessor(filled.take(np.arange(120) < 50), measured.schema.names, percentiles=percentiles)
    assert preprocessor.transform(measured) == pytest.approx(preprocessor.transform(filled))


def test_gaps_are_compared_as_scipy_does():
    gaps = np.random.default_rng(0).random((6, 120)) < 0.2 + np.linspace(0, 0.5, 6)[:, None] * CASE
    expected = [chi2_contingency(np.histogram2d(row, CASE, 2)[0]).pvalue for row in gaps]
    assert 2 * norm.sf(compare_gaps(gaps, CASE).z) == pytest.approx(expected)
