"""Tests that groups of patients, such as cohorts or batches, are alike.

The libraries are slow to load and many studies have no groups to compare, so each test imports its own.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort

SMALLEST_EXPECTED = 5
RANDOM_TABLES = 9999


class Association(NamedTuple):
    """NaN where nothing varies."""

    statistic: float = np.nan
    p: float = np.nan


class ChiSquare(NamedTuple):
    """A chi-square test. Its numbers are NaN where there is nothing to compare."""

    chi2: float
    df: int
    p: float

    @classmethod
    def of(cls, chi2: float, df: int) -> "ChiSquare":
        from scipy.special import chdtrc

        return cls(float(chi2), df, float(chdtrc(df, max(chi2, 0.0)))) if df else cls(np.nan, 0, np.nan)


def compare_counts(table: Ints) -> Association:
    """Pearson's chi-square. Its p is Fisher's for a 2 × 2 table, and from random tables where counts are small."""
    from scipy import stats

    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    if min(table.shape) < 2:
        return Association()
    result = stats.chi2_contingency(table, correction=False)
    if table.shape == (2, 2):
        return Association(float(result.statistic), float(stats.fisher_exact(table).pvalue))
    if result.expected_freq.min() < SMALLEST_EXPECTED:
        method = stats.MonteCarloMethod(n_resamples=RANDOM_TABLES, rng=np.random.default_rng(0))
        result = stats.chi2_contingency(table, correction=False, method=method)
    return Association(float(result.statistic), float(result.pvalue))


def compare_values(groups: Sequence[Floats]) -> Association:
    """Kruskal-Wallis, which for two groups is the rank-sum test. Missing values are left out."""
    from scipy import stats

    known = [group[~np.isnan(group)] for group in groups if not np.isnan(group).all()]
    if len(known) < 2 or np.ptp(np.concatenate(known)) == 0:
        return Association()
    result = stats.kruskal(*known)
    return Association(float(result.statistic), float(result.pvalue))


def logrank(cohort: Cohort, group: Ints | Bools, *, strata: Ints | None = None, breslow: bool = False) -> ChiSquare:
    """The test that the groups share one hazard of the event; a competing event censors.

    With `breslow`, each time is weighted by the number at risk (Gehan-Breslow), which stresses early differences.
    """
    from statsmodels.duration.survfunc import survdiff

    # A group that has left before the first event says nothing, and would make the variance singular.
    present = cohort.follow_up >= cohort.follow_up[cohort.case].min(initial=np.inf)
    time, event, group = cohort.follow_up[present], cohort.case[present].astype(np.int64), group[present]
    df = len(np.unique(group)) - 1
    if df > 0:
        with suppress(np.linalg.LinAlgError):
            chi2, _ = survdiff(
                time, event, group, "gb" if breslow else None, None if strata is None else strata[present]
            )
            # Its own p-value is 1 − cdf, which is 0 below 1e-16.
            return ChiSquare.of(chi2, df)
    return ChiSquare.of(np.nan, 0)
