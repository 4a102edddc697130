"""The leave-one-out margins of one fitted cell, worked out only as far as is needed to compare it with a rival."""

import math
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.jit import inner_kernel
from panelsmith.learn.loo.dual import (
    ABSENT,
    BASIC,
    BOUND_TOLERANCE,
    FAR,
    FEASIBLE,
    HIGH,
    LOW,
    SLACK,
    STOPPED,
    Dual,
    coefficient,
    follow,
    leave,
)
from panelsmith.learn.loo.fit import Product, is_trusted, optimise, rebuild
from panelsmith.learn.loo.tableau import NEGLIGIBLE, Tableau, apply_sweep, read_row
from panelsmith.learn.loo.vectors import copy

ZERO = 1e-6  # a decision value up to this is low risk, so that rounding never decides a call at exactly 0
SURELY_WRONG = -1e-3
# Hinge losses are compared in whole units. An irrational one keeps exact values, such as 1/32, off its boundaries.
HINGE_UNIT = math.pi * 1e-5
DONE, UNFINISHED = FAR, FAR / 2


class Folds(NamedTuple):
    cost: Floats  # of calling all the patients at a point wrongly
    margin: Floats  # an upper bound on label * f with one of them left out; exact, or at least 1, once DONE
    guess: Floats  # a first-order estimate of that margin, or UNFINISHED or DONE
    diagonal: Floats  # of the full fit's tableau
    trend: Floats  # its row for a change of target
    value: Floats  # the full fit, to which each fold returns
    place: Floats
    bias: Floats


@inner_kernel
def share_sweeps(dual: Dual, tableau: Tableau, folds: Folds) -> None:
    """Make the sweeps so far the base of every fold."""
    diagonal, tally = folds.diagonal, tableau.tally
    if tally.shared == 0:
        for k in range(diagonal.size):
            diagonal[k], folds.trend[k] = 1.0, -dual.label[k]
    for q in range(tally.shared, tally.sweeps):
        row, reciprocal = tableau.pivot_rows[q], tableau.sweeps[q].reciprocal
        apply_sweep(folds.trend, tableau.sweeps[q], row)
        for k in range(diagonal.size):
            diagonal[k] -= reciprocal * row[k] * row[k]
        diagonal[tableau.sweeps[q].point] = -reciprocal
    tally.shared = tally.sweeps


@inner_kernel
def _bias_shift(dual: Dual, points: int) -> tuple[float, bool]:
    """With no coefficient inside its bounds the bias is an interval. Returns the way to its midpoint, which libsvm
    takes too, and whether the bias is unique."""
    down = up = FAR
    for k in range(points):
        place, room = dual.place[k], dual.place[k] * dual.value[k]
        if place == BASIC:
            if -dual.value[k] < dual.low[k] + BOUND_TOLERANCE:
                place = LOW
            elif -dual.value[k] > dual.high[k] - BOUND_TOLERANCE:
                place = HIGH
            else:
                return 0.0, True
        if place == LOW:
            down = min(down, room)
        elif place == HIGH:
            up = min(up, room)
    return (up - down) / 2, False


@inner_kernel
def _is_bounded(dual: Dual) -> bool:
    """Whether C holds any coefficient back."""
    bounded = 0
    for k in range(dual.place.size):
        bounded += dual.place[k] == -dual.label[k]
    return bounded > 0


@inner_kernel
def _wrong(margin: float, label: float) -> bool:
    return (label * margin > ZERO) != (label > 0)


