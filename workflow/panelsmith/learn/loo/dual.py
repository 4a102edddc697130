"""A solution of the SVM's dual, and the moves that change it.

Everything is divided by C: a point's coefficient lies between 0 and its label times its number of patients, and its
residual is (f - label) / C. So C enters only as `target`, 1 / C.
"""

from typing import Any, NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.jit import inner_kernel
from panelsmith.learn.loo.tableau import Tableau, apply_sweep, is_nearly_full, read_row, record_sweep
from panelsmith.learn.loo.vectors import add_multiple, padded

# A point's place. At LOW or HIGH, it is optimal when place * residual >= 0.
LOW, BASIC, HIGH, ABSENT = 1.0, 0.0, -1.0, 2.0
# How `follow` ended.
OPTIMAL, FEASIBLE, STOPPED = 0, 1, 2
FAR = 1e30
RESIDUAL_TOLERANCE = 1e-9
SLACK = RESIDUAL_TOLERANCE / 2
BOUND_TOLERANCE = 1e-8
RATE_TOLERANCE = 1e-12
SMALLEST_PATH_PIVOT = 1e-9
NOBODY: Any = np.int64(-1)  # not a literal, for which Numba would compile the callee again
INDEX_BITS = 2**14 - 1  # room for a point's index in the last bits of a step length


class Dual(NamedTuple):
    label: Floats  # +1 for high risk, -1 for low
    low: Floats  # the bounds on each coefficient
    high: Floats
    place: Floats
    value: Floats  # minus the coefficient of a basic point, and the residual of any other
    direction: Floats  # the tableau row that is being followed
    rate: Floats  # how fast `value` changes along it, once the bias keeps the coefficients' sum at 0


def new_dual(points: int) -> Dual:
    dual = Dual(*padded(points, len(Dual._fields)))
    dual.place[points:] = ABSENT
    return dual


@inner_kernel
def coefficient(dual: Dual, point: int) -> float:
    place, low, high = dual.place[point], dual.low[point], dual.high[point]
    free = min(max(-dual.value[point], low), high)
    return float(free if place == BASIC else low if place == LOW else high)


@inner_kernel
def longest_step(dual: Dual, bias: Floats, points: int, sign: float, slack: float, most: float) -> tuple[float, int]:
    """Set `rate`, and find the first point whose coefficient meets a bound or whose residual goes `slack` past zero.

    Returns the step at which its place changes, and the point; or `most` and NOBODY.
    """
    direction, rates, values, places, low, high = dual.direction, dual.rate, dual.value, dual.place, dual.low, dual.high
    shift = -direction[points] / bias[points]
    for k in range(rates.size):
        rates[k] = sign * (direction[k] + shift * bias[k])
    # Positive floats sort as their bits do. An integer minimum vectorises, where a float's argmin does not.
    least = np.float64(FAR).view(np.int64)
    for k in range(rates.size):
        rate, value, place = rates[k], values[k], places[k]
        up, down, speed = -low[k] - value, value + high[k], abs(rate)
        room = (up if rate > 0 else down) if place == BASIC else place * value + slack
        blocks = (speed > RATE_TOLERANCE) & (place * rate <= 0) & (place != ABSENT)
        step = (room if room > 0 else 0.0) / speed if blocks else FAR
        least = min(least, np.float64(step).view(np.int64) & (2**63 - 1 - INDEX_BITS) | k)
    point = int(least & INDEX_BITS)
    if least >= np.float64(most).view(np.int64):
        return most, NOBODY
    edge = 0.0 if places[point] != BASIC else -low[point] if rates[point] > 0 else -high[point]
    return min(max((edge - values[point]) / rates[point], 0.0), most), point


@inner_kernel
def enter(dual: Dual, tableau: Tableau, point: int, smallest_pivot: float) -> bool:
    """Make a point basic, unless it is nearly a combination of those that are."""
    row = tableau.pivot_rows[tableau.tally.sweeps]
    read_row(tableau, point, row)
    if not row[point] >= smallest_pivot:
        return False
    record_sweep(tableau, point, LOW)
    dual.value[point], dual.place[point] = -coefficient(dual, point), BASIC
    return True


@inner_kernel
def leave(dual: Dual, tableau: Tableau, point: int, place: float) -> None:
    read_row(tableau, point, tableau.pivot_rows[tableau.tally.sweeps])
    record_sweep(tableau, point, HIGH)
    dual.value[point], dual.place[point] = 0.0, place


@inner_kernel
def slide_bias(dual: Dual, points: int, point: int) -> None:
    """With no basic point the bias is free. Move it until this point's residual is zero."""
    shift = dual.value[point]
    for k in range(points):
        dual.value[k] -= shift


@inner_kernel
def follow(dual: Dual, tableau: Tableau, amount: float, slack: float, left_out: int, floor: float) -> int:
    """Move `amount` along `direction`, changing the basis wherever the optimum does.

    Past a pivot too small to trust, or with a `slack` of FAR, residuals may take the wrong sign and the result is only
    FEASIBLE. While optimal, it is STOPPED once the `left_out` point's signed residual is under `floor`.
    """
    tally, points = tableau.tally, tableau.cached_sweeps.size
    sign, left = (1.0 if amount > 0 else -1.0), abs(amount)
    while left > 0 and tally.sweeps < tableau.sweeps.size:
        if is_nearly_full(tableau):
            slack = FAR
        if tally.basics == 0:
            able, point, gap = (HIGH if sign * dual.direction[points] > 0 else LOW), NOBODY, FAR
            for k in range(points):
                if dual.place[k] == able and able * dual.value[k] < gap:
                    point, gap = k, able * dual.value[k]
            if point == NOBODY:
                break
            slide_bias(dual, points, point)
            if not enter(dual, tableau, point, -FAR):  # its row is NaN
                break
        else:
            step, point = longest_step(dual, tableau.bias, points, sign, slack, left)
            add_multiple(dual.value, step, dual.rate)
            left -= step
            if not left > RATE_TOLERANCE:
                return OPTIMAL if slack < FAR else FEASIBLE
            if slack < FAR and dual.label[left_out] * dual.value[left_out] < floor:
                return STOPPED
            if dual.place[point] == BASIC:
                leave(dual, tableau, point, LOW if dual.rate[point] > 0 else HIGH)
            elif not enter(dual, tableau, point, SMALLEST_PATH_PIVOT):
                if slack == FAR:  # only rates that rounding has blown up can cross that much slack
                    break
                slack = FAR
                continue
        apply_sweep(dual.direction, tableau.sweeps[tally.sweeps - 1], tableau.pivot_rows[tally.sweeps - 1])
    return FEASIBLE if left else OPTIMAL
