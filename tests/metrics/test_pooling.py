import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import t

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

    tau2 = brentq(lambda tau2: np.sum((effects - mean(tau2)) ** 2 / (errors**2 + tau2)) - 4, 0, 9)
    variance, steps = 1 / np.sum(1 / (errors**2 + tau2)), t.ppf(0.975, 4) * np.array([0, -1, 1])
    pooled = pool(intervals(effects, errors))
    assert logit(pooled.mean) == pytest.approx(mean(tau2) + steps * np.sqrt(variance), abs=1e-4)
    assert logit(pooled.next_cohort) == pytest.approx(mean(tau2) + steps * np.sqrt(variance + tau2), abs=1e-4)


def test_cohorts_that_agree_exactly_or_are_perfect_still_have_an_interval():
    for each in Interval(0.8, 0.7, 0.87), Interval(1, 0.9, 1), Interval(0, 0, 0.1):
        value, low, high = pool([each] * 4).mean
        assert 0 < low < value < high < 1
        assert value == pytest.approx(each.value, abs=0.011)


def test_two_cohorts_are_not_pooled():
    assert pool([*intervals([1, 1], [0.1, 0.1]), Interval(0.5)]) is None
