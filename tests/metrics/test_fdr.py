import numpy as np
from scipy.stats import false_discovery_control

from panelsmith.metrics.fdr import benjamini_hochberg, discoveries


def test_matches_scipy_with_ties():
    p = np.random.default_rng(0).uniform(size=200).round(2) ** 3
    np.testing.assert_allclose(benjamini_hochberg(p), false_discovery_control(p))


def test_a_missing_p_value_is_not_a_test():
    np.testing.assert_allclose(benjamini_hochberg(np.array([0.04, np.nan, 0.01])), [0.04, np.nan, 0.02])


def test_no_tests():
    assert benjamini_hochberg(np.array([])).size == 0


def test_discoveries_are_the_adjusted_p_values_that_pass():
    rng = np.random.default_rng(1)
    for power in 1, 2, 5:
        p = np.where(rng.random(200) < 0.1, np.nan, rng.uniform(0.05, 1, 200).round(2) ** power)
        np.testing.assert_array_equal(discoveries(p, 0.05), benjamini_hochberg(p) <= 0.05)
