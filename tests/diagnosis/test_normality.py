import numpy as np
import pytest
from scipy.stats import shapiro

from panelsmith.diagnosis.normality import shapiro_wilk


@pytest.mark.parametrize("n", [3, 4, 5, 6, 11, 12, 23, 146, 3000])
def test_matches_scipy(n):
    rng = np.random.default_rng(n)
    values = np.array([rng.normal(size=n), 1e9 * rng.lognormal(size=n), 1e-6 * rng.uniform(size=n), np.arange(n) == 0])
    np.testing.assert_allclose(shapiro_wilk(values), shapiro(values, axis=1).pvalue, rtol=1e-4, atol=1e-12)


def test_uses_the_observed_values_and_gives_nan_where_there_is_no_test():
    nan = np.nan
    values = np.array([[1, nan, 2, 7, 3], [2, 2, 2, nan, 2], [1, 2, nan, nan, nan], [nan] * 5])
    np.testing.assert_allclose(shapiro_wilk(values), [shapiro([1, 2, 7, 3]).pvalue, nan, nan, nan], rtol=1e-5)
