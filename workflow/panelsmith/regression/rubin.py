"""Rubin's rules: one estimate and test from the same fit to each imputation."""

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.metrics.intervals import Z


def pool(values: Floats, variances: Floats) -> Floats:
    """(4, ...): the ratio, its limits and its p-value, from (..., imputations) logs of it and their variances.

    One imputation is the data themselves, and gives Wald's. That is a normal test, so the
    degrees of freedom are the imputations' alone.
    """
    from scipy.special import ndtr, stdtr, stdtrit

    count, mean, total = values.shape[-1], values.mean(axis=-1), variances.mean(axis=-1)
    if count == 1:
        reach, p = Z, 2 * ndtr(-np.abs(mean) / np.sqrt(total))
    else:
        between = (1 + 1 / count) * values.var(axis=-1, ddof=1)
        total = total + between
        freedom = (count - 1) / np.maximum(between / total, 1e-6) ** 2
        reach, p = stdtrit(freedom, 0.975), 2 * stdtr(freedom, -np.abs(mean) / np.sqrt(total))
    with np.errstate(over="ignore"):
        return np.array([*(np.exp(mean + side * reach * np.sqrt(total)) for side in (0, -1, 1)), p])


def pooled_z(values: Floats, variances: Floats) -> float:
    """The normal deviate with the p-value of `pool`, and the sign of the estimate."""
    if len(values) == 1:
        return float(values[0] / np.sqrt(variances[0]))
    from scipy.special import ndtri

    return float(-np.sign(values.mean()) * ndtri(max(pool(values, variances)[3] / 2, np.finfo(float).tiny)))
