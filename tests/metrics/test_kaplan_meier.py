import numpy as np
import pytest
from lifelines.statistics import multivariate_logrank_test
from statsmodels.duration.survfunc import SurvfuncRight

from panelsmith.metrics.association import logrank
from panelsmith.metrics.incidence import incidence_at
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.kaplan_meier import aalen_johansen, curve_table, group_curves, kaplan_meier
from panelsmith.metrics.variables import batch_codes
from tests.cohorts import cohort_of
from tests.follow_up import liver_cohort, tied_cohort


def random_follow_up(seed, n=60):
    rng = np.random.default_rng(seed)
    return rng.integers(1, 15, n).astype(float), rng.integers(0, 2, n), rng.integers(0, 3, n)


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_and_its_band_agree_with_statsmodels(seed):
    time, status, _ = random_follow_up(seed)
    curve, oracle = kaplan_meier(time, status), SurvfuncRight(time, status)
    drops, inside = curve.events > 0, oracle.surv_prob > 0
    assert curve.time[drops] == pytest.approx(oracle.surv_times)
    assert curve.survival[drops] == pytest.approx(oracle.surv_prob)
    survival, error = oracle.surv_prob[inside], oracle.surv_prob_se[inside]
    assert curve.low[drops][inside] == pytest.approx(survival ** np.exp(-Z * error / (survival * np.log(survival))))
    assert (curve.at_risk[drops].tolist(), curve.events[drops].tolist()) == (list(oracle.n_risk), list(oracle.n_events))
    assert curve.time_to(0.5) == oracle.quantile(0.5)


@pytest.mark.parametrize("seed", range(20))
def test_without_competing_events_both_estimators_give_one_curve(seed):
    time, status, _ = random_follow_up(seed, n=1 + seed**2 // 4)
    for field, values in vars(kaplan_meier(time - 1, status)).items():
        assert values == pytest.approx(getattr(aalen_johansen(time - 1, status), field)), field


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("breslow", [False, True])
def test_logrank_agrees_with_lifelines(seed, breslow):
    time, status, group = random_follow_up(seed)
    oracle = multivariate_logrank_test(time, group, status, weightings="wilcoxon" if breslow else None)
    test = logrank(cohort_of(np.zeros((60, 1)), status, time), group, breslow=breslow)
    assert test == pytest.approx((oracle.test_statistic, 2, oracle.p_value))


def test_liver_reference_values(public_data):
    cohort, x = liver_cohort(public_data, ["Vascularinvasion"])
    curves = group_curves(cohort, x[:, 0] == 1)
    assert [curves[group].at(60).value for group in ("low", "high")] == pytest.approx([0.539, 0.381], abs=5e-4)
    assert logrank(cohort, x[:, 0] == 1).chi2 == pytest.approx(11.569911)
    assert logrank(cohort, x[:, 0] == 1, breslow=True).chi2 == pytest.approx(17.647244)


def test_stratified_logrank_agrees_with_r():
    cohort = tied_cohort(batches=True)
    group = cohort.features.matrix(["m001"])[:, 0].astype(int)
    assert logrank(cohort, group, strata=batch_codes(cohort)).chi2 == pytest.approx(1.186596425)


@pytest.mark.parametrize(
    ("time", "incidence", "error"),
    [(2, 0.1111111111, 0.05237828009), (5, 0.2877492877, 0.07703524199), (14, 0.7685899471, 0.08639340829)],
)
def test_aalen_johansen_agrees_with_r(time, incidence, error):
    cohort = tied_cohort(batches=False)
    survival, low, _ = kaplan_meier(cohort.time, cohort.status).at(time)
    assert 1 - survival == pytest.approx(incidence) == incidence_at(cohort, time)
    assert -np.log(np.log(low) / np.log(survival)) / Z * survival * np.log(survival) == pytest.approx(error)


def test_nothing_is_claimed_past_the_last_censoring():
    time = np.array([1.0, 2.0])
    assert np.isnan(kaplan_meier(time, np.array([1, 0])).at(3)).all()
    assert kaplan_meier(time, np.array([0, 1])).at(3) == pytest.approx((0, np.nan, np.nan), nan_ok=True)
    assert kaplan_meier(time, np.array([0, 0])).at(2) == pytest.approx((1, np.nan, np.nan), nan_ok=True)


def test_an_event_at_time_zero_follows_the_first_row():
    curve = kaplan_meier(np.array([0.0, 1.0]), np.array([1, 0]))
    assert (curve.time.tolist(), curve.survival.tolist(), curve.at(0).value) == ([0, 0, 1], [1, 0.5, 0.5], 0.5)


def test_an_empty_group_has_no_rows_and_no_test():
    cohort, nobody = tied_cohort(batches=False), np.zeros(36, dtype=bool)
    table = curve_table({("m", "c", group): curve for group, curve in group_curves(cohort, nobody).items()}, "model")
    assert set(table.group) == {"low"}
    assert np.isnan(logrank(cohort, nobody).p)


def test_thinning_keeps_exact_values_and_every_patient():
    rng = np.random.default_rng(0)
    curve = kaplan_meier(rng.exponential(size=500), rng.integers(0, 3, 500))
    thin = curve.thinned(20)
    assert thin.survival.tolist() == [curve.at(time).value for time in thin.time]
    assert (len(thin.time), (thin.events + thin.censored + thin.competing).sum()) == (20, 500)


def test_logrank_passes_over_groups_and_strata_that_say_nothing():
    time, status, group = random_follow_up(0)
    expected = logrank(cohort_of(np.zeros((60, 1)), status, time), group)
    early = cohort_of(np.zeros((61, 1)), np.r_[status, 0], np.r_[time, 0.5])
    assert logrank(early, np.r_[group, 3]) == pytest.approx(expected)
    assert np.isnan(logrank(early, np.r_[group, 0] > 0, strata=np.r_[group, 0]).p)
    assert np.isnan(logrank(cohort_of(np.zeros((60, 1)), 0 * status, time), group).p)
