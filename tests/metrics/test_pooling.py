import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import chi2, t

from panelsmith.metrics.intervals import Interval, Z
from panelsmith.metrics.pooling import pool


def intervals(effects, errors):
    return [
        Interval(*expit(each + Z * error * np.array([0, -1, 1]))) for each, error in zip(effects, errors, strict=True)
    ]


def test_the_pool_solves_paule_and_mandels_equation():
    effects, errors = np.array([-0.3, 0.4, 1.1, 1.9, 0.8]), np.array([0.2, 0.3, 0.15, 0.5, 0.25])

    def mean(tau2):
        return np.average(effects, weights=1 / (errors**2 + tau2))

    def with_q(q):
        return brentq(lambda tau2: np.sum((effects - mean(tau2)) ** 2 / (errors**2 + tau2)) - q, 0, 9)

    tau2, upper = with_q(4), with_q(chi2.ppf(0.16, 4))
    variance, steps = 1 / np.sum(1 / (errors**2 + tau2)), t.ppf(0.975, 4) * np.array([0, -1, 1])
    pooled = pool(intervals(effects, errors))
    assert logit(pooled.mean) == pytest.approx(mean(tau2) + steps * np.sqrt(variance), abs=1e-4)
    reach = max(steps[2] * np.sqrt(variance + tau2), Z * np.sqrt(variance + upper))
    assert logit(pooled.next_cohort) == pytest.approx(mean(tau2) + reach * np.array([0, -1, 1]), abs=1e-4)


def test_small_cohorts_that_seem_to_agree_leave_room_for_one_that_differs():
    effects, error = np.linspace(0.4, 1.6, 20), 0.4
    pooled = pool(intervals(effects, np.full(20, error)))
    # With equal errors, Q is the sum of squares over the total variance.
    upper = 20 * effects.var() / chi2.ppf(0.16, 19) - error**2
    assert pooled.tau == 0 < upper
    assert logit(pooled.next_cohort.high) == pytest.approx(1 + Z * np.sqrt(error**2 / 20 + upper), abs=1e-4)


def test_cohorts_that_agree_exactly_or_are_perfect_still_have_an_interval():
    for each in Interval(0.8, 0.7, 0.87), Interval(1, 0.9, 1), Interval(0, 0, 0.1):
        value, low, high = pool([each] * 4).mean
        assert 0 < low < value < high < 1
        assert value == pytest.approx(each.value, abs=0.011)


def test_two_cohorts_are_not_pooled():
    assert pool([*intervals([1, 1], [0.1, 0.1]), Interval(0.5)]) is None
