"""The RBF support vector machine, by sequential minimal optimisation with libsvm's second-order choice of pair.

In terms of the signed dual weights w, it minimises w·Kw / 2 − y·w with the sum of w at 0 and each w between its
bounds. A patient's `residual` is y − Kw, the intercept that would put them exactly on the margin. At the optimum no
weight that can rise has a larger residual than one that can fall.
"""

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.ordering import sort_patients
from panelsmith.learn.rules import SupportVectors
from panelsmith.learn.scoring import radial_basis

TOLERANCE = 1e-3
FINEST_TOLERANCE = 1e-10
MIN_CURVATURE = 1e-12
# Relative differences that are only rounding. A gain comes from a small difference of residuals, and has more of it.
RESIDUAL_TIE, GAIN_TIE = 1e-12, 1e-8
# A weight this close to a bound is there but for rounding. Every step that no bound cuts short is longer.
AT_BOUND = 1e-11
CACHED_VALUES = 2**25  # 256 MB of kernel rows
STEPS_BETWEEN_REVIEWS = 500
BLOCK = 64
# The rows of the solver's state, which has a column for each distinct patient.
WEIGHT, RESIDUAL, LOW, HIGH = range(4)


def fit_svm(x: Floats, case: Bools, *, c: float, gamma: float) -> SupportVectors:
    """The soft-margin SVM with the kernel exp(−gamma × squared distance) and the cost `c`."""
    x, controls = sort_patients(x, case)
    if controls in (0, len(x)):
        return SupportVectors(-1.0 if controls else 1.0, x[:0], np.empty(0), float(gamma))
    points, state = _merge_duplicates(x, controls, float(c))
    # Scores spread in proportion to c × gamma when that is small, and libsvm's fixed tolerance would swamp them.
    _solve(points, state, float(gamma), max(TOLERANCE * min(1.0, c * gamma), FINEST_TOLERANCE))
    support = state[WEIGHT].nonzero()[0]
    return SupportVectors(_intercept(state), points.take(support, axis=0), state[WEIGHT].take(support), float(gamma))


def _merge_duplicates(x: Floats, controls: int, c: float) -> tuple[Floats, Floats]:
    """Equal patients of a class act as one whose bound is the sum of theirs."""
    state = np.zeros((4, len(x)))
    count = _merge(x, controls, c, state)
    return x[:count], np.ascontiguousarray(state[:, :count])


@inner_kernel
def _merge(x: Floats, controls: int, c: float, state: Floats) -> int:
    count = 0
    for i in range(len(x)):
        new = i == 0 or i == controls
        for j in range(x.shape[1]):
            new = new or x[i, j] != x[count - 1, j]
        count += new
        for j in range(x.shape[1]):
            x[count - 1, j] = x[i, j]
        sign = -1.0 if i < controls else 1.0
        state[RESIDUAL, count - 1] = sign
        state[LOW if i < controls else HIGH, count - 1] += sign * c
    return count


def _solve(points: Floats, state: Floats, gamma: float, tolerance: float) -> None:
    """Work on the patients still in play, then bring the others' residuals up to date, until all are optimal."""
    _optimise(points, np.ascontiguousarray(points.T), state, gamma, tolerance)
    playing = np.empty(len(points), dtype=np.bool_)
    while _review(state, playing) > tolerance:
        active, resting = playing.nonzero()[0], (~playing).nonzero()[0]
        part, chosen = state.take(active, axis=1), points[active]
        _optimise(chosen, np.ascontiguousarray(chosen.T), part, gamma, tolerance)
        change = part[WEIGHT] - state[WEIGHT, active]
        state[:, active] = part
        moved = change.nonzero()[0]
        state[RESIDUAL, resting] -= SupportVectors(0.0, chosen[moved], change[moved], gamma).score(points[resting])


@inner_kernel
def _extremes(state: Floats) -> tuple[float, float]:
    """The largest residual among the weights that can rise, and the smallest among those that can fall."""
    top, bottom = -np.inf, np.inf
    for i in range(state.shape[1]):
        if state[WEIGHT, i] < state[HIGH, i] and state[RESIDUAL, i] > top:
            top = state[RESIDUAL, i]
        if state[WEIGHT, i] > state[LOW, i] and state[RESIDUAL, i] < bottom:
            bottom = state[RESIDUAL, i]
    return top, bottom


@inner_kernel
def _review(state: Floats, playing: Bools) -> float:
    """Mark the patients who could be in a violating pair, and return the largest violation."""
    top, bottom = _extremes(state)
    for i in range(len(playing)):
        rises = state[WEIGHT, i] < state[HIGH, i] and state[RESIDUAL, i] >= bottom
        playing[i] = rises or (state[WEIGHT, i] > state[LOW, i] and state[RESIDUAL, i] <= top)
    return top - bottom


