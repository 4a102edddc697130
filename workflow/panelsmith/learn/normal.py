"""Normal scores, without the start-up of SciPy."""

from functools import cache
from statistics import NormalDist

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Features
from panelsmith.learn.ranks import rank_scores

_QUANTILE = NormalDist().inv_cdf


def normal_quantiles(shares: Floats) -> Floats:
    return np.array([_QUANTILE(share) for share in shares.tolist()])


def normal_scores(features: Features, names: tuple[str, ...]) -> Floats:
    """(names, patients): the normal quantile of each value's percentile, with ties counted half."""
    ranks = rank_scores(features, features.columns(names)).astype(np.int64)
    return _by_rank(len(features))[ranks + len(features) - 1]


@cache
def _by_rank(n: int) -> Floats:
    return normal_quantiles(np.arange(1, 2 * n) / (2 * n))
