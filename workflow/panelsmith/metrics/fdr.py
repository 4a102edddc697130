"""Control of the false discovery rate."""

import numpy as np

from panelsmith.arrays import Bools, Floats


def benjamini_hochberg(p: Floats) -> Floats:
    """Adjusted p-values, as R's `p.adjust(p, "BH")`: a NaN is not a test, and stays NaN."""
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[tested] * (len(tested) / np.arange(1, len(tested) + 1))
    q = np.full(len(p), np.nan)
    q[tested] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q


def discoveries(p: Floats, fdr: float) -> Bools:
    """Where the adjusted p-value is at most `fdr`. Only the few that could be are sorted."""
    rising = np.sort(p[p <= fdr])
    passing = rising[rising * (np.count_nonzero(~np.isnan(p)) / np.arange(1, len(rising) + 1)) <= fdr]
    return np.asarray(p <= passing.max(initial=-1))