@kernel
def _optimise(points: Floats, columns: Floats, state: Floats, gamma: float, tolerance: float) -> None:
    """Step until these patients are well within the tolerance, or until a third of them are out of play."""
    n = len(points)
    weight, residual = state[WEIGHT], state[RESIDUAL]
    cache = np.empty((min(n, CACHED_VALUES // n + 2), n))
    slots, owners = np.zeros(n, np.int64), np.zeros(len(cache) + 1, np.int64)
    # 0 where a weight can move that way and infinite where it cannot, which spares the scans a branch.
    no_rise, no_fall, gain, playing = np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.bool_)
    for k in range(n):
        _mark_bounds(state, k, no_rise, no_fall)
    steps = 0
    while True:
        for k in range(n):
            gain[k] = residual[k] - no_rise[k]
        i = _largest(gain, RESIDUAL_TIE)
        top = gain[i]
        row_i = cache[_cached_row(points, columns, gamma, i, i, cache, slots, owners)]
        violations = 0
        for k in range(n):
            gap, curvature = top - residual[k] - no_fall[k], 2 - 2 * row_i[k]
            violations += gap > tolerance / 2
            gain[k] = gap * abs(gap) / (curvature if curvature > MIN_CURVATURE else MIN_CURVATURE)
        if violations == 0:
            return
        j = _largest(gain, GAIN_TIE)
        row_j = cache[_cached_row(points, columns, gamma, j, i, cache, slots, owners)]
        step = (top - residual[j]) / max(2 - 2 * row_i[j], MIN_CURVATURE)
        step = min(step, min(state[HIGH, i] - weight[i], weight[j] - state[LOW, j]))
        weight[i] += step
        weight[j] -= step
        _mark_bounds(state, i, no_rise, no_fall)
        _mark_bounds(state, j, no_rise, no_fall)
        for k in range(n):
            residual[k] -= step * (row_i[k] - row_j[k])
        steps += 1
        if steps % STEPS_BETWEEN_REVIEWS == 0:
            _review(state, playing)
            left = 0
            for k in range(n):
                left += playing[k]
            if 3 * left < 2 * n:
                return


@inner_kernel
def _largest(values: Floats, tie: float) -> int:
    """The first of those that are equal but for rounding, as a pair's residuals are after its step."""
    where, bar = 0, -np.inf
    for start in range(0, len(values), BLOCK):
        # Counting vectorises and a search does not, so a block is searched only when it holds a larger value.
        block, larger = values[start : start + BLOCK], 0
        for k in range(len(block)):
            larger += block[k] > bar
        for k in range(len(block) if larger else 0):
            if block[k] > bar:
                where, bar = start + k, block[k] + tie * abs(block[k])
    return where


@inner_kernel
def _mark_bounds(state: Floats, k: int, no_rise: Floats, no_fall: Floats) -> None:
    slack = AT_BOUND * min(state[HIGH, k] - state[LOW, k], 1.0)
    no_rise[k] = no_fall[k] = 0.0
    if state[WEIGHT, k] >= state[HIGH, k] - slack:
        state[WEIGHT, k], no_rise[k] = state[HIGH, k], np.inf
    elif state[WEIGHT, k] <= state[LOW, k] + slack:
        state[WEIGHT, k], no_fall[k] = state[LOW, k], np.inf


@inner_kernel
def _cached_row(
    points: Floats, columns: Floats, gamma: float, k: int, keep: int, cache: Floats, slots: Ints, owners: Ints
) -> int:
    """Where the cache holds patient k's row of the kernel matrix. A new row replaces the oldest, unless it is `keep`'s.

    Slots count from 1, so that 0 means none. `owners` holds each slot's patient, after the slot last filled.
    """
    if slots[k] == 0:
        slot = owners[0] % len(cache) + 1
        if slot == slots[keep]:
            slot = slot % len(cache) + 1
        if slots[owners[slot]] == slot:
            slots[owners[slot]] = 0
        owners[0], owners[slot], slots[k] = slot, k, slot
        radial_basis(points[k], columns, gamma, cache[slot - 1])
    return int(slots[k] - 1)


@inner_kernel
def _intercept(state: Floats) -> float:
    """The mean residual of the free vectors, or with none free the middle of the range that is optimal."""
    total, free = 0.0, 0
    for i in range(state.shape[1]):
        if state[LOW, i] < state[WEIGHT, i] < state[HIGH, i]:
            total, free = total + state[RESIDUAL, i], free + 1
    top, bottom = _extremes(state)
    return total / free if free else (top + bottom) / 2
