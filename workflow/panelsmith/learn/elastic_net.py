"""Penalised least squares on a covariance matrix: the elastic net, and a fit's best imitation by a few features."""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.jit import inner_kernel
from panelsmith.learn.linalg import axpy, dot

MAX_SWEEPS = 200
# A fit is done when no coefficient moves by more than this share of the lasso penalty.
STEP_TOLERANCE = 0.02
# Two columns whose squared correlation is above this say the same.
DUPLICATE = 1 - 1e-9


class Fits(NamedTuple):
    """(fits, columns) coefficients, and the variance of each fit's score."""

    coefficients: Floats
    variances: Floats


def elastic_nets(covariance: Floats, z: Floats, lassos: Floats, ridges: Floats) -> Fits:
    """For each ridge in turn, each lasso's minimum of b'(covariance + ridge)b / 2 − z'b + lasso × Σ|b|.

    `lassos` fall, since each fit starts from the one before.
    """
    fits = Fits(np.zeros((len(ridges) * len(lassos), len(z))), np.empty(len(ridges) * len(lassos)))
    _descend(covariance, z, lassos, ridges, np.empty(len(z)), *fits)
    return fits


def imitate(
    covariance: Floats, coefficients: Floats, *, ridge: float, count: int, min_gain: float
) -> tuple[Floats, Ints]:
    """Forward ridge regression of the score that `coefficients` give, on at most `count` columns.

    Gives the (steps, columns) coefficients after each step, and the column that entered at it. It ends early when the
    best column would add less than `min_gain` of what is explained. A copy of a column that is in never enters.
    """
    size = len(coefficients)
    fits, entered = np.zeros((count, size)), np.full(count, -1)
    left = np.array([np.zeros(size), covariance.diagonal() + ridge])
    _forward(covariance, coefficients, min_gain, left, np.empty((2, count, size)), fits, entered)
    return fits[entered >= 0], entered[entered >= 0]


@inner_kernel
def _descend(
    covariance: Floats, z: Floats, lassos: Floats, ridges: Floats, gradient: Floats, fits: Floats, variances: Floats
) -> None:
    """Coordinate descent, which keeps `gradient` at z − covariance × b."""
    for k in range(len(fits)):
        beta, lasso, ridge = fits[k], lassos[k % len(lassos)], ridges[k // len(lassos)]
        if k % len(lassos):
            axpy(beta, 1.0, fits[k - 1])
        else:
            for j in range(len(z)):
                gradient[j] = z[j]
        for _ in range(MAX_SWEEPS):
            moved = False
            for j in range(len(beta)):
                pull = gradient[j] + covariance[j, j] * beta[j]
                if beta[j] != 0 or abs(pull) > lasso:
                    excess = pull - lasso if pull > lasso else pull + lasso if pull < -lasso else 0.0
                    step = excess / (covariance[j, j] + ridge) - beta[j]
                    beta[j] += step
                    axpy(gradient, -step, covariance[j])
                    moved |= abs(step) > STEP_TOLERANCE * lasso
            if not moved:
                break
        variances[k] = dot(beta, z) - dot(beta, gradient)


@inner_kernel
def _forward(
    covariance: Floats,
    coefficients: Floats,
    min_gain: float,
    left: Floats,
    basis: Floats,
    fits: Floats,
    entered: Ints,
) -> None:
    """Gram-Schmidt. `left` holds what remains of each column's covariance with the score, and of its own variance.

    `basis` holds each orthonormal direction's covariance with the columns, and its coefficients.
    """
    shared, variance, loadings, directions = left[0], left[1], basis[0], basis[1]
    for j in range(len(coefficients)):
        shared[j] = dot(covariance[j], coefficients)
    explained = 0.0
    for step in range(len(fits)):
        best, gain = -1, min_gain * explained
        for j in range(len(coefficients)):
            if variance[j] > 0 and shared[j] * shared[j] > gain * variance[j]:
                best, gain = j, shared[j] * shared[j] / variance[j]
        if best < 0:
            return
        entered[step] = best
        if step:
            axpy(fits[step], 1.0, fits[step - 1])
        loading, direction, length = loadings[step], directions[step], np.sqrt(variance[best])
        for j in range(len(coefficients)):
            loading[j] = covariance[best, j] / length
            direction[j] = (j == best) / length
        for k in range(step):
            axpy(loading, -loadings[k, best] / length, loadings[k])
            axpy(direction, -loadings[k, best] / length, directions[k])
        weight = shared[best] / length
        axpy(fits[step], weight, direction)
        axpy(shared, -weight, loading)
        for j in range(len(coefficients)):
            variance[j] -= loading[j] * loading[j]
            overlap = covariance[best, j] * covariance[best, j]
            if overlap >= DUPLICATE * covariance[best, best] * covariance[j, j]:
                variance[j] = 0.0
        explained += weight * weight
