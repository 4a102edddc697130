"""Whether independent estimates differ, from their intervals. See docs/questions.md."""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from panelsmith.metrics.association import ChiSquare
from panelsmith.metrics.intervals import Interval, Z

# A limit that equals its estimate, as at an AUC of 1, leaves no room on that side.
LEAST_ERROR = 1e-9


def heterogeneity_p(estimates: Iterable[Interval]) -> float:
    """Cochran's Q, with each standard error taken from the limit on the side of the common value.

    With symmetric intervals it is Wald's test. Unlike that, it holds for an estimate at 0 or 1.
    """
    table = np.array([each for each in estimates if np.isfinite(each).all()])
    if len(table) < 2:
        return math.nan
    value, low, high = table.T

    def q(common: float) -> float:
        error = np.maximum(np.where(common < value, value - low, high - value) / Z, LEAST_ERROR)
        return float((((value - common) / error) ** 2).sum())

    least = scipy.optimize.minimize_scalar(q, bounds=(value.min(), value.max()), options={"xatol": 1e-10}).fun
    return ChiSquare.of(float(least), len(table) - 1).p