@inner_kernel
def _leave_out(
    dual: Dual, tableau: Tableau, product: Product, folds: Folds, point: int, target: float, stop: float
) -> bool:
    """Set a point's margin, or a bound on it that is under `stop`. Returns whether C mattered to that fold."""
    tally, points = tableau.tally, tableau.cached_sweeps.size
    label, low, high = dual.label[point], dual.low[point], dual.high[point]
    basics, growth, shared = tally.basics, tally.growth, tally.shared
    fewer = low + high - label  # the point's outer bound with one patient less
    excess = max(label * (coefficient(dual, point) - fewer), 0.0)
    if dual.place[point] == BASIC:
        leave(dual, tableau, point, ABSENT)
    dual.place[point], dual.low[point], dual.high[point] = ABSENT, min(fewer, 0.0), max(fewer, 0.0)
    read_row(tableau, point, dual.direction)
    ending = follow(dual, tableau, -label * excess, SLACK, point, (stop - 1) * target)
    dual.place[point] = -label if fewer else ABSENT
    shift, unique = 0.0, True
    if ending != STOPPED:
        if ending == FEASIBLE or not is_trusted(tableau, target):
            optimise(dual, tableau, product, target)
        shift, unique = _bias_shift(dual, points)
    residual = 0.0 if dual.place[point] == BASIC else dual.value[point]
    folds.margin[point] = 1 + label * (residual + shift) / target
    folds.guess[point] = UNFINISHED if ending == STOPPED else DONE
    c_mattered = bool(fewer) or not unique or _is_bounded(dual)

    dual.low[point], dual.high[point] = low, high
    copy(dual.value, folds.value)
    copy(dual.place, folds.place)
    if tally.shared == shared and shared:
        copy(tableau.bias, folds.bias)
        tally.sweeps, tally.basics, tally.growth = shared, basics, growth
    else:  # the fold started the list of sweeps again
        rebuild(dual, tableau, -FAR)
        share_sweeps(dual, tableau, folds)
        copy(folds.bias, tableau.bias)
    return c_mattered


@inner_kernel
def score_cell(
    dual: Dual, tableau: Tableau, product: Product, folds: Folds, target: float, most_loss: float, most_hinge: float
) -> tuple[float, float, bool]:
    """The leave-one-out loss and hinge units, or lower bounds that already exceed (`most_loss`, `most_hinge`).

    Also whether a larger C might give another answer.
    """
    points, margin, guess, cost = tableau.cached_sweeps.size, folds.margin, folds.guess, folds.cost
    errors, c_matters = 0, _is_bounded(dual)
    for k in range(margin.size):
        # Leaving a patient out never helps that patient, so the training margin is the first bound.
        margin[k] = 1 + (0.0 if dual.place[k] == BASIC else dual.label[k] * dual.value[k] / target)
        errors += int(cost[k]) if _wrong(margin[k], dual.label[k]) else 0
    loss = float(errors)
    if loss > most_loss:
        return loss, 0.0, c_matters

    hinge, unique = 0.0, _bias_shift(dual, points)[1]
    for k in range(points):
        hinge += cost[k] * max(1 - margin[k], 0.0)
        alpha, others = abs(coefficient(dual, k)), dual.high[k] - dual.low[k] - 1
        # How fast the margin falls as the path sets out: the squared distance to the span of the other basic points.
        span = folds.diagonal[k] - tableau.bias[k] ** 2 / min(tableau.bias[points], -1.0)
        span = 1 / max(-span, NEGLIGIBLE) if dual.place[k] == BASIC else span
        if alpha < others - BOUND_TOLERANCE or (alpha == 0 and unique):
            guess[k] = DONE
        elif _wrong(margin[k], dual.label[k]):
            guess[k] = UNFINISHED
        else:
            guess[k] = min(margin[k] - (alpha - others) * span / target, 1.0)
    copy(folds.value, dual.value)
    copy(folds.place, dual.place)
    copy(folds.bias, tableau.bias)
    # The likeliest errors first. The last round finishes the known errors, for the sake of the hinge loss.
    for cut in (-1.0, -0.4, 0.0, 0.3, UNFINISHED, DONE):
        for k in range(points):
            if guess[k] >= cut:
                continue
            if loss > most_loss or (loss == most_loss and np.rint(hinge / HINGE_UNIT) > most_hinge):
                return loss, np.rint(hinge / HINGE_UNIT), c_matters
            before, label = margin[k], dual.label[k]
            c_matters |= _leave_out(dual, tableau, product, folds, k, target, -FAR if cut == DONE else SURELY_WRONG)
            loss += cost[k] * (int(_wrong(margin[k], label)) - int(_wrong(before, label)))
            hinge += cost[k] * (max(1 - margin[k], 0.0) - max(1 - before, 0.0))
    return loss, np.rint(hinge / HINGE_UNIT), c_matters
