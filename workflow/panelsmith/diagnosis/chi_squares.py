"""The score and Wald tests of a fitted logistic model. The arguments are the fields of a `learn.logistic.Fit`."""

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.jit import kernel
from panelsmith.learn.linalg import axpy, dot, forward_solve
from panelsmith.learn.logistic import ALIAS_TOLERANCE, whiten

REDUNDANT = -1.0


@kernel
def score_chi_squares(x: Floats, design: Floats, root: Floats, residual: Floats, variance: Floats) -> Floats:
    """The efficient score test for adding each column of `x`, or REDUNDANT where the model already spans it."""
    (n, candidates), terms = x.shape, len(design)
    whitened = np.empty((terms, n))
    whiten(design, root, whitened)
    score, squares, overlap = np.zeros(candidates), np.zeros(candidates), np.zeros((terms, candidates))
    for i in range(n):
        row = x[i]
        axpy(score, residual[i], row)
        for j in range(candidates):
            squares[j] += variance[i] * row[j] * row[j]
        for a in range(terms):
            axpy(overlap[a], variance[i] * whitened[a, i], row)
    for a in range(terms):
        # The model's own score is zero at the maximum likelihood, but not at Firth's fit.
        axpy(score, -dot(whitened[a], residual), overlap[a])
    for j in range(candidates):
        information = squares[j]
        for a in range(terms):
            information -= overlap[a, j] * overlap[a, j]
        score[j] = score[j] * score[j] / information if information > ALIAS_TOLERANCE * squares[j] else REDUNDANT
    return score


@kernel
def wald_chi_squares(coefficients: Floats, root: Floats) -> Floats:
    """Each coefficient squared, over its variance from the inverse information."""
    chi2 = np.empty(len(coefficients))
    for a in range(len(coefficients)):
        unit = np.zeros(len(coefficients))
        unit[a] = 1.0
        forward_solve(root, unit)
        chi2[a] = coefficients[a] * coefficients[a] / dot(unit, unit)
    return chi2
