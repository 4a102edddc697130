"""The Shapiro-Wilk test of many markers at once. SciPy's takes them one at a time, too slowly for 100,000.

The constants are Royston's (Applied Statistics algorithm AS R94), in rising powers.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import ndtr, ndtri

from panelsmith.arrays import Floats

# Royston's approximation holds for samples of these sizes.
FEWEST, MOST = 3, 5000
_END_CORRECTIONS = (
    (0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk(values: Floats) -> Floats:
    """The p-value of each row's observed values; NaN where they are all equal, too few or too many."""
    ordered, counts = np.sort(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
    p = np.full(len(values), np.nan)
    for n in np.unique(counts[(counts >= FEWEST) & (counts <= MOST)]).tolist():
        rows = (counts == n) & (ordered[:, 0] < ordered[:, n - 1])
        centred = ordered[rows, :n]
        centred -= centred.mean(axis=1, keepdims=True)
        w = (centred @ _coefficients(n)) ** 2 / np.einsum("ij,ij->i", centred, centred)
        p[rows] = _p_values(np.minimum(w, np.nextafter(1.0, 0.0)), n)
    return p


def _coefficients(n: int) -> Floats:
    normal: Floats = ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    normal /= np.linalg.norm(normal)
    if n == FEWEST:
        return normal
    ends = np.array([normal[-1 - i] + polyval(n**-0.5, _END_CORRECTIONS[i]) for i in range(2 if n > 5 else 1)])
    middle = normal[len(ends) : -len(ends)]
    return np.concatenate([-ends, middle * np.sqrt((1 - 2 * ends @ ends) / (middle @ middle)), ends[::-1]])


def _p_values(w: Floats, n: int) -> Floats:
    if n == FEWEST:
        return np.maximum(6 / np.pi * np.arcsin(np.sqrt(w)) - 2, 0.0)
    if n < 12:
        normalised = -np.log(0.459 * n - 2.273 - np.log1p(-w))
        mean = polyval(n, (0.5440, -0.39978, 0.025054, -0.0006714))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        normalised = np.log1p(-w)
        mean = polyval(np.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(np.log(n), (-0.4803, -0.082676, 0.0030302))
    return np.asarray(ndtr((mean - normalised) / np.exp(log_sd)))
