"""Weighted logistic regression: maximum likelihood, or Firth's fit under separation. See docs/selection.md.

A `design` is (terms, patients), with the intercept's row of ones first, so that inner loops run along patients.
"""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.linalg import axpy, cholesky, cholesky_solve, dot
from panelsmith.learn.rules import Linear

# A column is redundant when the others leave less than this share of its sum of squares unexplained.
ALIAS_TOLERANCE = 1e-9
# Newton's method doubles the correct digits, so the error after a step this short in every logit is negligible.
LAST_STEP = 1e-4
# A step that raises some margins, and lowers none by over this share of the largest rise, shows separation.
SEPARATION_TOLERANCE = 1e-7
# Firth's fit takes cheap scoring steps until one promises less than this, in units of chi-square.
SCORING_GAIN = 0.5
MAX_ITERATIONS = 60
MAX_HALVINGS = 30


class Fit(NamedTuple):
    """A model at its `coefficients`. The lower triangle of `root` is the Cholesky factor of the information.

    For each patient: the logit, the probability of being a case, weight × (y − p) and weight × p × (1 − p).
    """

    coefficients: Floats
    root: Floats
    logit: Floats
    probability: Floats
    residual: Floats
    variance: Floats


def fit_logistic(x: Floats, case: Bools, *, class_weights: bool) -> Linear:
    """Fit a (patients, columns) matrix. A constant column, or a combination of earlier ones, gets coefficient 0."""
    design, kept = _independent_design(np.ascontiguousarray(x))
    fit, firth = fit_design(design, signed_weights(case, class_weights=class_weights))
    coefficients = np.zeros(x.shape[1])
    coefficients[kept] = fit.coefficients[1:]
    return Linear(float(fit.coefficients[0]), coefficients, stabilised=firth)


def signed_weights(case: Bools, *, class_weights: bool) -> Floats:
    """Each patient's weight, negative for a control. Class weights lift the smaller class to the size of the larger."""
    cases = np.count_nonzero(case)
    controls = len(case) - cases
    ratio = controls / cases if class_weights and cases and controls else 1.0
    return np.where(case, max(ratio, 1.0), -max(1 / ratio, 1.0))


def fit_design(design: Floats, weights: Floats, *, separated: bool = False) -> tuple[Fit, bool]:
    """The fit of a design of full rank, and whether it is Firth's. `separated` skips an attempt known to fail."""
    terms, n = design.shape
    arrays = (np.empty(terms), np.empty((terms, terms)), np.empty(n), np.empty(n), np.empty(n), np.empty(n))
    # Numba takes a plain tuple from Python much faster than a named one.
    firth = separated or not _maximise(design, weights, False, arrays)
    if firth:
        _maximise(design, weights, True, arrays)
    return Fit(*arrays), firth


@kernel
def _independent_design(x: Floats) -> tuple[Floats, Bools]:
    """The design of those columns that add something to the ones before them, found by Gram-Schmidt."""
    n, columns = x.shape
    design, basis = np.empty((columns + 1, n)), np.empty((columns + 1, n))
    kept = np.empty(columns, dtype=np.bool_)
    for i in range(n):
        design[0, i], basis[0, i] = 1.0, 1 / np.sqrt(n)
    terms = 1
    for j in range(columns):
        rest = basis[terms]
        for i in range(n):
            design[terms, i] = rest[i] = x[i, j]
        squares = dot(rest, rest)
        for a in range(terms):
            axpy(rest, -dot(rest, basis[a]), basis[a])
        left = dot(rest, rest)
        kept[j] = left > ALIAS_TOLERANCE * squares
        if kept[j]:
            unit = 1 / np.sqrt(left)
            for i in range(n):
                rest[i] *= unit
            terms += 1
    return design[:terms], kept


@kernel
def _maximise(design: Floats, weights: Floats, firth: bool, arrays: tuple[Floats, ...]) -> bool:
    """Newton's method from zero, with step halving, into `arrays`. False when it finds no finite maximum."""
    fit = Fit(*arrays)
    terms, n = design.shape
    step, change, scratch = np.empty(terms), np.empty(n), np.empty(n)
    whitened, skewness = np.empty((terms, n)), np.empty((terms, terms * terms))
    curvature = np.empty((terms, terms))
    _clear(fit.coefficients)
    _clear(fit.logit)
    objective = _evaluate(design, weights, firth, fit, scratch)
    for _ in range(MAX_ITERATIONS):
        if firth:
            whiten(design, fit.root, whitened)
            _firth_step(whitened, fit, step, curvature, skewness, change, scratch)
        else:
            for a in range(terms):
                step[a] = dot(design[a], fit.residual)
            cholesky_solve(fit.root, step)
        _clear(change)
        for a in range(terms):
            axpy(change, step[a], design[a])

        rise, fall, misplaced = 0.0, 0.0, 0
        for i in range(n):
            margin = change[i] if weights[i] > 0 else -change[i]
            rise, fall = max(rise, margin), max(fall, -margin)
            misplaced += weights[i] * (fit.logit[i] + change[i]) < LAST_STEP
        converged = max(rise, fall) < LAST_STEP
        if not (firth or converged) and (misplaced == 0 or fall < SEPARATION_TOLERANCE * rise):
            return False

        move, before = 1.0, objective
        for _ in range(MAX_HALVINGS):
            axpy(fit.coefficients, move, step)
            axpy(fit.logit, move, change)
            objective = _evaluate(design, weights, firth, fit, scratch)
            if converged or objective >= before - 1e-12 * abs(before):
                break
            move = -abs(move) / 2
        else:
            return False
        if converged:
            return objective > -np.inf
    return False


