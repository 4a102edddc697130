"""The single-layer network: one logistic output, fitted by squared error.

It minimises Σ (y − output)² + DECAY × Σ weight², leaving the bias free. Without the decay, separated classes would have
no finite fit. The loss is not convex, and the fit is the minimum that descent from zero weights reaches.
"""

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.linalg import axpy, cholesky, cholesky_solve, dot
from panelsmith.learn.ordering import sort_patients
from panelsmith.learn.rules import Linear

DECAY = 0.01
# Newton's method doubles the correct digits, so the error after a step that promises less than this is negligible.
LAST_GAIN = 1e-10
MAX_ITERATIONS = 200
MAX_HALVINGS = 30


def fit_network(x: Floats, case: Bools) -> Linear:
    """The score is the input of the logistic unit."""
    weights = _descend(*sort_patients(x, case))
    return Linear(float(weights[0]), weights[1:])


@kernel
def _descend(x: Floats, controls: int) -> Floats:
    n, terms = len(x), x.shape[1] + 1
    # With the controls' signs turned, every patient's target is 1 and `margins` holds the unit's input.
    design, hessian = np.zeros((terms, n)), np.zeros((terms, terms))
    for i in range(n):
        design[0, i] = -1.0 if i < controls else 1.0
        for j in range(1, terms):
            design[j, i] = design[0, i] * x[i, j - 1]
    weights, step, descent = np.zeros(terms), np.zeros(terms), np.zeros(terms)
    margins, errors, factors, scratch = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    loss = _loss(design, weights, margins, errors)
    for _ in range(MAX_ITERATIONS):
        for i in range(n):
            factors[i] = errors[i] * errors[i] * (1 - errors[i])
        for j in range(terms):
            step[j] = descent[j] = dot(design[j], factors) - (DECAY * weights[j] if j else 0.0)
        if not _factor_hessian(design, errors, hessian, factors, scratch):
            break
        cholesky_solve(hessian, step)
        if dot(step, descent) < LAST_GAIN:
            axpy(weights, 1.0, step)
            break
        move, before = 1.0, loss
        for _ in range(MAX_HALVINGS):
            axpy(weights, move, step)
            loss = _loss(design, weights, margins, errors)
            if loss < before:
                break
            move = -abs(move) / 2
        if loss >= before:
            break
    return weights


@inner_kernel
def _loss(design: Floats, weights: Floats, margins: Floats, errors: Floats) -> float:
    for i in range(len(margins)):
        margins[i] = weights[0] * design[0, i]
    for j in range(1, len(design)):
        axpy(margins, weights[j], design[j])
    for i in range(len(margins)):
        errors[i] = 1 / (1 + np.exp(margins[i]))
    return dot(errors, errors) + DECAY * dot(weights[1:], weights[1:])


@inner_kernel
def _factor_hessian(design: Floats, errors: Floats, hessian: Floats, factors: Floats, scratch: Floats) -> bool:
    """Half the Hessian. Where it is not positive definite, the patients who curve it downwards count for less."""
    for attempt in range(3):
        for i in range(len(errors)):
            curvature = errors[i] * errors[i] * (1 - errors[i]) * (2 - 3 * errors[i])
            factors[i] = max(curvature, curvature * (1 - attempt / 2))
        for j in range(len(design)):
            for i in range(len(errors)):
                scratch[i] = factors[i] * design[j, i]
            for k in range(j + 1):
                hessian[j, k] = dot(scratch, design[k])
            hessian[j, j] += DECAY if j else 0.0
        if cholesky(hessian):
            return True
    return False
