import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from panelsmith.regression.adjusted import Adjusters, Pooled
from panelsmith.regression.terms import joined
from tests.cohorts import cohort_of


@pytest.mark.parametrize("levels", [0, 4])
def test_imputed_cox_fits_agree_with_the_fit_that_lacked_nothing(levels):
    """Linear draws alone leave the covariate's log ratio 0.2 too low. Losing its values moves it by 0.04 (SD)."""
    rng, n = np.random.default_rng(0), 4000
    cause = rng.integers(levels, size=n) - 1.5 if levels else rng.normal(size=n)
    marker, event, censoring = (
        cause + 0.7 * rng.normal(size=n),
        rng.exponential(np.exp(-1.5 * cause)),
        rng.uniform(0, 8, n),
    )
    time, died = np.minimum(event, censoring), event <= censoring
    seen = np.where(rng.random(n) < 0.4, np.nan, cause)
    cohort = cohort_of(np.column_stack([marker, seen]), died.astype(int), time, covariates=("cause",))
    adjusters = Adjusters(cohort, Adjusters.of(cohort, cohort, 0.9, {}, 0).every, 0, most=10)
    x = joined(adjusters.design(adjusters.impute(marker[:, None])), marker[:, None])
    pooled = Pooled.of(cohort, x, "breslow")
    oracle = PHReg(time, np.column_stack([cause, marker]), died).fit().params
    assert np.log([pooled.ratio(column).value for column in (0, x.shape[-1] - 1)]) == pytest.approx(oracle, abs=0.08)
