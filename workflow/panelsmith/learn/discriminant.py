"""Linear and quadratic discriminant analysis. The score is the posterior log-odds at the training priors.

A covariance that is singular, or nearly so, is shrunk towards the identity, which is the scale of the standardised
columns. The identity counts as one patient for each column, so its share fades as the cohort grows.
"""

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.linalg import axpy, cholesky, cholesky_solve, dot
from panelsmith.learn.rules import Linear, Quadratic

# A covariance is nearly singular when the other columns leave less than this of some column's variance unexplained.
MIN_VARIANCE = 1e-8


def fit_lda(x: Floats, case: Bools) -> Linear:
    intercept, coefficients, _, shrunk = _fit(np.ascontiguousarray(x), np.ascontiguousarray(case), True)
    return Linear(intercept, coefficients, shrunk)


def fit_qda(x: Floats, case: Bools) -> Quadratic:
    return Quadratic(*_fit(np.ascontiguousarray(x), np.ascontiguousarray(case), False))


@kernel
def _fit(x: Floats, case: Bools, pooled: bool) -> tuple[float, Floats, Floats, bool]:
    """Both classes are shrunk alike, so that a direction in which no patient varies cancels from the score."""
    n, p = x.shape
    means, covariances, varies = np.zeros((2, p)), np.zeros((2, p, p)), np.zeros(p)
    cases = _moments(x, case, pooled, means, covariances, varies)
    freedom, columns = n - 2 if pooled else min(cases, n - cases) - 1, dot(varies, varies)
    roots, precisions, share = np.zeros((2, p, p)), np.zeros((2, p, p)), 0.0
    if columns > 0 and (freedom <= columns or not _invert(covariances, varies, share, roots, precisions)):
        share = columns / (columns + max(freedom, 0))
        _invert(covariances, varies, share, roots, precisions)

    intercept, coefficients, products = 0.0, np.zeros(p), np.zeros((p, p))
    for j in range(p):
        if varies[j]:
            control_slope, case_slope = dot(precisions[0, j], means[0]), dot(precisions[1, j], means[1])
            coefficients[j] = case_slope - control_slope
            intercept += (means[0, j] * control_slope - means[1, j] * case_slope) / 2
            intercept += np.log(roots[0, j, j] / roots[1, j, j])
            for k in range(p):
                products[j, k] = (precisions[0, j, k] - precisions[1, j, k]) / 2
    # Half a patient stands in for a class that is absent.
    return intercept + np.log(max(cases, 0.5) / max(n - cases, 0.5)), coefficients, products, share > 0


@kernel
def _moments(x: Floats, case: Bools, pooled: bool, means: Floats, covariances: Floats, varies: Floats) -> int:
    """Fill in the controls' and the cases' means and lower covariances, mark the columns that vary, count the cases."""
    n, p = x.shape
    cases = 0
    for i in range(n):
        cases += case[i]
    columns, next_control, next_case = np.zeros((p, n)), 0, n - cases
    for i in range(n):
        place = next_case if case[i] else next_control
        next_control, next_case = next_control + 1 - case[i], next_case + case[i]
        for j in range(p):
            columns[j, place] = x[i, j]
            if x[i, j] != x[0, j]:
                varies[j] = 1.0
    for group in range(2):
        start, size = (n - cases, cases) if group else (0, n - cases)
        for j in range(p):
            values, total = columns[j, start : start + size], 0.0
            for i in range(size):
                total += values[i]
            mean = means[group, j] = total / max(size, 1)
            for i in range(size):
                values[i] = (values[i] - mean) * varies[j]
            for k in range(j + 1):
                squares = dot(values, columns[k, start : start + size])
                covariances[group, j, k] = squares / max(n - 2 if pooled else size - 1, 1)
    if pooled:
        for j in range(p):
            axpy(covariances[0, j], 1.0, covariances[1, j])
            for k in range(p):
                covariances[1, j, k] = covariances[0, j, k]
    return cases


@inner_kernel
def _invert(covariances: Floats, varies: Floats, share: float, roots: Floats, precisions: Floats) -> bool:
    """Factor and invert both covariances, shrunk by `share`. False when one is nearly singular."""
    for group in range(2):
        root, precision = roots[group], precisions[group]
        for j in range(len(root)):
            for k in range(len(root)):
                root[j, k], precision[j, k] = (1 - share) * covariances[group, j, k], j == k
            root[j, j] += share if varies[j] else 1.0
        if not cholesky(root):
            return False
        for j in range(len(root)):
            cholesky_solve(root, precision[j])
            if precision[j, j] * MIN_VARIANCE > 1:
                return False
    return True
