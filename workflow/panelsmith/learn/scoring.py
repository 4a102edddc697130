"""The kernels that score patients.

Each patient's terms are added in one fixed order, so a score is the same to the last bit alone as in any cohort. A
BLAS product does not promise that.
"""

import math

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.jit import inner_kernel, kernel

LEAF = -1
CANCELLED = 1e-12
# A marker's knots lie at these normal scores, and so at these shares of the training patients.
NORMAL_KNOTS = np.linspace(-2.25, 2.25, 7)
NORMAL_SHARES = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in NORMAL_KNOTS])


@inner_kernel
def _settle(score: float, size: float) -> float:
    """A score whose terms, of this total `size`, cancel but for rounding is a tie whichever way the rounding fell."""
    return 0.0 if abs(score) < CANCELLED * (1 + size) else score


@kernel
def linear_scores(x: Floats, intercept: float, coefficients: Floats) -> Floats:
    scores = np.empty(len(x))
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += x[i, j] * coefficients[j]
        scores[i] = _settle(total + intercept, abs(intercept))
    return scores


@kernel
def normal_scores(columns: Floats, knots: Floats) -> Floats:
    """Of a (columns, patients) matrix: linear between a column's knots, and level beyond. Equal knots share a score."""
    scores, heights = np.empty(columns.shape), np.empty(len(NORMAL_KNOTS))
    for j in range(len(columns)):
        knot, start = knots[j], 0
        for end in range(1, len(knot) + 1):
            if end == len(knot) or knot[end] > knot[start]:
                for k in range(start, end):
                    heights[k] = (NORMAL_KNOTS[start] + NORMAL_KNOTS[end - 1]) / 2
                start = end
        for i in range(columns.shape[1]):
            scores[j, i] = heights[0]
        for k in range(1, len(knot)):
            if knot[k] > knot[k - 1]:
                low, high, slope = knot[k - 1], knot[k], (heights[k] - heights[k - 1]) / (knot[k] - knot[k - 1])
                for i in range(columns.shape[1]):
                    scores[j, i] += slope * (min(max(columns[j, i], low), high) - low)
    return scores


@kernel
def quadratic_scores(x: Floats, intercept: float, coefficients: Floats, products: Floats) -> Floats:
    scores = np.empty(len(x))
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            slope = coefficients[j]
            for k in range(x.shape[1]):
                slope += products[j, k] * x[i, k]
            total += x[i, j] * slope
        scores[i] = _settle(total + intercept, abs(intercept))
    return scores


@inner_kernel
def radial_basis(point: Floats, columns: Floats, gamma: float, out: Floats) -> None:
    """exp(−gamma × squared distance) from `point` to each patient of a (columns, patients) matrix.

    The library's exp cannot be vectorised. This one takes the series of exp(t / 256) − 1 and squares it eight times,
    which is right to 1e-15 absolute.
    """
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(point)):
        value = point[j]
        for i in range(len(out)):
            gap = columns[j, i] - value
            out[i] += gap * gap
    for i in range(len(out)):
        t = out[i] * (-gamma / 256)
        t = t if t > -0.25 else -0.25
        out[i] = t * (1 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720))))))
    for i in range(len(out)):
        t = out[i]
        for _ in range(8):
            t *= 2 + t
        out[i] = 1 + t


@kernel
def support_vector_scores(columns: Floats, intercept: float, vectors: Floats, weights: Floats, gamma: float) -> Floats:
    n = columns.shape[1]
    scores, sizes, similarity = np.zeros(n), np.zeros(n), np.empty(n)
    for k in range(len(weights)):
        radial_basis(vectors[k], columns, gamma, similarity)
        weight = weights[k]
        for i in range(n):
            scores[i] += weight * similarity[i]
            sizes[i] += abs(weight) * similarity[i]
    for i in range(n):
        scores[i] = _settle(scores[i] + intercept, sizes[i])
    return scores


@kernel
def tree_scores(x: Floats, columns: Ints, thresholds: Floats, above: Ints, node_scores: Floats) -> Floats:
    scores = np.empty(len(x))
    for i in range(len(x)):
        node = 0
        while columns[node] != LEAF:
            node = above[node] if x[i, columns[node]] > thresholds[node] else node + 1
        scores[i] = node_scores[node]
    return scores


@kernel
def stump_scores(x: Floats, intercept: float, columns: Ints, thresholds: Floats, votes: Floats) -> Floats:
    scores, size = np.zeros(len(x)), 0.0
    for k in range(len(votes)):
        column, threshold, vote = columns[k], thresholds[k], votes[k]
        size += abs(vote)
        for i in range(len(x)):
            scores[i] += vote * (2.0 * (x[i, column] > threshold) - 1)
    for i in range(len(x)):
        scores[i] = _settle(scores[i] + intercept, size)
    return scores
