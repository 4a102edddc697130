import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sksurv.nonparametric import cumulative_incidence_competing_risks

from panelsmith.metrics.incidence import censoring_weights, incidence_at, reaches, resampled_weights
from tests.cohorts import cohort_of


def followed(status, time):
    return cohort_of(np.zeros((len(time), 1)), status, np.asarray(time, dtype=float))


def tied_cohort(seed):
    rng = np.random.default_rng(seed)
    return followed(rng.permutation(60) % 3, 1 + rng.permutation(60) % 10)


@given(st.integers(0, 10**6), st.sampled_from([1, 4, 6.5, 10]))
def test_incidence_is_aalen_johansen(seed, horizon):
    cohort = tied_cohort(seed)
    times, incidence = cumulative_incidence_competing_risks(cohort.status, cohort.time)
    assert incidence_at(cohort, horizon) == pytest.approx(incidence[1, times <= horizon][-1])
    weights = censoring_weights(cohort, horizon)
    assert weights.sum() == pytest.approx(60)
    np.testing.assert_array_equal(weights == 0, cohort.labels(horizon) == -1)


@given(st.integers(0, 10**6))
def test_copies_weigh_as_repeated_patients(seed):
    cohort, drawn = tied_cohort(seed), np.random.default_rng(seed).integers(60, size=60)
    repeated = censoring_weights(followed(cohort.status[drawn], cohort.time[drawn]), 7)
    copies = np.bincount(drawn, minlength=60).astype(float)
    np.testing.assert_allclose(resampled_weights(cohort, 7, copies[None])[0], np.bincount(drawn, repeated, 60))


@pytest.mark.parametrize(
    ("status", "horizon", "expected"),
    [
        ([1, 0], 2, True),
        ([1, 0], 3, False),
        ([0, 1], 2, True),
        ([0, 1], 3, False),
        ([0, 2], 3, False),
        ([2, 1], 3, True),
    ],
)
def test_reaching_the_horizon(status, horizon, expected):
    assert reaches(followed(status, [1, 2]), horizon) is expected