@inner_kernel
def _evaluate(design: Floats, weights: Floats, firth: bool, fit: Fit, scratch: Floats) -> float:
    """Bring `fit` up to date with its logits. Returns the objective, or −inf where the information is singular."""
    objective = 0.0
    for i in range(len(weights)):
        weight = abs(weights[i])
        margin = fit.logit[i] if weights[i] > 0 else -fit.logit[i]
        odds = np.exp(-abs(margin))
        likelier = 1 / (1 + odds)
        fit.probability[i] = likelier if fit.logit[i] > 0 else odds * likelier
        fit.residual[i] = weights[i] * (odds * likelier if margin > 0 else likelier)
        fit.variance[i] = weight * odds * likelier * likelier
        objective += weight * (np.log(likelier) + min(margin, 0.0))
    _cross_products(design, fit.variance, fit.root, scratch)
    if not cholesky(fit.root):
        return -np.inf
    if firth:
        for a in range(len(design)):
            objective += np.log(fit.root[a, a])
    return objective


@inner_kernel
def whiten(design: Floats, root: Floats, out: Floats) -> None:
    """out = root⁻¹ design: the same model, in terms whose information is the identity."""
    for a in range(len(design)):
        _clear(out[a])
        axpy(out[a], 1 / root[a, a], design[a])
        for b in range(a):
            axpy(out[a], -root[a, b] / root[a, a], out[b])


@inner_kernel
def _firth_step(
    whitened: Floats, fit: Fit, step: Floats, curvature: Floats, skewness: Floats, hat: Floats, scratch: Floats
) -> None:
    """Write into `step` a rise of the penalised likelihood. The arrays after it are work space."""
    terms, n = whitened.shape
    _clear(hat)
    for a in range(terms):
        for i in range(n):
            hat[i] += fit.variance[i] * whitened[a, i] ** 2
    for i in range(n):
        scratch[i] = fit.residual[i] + hat[i] * (0.5 - fit.probability[i])
    for a in range(terms):
        step[a] = dot(whitened[a], scratch)
    # Scoring alone converges slowly under separation, where the penalty is as curved as the likelihood.
    if dot(step, step) < SCORING_GAIN:
        _penalised_curvature(whitened, fit, curvature, skewness, hat, scratch)
        cholesky_solve(curvature, step)
    for a in range(terms - 1, -1, -1):
        step[a] /= fit.root[a, a]
        axpy(step[:a], -step[a], fit.root[a])


@inner_kernel
def _penalised_curvature(
    whitened: Floats, fit: Fit, curvature: Floats, skewness: Floats, hat: Floats, scratch: Floats
) -> None:
    """The Cholesky factor of minus the Hessian, with a ridge where the penalised likelihood is not concave."""
    terms, n = whitened.shape
    p = fit.probability
    for a in range(terms):
        for b in range(a + 1):
            for i in range(n):
                scratch[i] = fit.variance[i] * (1 - 2 * p[i]) * whitened[a, i] * whitened[b, i]
            for c in range(b + 1):
                moment = dot(scratch, whitened[c])
                skewness[a, b * terms + c] = skewness[a, c * terms + b] = moment
                skewness[b, a * terms + c] = skewness[b, c * terms + a] = moment
                skewness[c, a * terms + b] = skewness[c, b * terms + a] = moment
    for i in range(n):
        hat[i] *= 3 * p[i] * (1 - p[i]) - 0.5
    ridge = 0.0
    for _ in range(MAX_HALVINGS):
        _cross_products(whitened, hat, curvature, scratch)
        for a in range(terms):
            curvature[a, a] += 1 + ridge
            for b in range(a + 1):
                curvature[a, b] += dot(skewness[a], skewness[b]) / 2
        if cholesky(curvature):
            break
        ridge = 2 * ridge + 0.1


@inner_kernel
def _cross_products(rows: Floats, weights: Floats, out: Floats, scratch: Floats) -> None:
    """The lower triangle of rows × diag(weights) × rows′."""
    for a in range(len(rows)):
        for i in range(len(weights)):
            scratch[i] = weights[i] * rows[a, i]
        for b in range(a + 1):
            out[a, b] = dot(scratch, rows[b])


@inner_kernel
def _clear(values: Floats) -> None:
    for i in range(len(values)):
        values[i] = 0.0
