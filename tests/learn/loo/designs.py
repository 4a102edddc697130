"""Matrices for the tests of the SVM search, and its slow twin."""

import numpy as np
from scipy.spatial.distance import cdist

from panelsmith.learn.loo.tuner import Tuner


def standardised(x):
    return (x - x.mean(0)) / np.where(x.std(0) > 0, x.std(0), 1)


def design(seed, high, low, features, levels=None, shift=0.8):
    """The first two features carry the signal. Few `levels` give duplicate rows, some with opposite labels."""
    rng = np.random.default_rng(seed)
    high_risk = rng.permutation(np.arange(high + low) < high)
    x = rng.normal(size=(high + low, features))
    x[:, :2] += shift * high_risk[:, None]
    if levels:
        x = np.digitize(x, np.linspace(-1, 1.5, levels + 1)[1:-1]).astype(float)
    return standardised(x), high_risk


def distances_of(x):
    return cdist(x, x, "sqeuclidean")


def lone_cell(x, high_risk, cost, log2_sigma, log2_c):
    """One cell from a cold start, with no bound to prune by."""
    return Tuner(high_risk, cost).best_cell(distances_of(x), np.array([float(log2_sigma)]), np.array([float(log2_c)]))


def best_lone_cell(x, high_risk, cost, grid):
    cells = [lone_cell(x, high_risk, cost, log2_sigma, log2_c) for log2_sigma in grid for log2_c in grid]
    return min(cells, key=lambda cell: (cell.score, -cell.log2_sigma, cell.log2_c))
