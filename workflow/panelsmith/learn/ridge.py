"""Ridge logistic and ridge Cox regression, by one Newton solver."""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.jit import inner_kernel
from panelsmith.learn.linalg import axpy, cholesky, cholesky_solve, dot
from panelsmith.learn.ranks import Outcome

# The fit ends with the step that promises less than this gain in log-likelihood.
GAIN_TOLERANCE = 1e-5
MAX_STEPS = 100


class Ridge(NamedTuple):
    """`gain` is the rise in penalised log-likelihood over the model with no columns.

    `residuals` are each patient's events less those expected, and `weights` the variance of that, at the last step.
    """

    coefficients: Floats
    gain: float
    residuals: Floats
    weights: Floats


def fit_ridge(x: Floats, outcome: Outcome, penalty: float) -> Ridge:
    """Maximise the log-likelihood less penalty × |coefficients|² / 2, for a (patients, columns) matrix.

    Cox ties are Breslow's. A logistic fit has a free intercept, and needs both classes.
    """
    order = np.arange(len(x)) if outcome.time is None else np.argsort(-outcome.time, kind="stable")
    time = np.empty(0) if outcome.time is None else outcome.time[order].astype(np.float64)
    design = np.ones((x.shape[1] + 1, len(x)))
    design[1:] = x[order].T
    by_term, information = np.zeros((3, len(design))), np.empty((len(design), len(design)))
    if outcome.time is None:
        by_term[0, 0] = np.log(np.count_nonzero(outcome.event) / np.count_nonzero(~outcome.event))
    by_patient, terms = np.empty((4, len(x))), np.empty((2, len(x)))
    gain = _newton(design, outcome.event[order], time, float(penalty), by_term, information, by_patient)
    terms[:, order] = by_patient[1:3]
    return Ridge(by_term[0, 1:], gain, *terms)


@inner_kernel
def _logistic_terms(eta: Floats, case: Bools, residual: Floats, weight: Floats) -> float:
    log_likelihood = 0.0
    for i in range(len(eta)):
        odds = np.exp(-abs(eta[i]))
        probability = (1.0 if eta[i] > 0 else odds) / (1 + odds)
        residual[i] = case[i] - probability
        weight[i] = odds / ((1 + odds) * (1 + odds))
        log_likelihood -= np.log(1 + odds) + (0.0 if case[i] == (eta[i] > 0) else abs(eta[i]))
    return log_likelihood


@inner_kernel
def _cox_terms(risk: Floats, event: Bools, time: Floats, residual: Floats, weight: Floats) -> float:
    """Turns the linear predictor `risk` into its exponential."""
    log_likelihood = at_risk = events = hazard = 0.0
    for i in range(len(risk)):
        log_likelihood += event[i] * risk[i]
        risk[i] = np.exp(risk[i])
        at_risk += risk[i]
        events += event[i]
        weight[i] = 0.0
        if events > 0 and (i + 1 == len(risk) or time[i + 1] < time[i]):
            log_likelihood -= events * np.log(at_risk)
            weight[i] = events / at_risk
            events = 0.0
    for i in range(len(risk) - 1, -1, -1):
        hazard += weight[i]
        weight[i] = risk[i] * hazard
        residual[i] = event[i] - weight[i]
    return log_likelihood


@inner_kernel
def _centre_on_risk_sets(
    x: Floats, risk: Floats, event: Bools, time: Floats, sums: Floats, information: Floats
) -> None:
    """Take each event's outer product of its risk set's mean from the lower triangle of `information`."""
    at_risk = events = 0.0
    for j in range(len(x)):
        sums[j] = 0.0
    for i in range(len(risk)):
        at_risk += risk[i]
        events += event[i]
        for j in range(len(x)):
            sums[j] += risk[i] * x[j, i]
        if events > 0 and (i + 1 == len(risk) or time[i + 1] < time[i]):
            for j in range(len(x)):
                share = events * sums[j] / at_risk / at_risk
                for k in range(j + 1):
                    information[j, k] -= share * sums[k]
            events = 0.0


@inner_kernel
def _newton(
    x: Floats, event: Bools, time: Floats, penalty: float, by_term: Floats, information: Floats, by_patient: Floats
) -> float:
    """The first row of `x` is ones. `time` falls, or is empty for a logistic fit.

    The first row of `by_term` goes from the start to the solution, and the gain is returned. All else is scratch.
    """
    beta, step, gradient = by_term[0], by_term[1], by_term[2]
    eta, residual, weight, weighted = by_patient[0], by_patient[1], by_patient[2], by_patient[3]
    cox, start, best, promised = len(time) > 0, 0.0, -np.inf, 0.0
    for count in range(MAX_STEPS):
        for i in range(len(eta)):
            eta[i] = 0.0
        for j in range(len(x)):
            axpy(eta, beta[j], x[j])
        value = _cox_terms(eta, event, time, residual, weight) if cox else _logistic_terms(eta, event, residual, weight)
        value -= penalty * (dot(beta, beta) - beta[0] * beta[0]) / 2
        if not best <= value < np.inf:
            for j in range(len(x)):
                step[j] /= 2
                beta[j] -= step[j]
            continue
        start, best = start if count else value, value
        for j in range(len(x)):
            for i in range(len(eta)):
                weighted[i] = weight[i] * x[j, i]
            for k in range(j + 1):
                information[j, k] = dot(weighted, x[k])
        if cox:
            _centre_on_risk_sets(x, eta, event, time, step, information)
        for j in range(len(x)):
            # Cox's likelihood ignores the intercept, so there a penalty holds it at 0.
            shrink = penalty if j or cox else 0.0
            information[j, j] += shrink
            step[j] = gradient[j] = dot(residual, x[j]) - shrink * beta[j]
        if not cholesky(information):
            break
        cholesky_solve(information, step)
        axpy(beta, 1.0, step)
        promised = dot(gradient, step) / 2
        if promised < GAIN_TOLERANCE:
            break
    return best - start + promised
