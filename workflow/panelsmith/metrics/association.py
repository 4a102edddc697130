"""Tests that groups of patients, such as cohorts or batches, are alike.

scipy.stats takes a second to load and many studies have no groups to compare, so each test imports it for itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints

SMALLEST_EXPECTED = 5
RANDOM_TABLES = 9999


class Association(NamedTuple):
    """NaN where nothing varies."""

    statistic: float = np.nan
    p: float = np.nan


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
