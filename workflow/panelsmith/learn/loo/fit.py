"""Bring any feasible solution to the optimum: a primal active-set method that checks itself against the kernel."""

from typing import NamedTuple

from panelsmith.arrays import Floats
from panelsmith.jit import inner_kernel
from panelsmith.learn.loo.dual import (
    ABSENT,
    BASIC,
    BOUND_TOLERANCE,
    FAR,
    HIGH,
    LOW,
    NOBODY,
    RESIDUAL_TOLERANCE,
    Dual,
    coefficient,
    enter,
    follow,
    leave,
    longest_step,
    slide_bias,
)
from panelsmith.learn.loo.tableau import NEGLIGIBLE, Tableau, apply_sweep, clear, is_nearly_full, read_row, record_sweep
from panelsmith.learn.loo.vectors import add_multiple, copy

SMALLEST_PIVOT = 1e-14
TRUSTED_GROWTH = 1e8


class Product(NamedTuple):
    """The kernel times the coefficients last checked. The next check pays only for those that have changed."""

    coefficients: Floats
    result: Floats


@inner_kernel
def is_trusted(tableau: Tableau, target: float) -> bool:
    """Whether the pivots so far leave rounding errors far too small to need a check."""
    return bool(tableau.tally.growth * max(target, 1 / target) < TRUSTED_GROWTH)


@inner_kernel
def is_stale(tableau: Tableau, sweeps: int) -> bool:
    """Whether so many sweeps have undone one another that it pays to start the list again."""
    return bool(sweeps > 2 * tableau.tally.basics + 32) or is_nearly_full(tableau)


@inner_kernel
def rebuild(dual: Dual, tableau: Tableau, smallest_pivot: float) -> bool:
    """Sweep the basic points afresh, which also sheds rounding errors. False if they are singular."""
    clear(tableau)
    regular = True
    for point in range(tableau.cached_sweeps.size):
        if dual.place[point] == BASIC:
            regular &= enter(dual, tableau, point, smallest_pivot)
    return regular


@inner_kernel
def start(dual: Dual, tableau: Tableau, product: Product, guess: Floats, scale: float) -> None:
    """Take `scale` times `guess` as the coefficients, or zeros if its basis is singular."""
    for k in range(product.result.size):
        product.coefficients[k] = product.result[k] = 0.0
    while True:
        for k in range(tableau.cached_sweeps.size):
            value, low, high = scale * guess[k] if scale else 0.0, dual.low[k], dual.high[k]
            place = LOW if value < low + BOUND_TOLERANCE else HIGH if value > high - BOUND_TOLERANCE else BASIC
            dual.value[k], dual.place[k] = -value, place if low < high else ABSENT
        if rebuild(dual, tableau, SMALLEST_PIVOT):
            return
        scale = 0.0


@inner_kernel
def _check(dual: Dual, tableau: Tableau, product: Product, target: float, allowed: float) -> bool:
    """Recompute the residuals from the kernel, and say whether they are optimal within `allowed`.

    Those that should be zero, and the coefficients' sum, are left in `direction`.
    """
    points, reference = tableau.cached_sweeps.size, 0
    for k in range(points):
        now = coefficient(dual, k)
        if now != product.coefficients[k]:
            add_multiple(product.result, now - product.coefficients[k], tableau.kernel[k])
            product.coefficients[k] = now
        if dual.place[k] == BASIC:
            reference = k
    bias = target * dual.label[reference] - product.result[reference]
    dual.direction[points] = product.result[points]
    optimal = abs(product.result[points]) < allowed
    for k in range(points):
        residual, place = product.result[k] + bias - target * dual.label[k], dual.place[k]
        dual.value[k] = -product.coefficients[k] if place == BASIC else residual
        dual.direction[k] = residual if place == BASIC else 0.0
        optimal &= (abs(residual) if place == BASIC else 0.0 if place == ABSENT else -place * residual) < allowed
    return bool(optimal)


@inner_kernel
def _release(dual: Dual, tableau: Tableau, point: int) -> None:
    """Move a coefficient off its bound, until its residual is zero or it meets its other bound."""
    tally, points = tableau.tally, tableau.cached_sweeps.size
    sign, position = dual.place[point], coefficient(dual, point)
    read_row(tableau, point, dual.direction)
    dual.place[point] = ABSENT
    while tally.basics:
        across = max(dual.high[point] - position if sign == LOW else position - dual.low[point], 0.0)
        step, blocker = longest_step(dual, tableau.bias, points, sign, FAR, across)
        best = max(-sign * dual.value[point], 0.0) / max(sign * dual.rate[point], NEGLIGIBLE)
        taken = min(step, best)
        add_multiple(dual.value, taken, dual.rate)
        position += sign * taken
        if taken == across:
            dual.place[point] = -sign
            return
        if taken != step or blocker == NOBODY:
            break
        leave(dual, tableau, blocker, LOW if dual.rate[blocker] > 0 else HIGH)
        apply_sweep(dual.direction, tableau.sweeps[tally.sweeps - 1], tableau.pivot_rows[tally.sweeps - 1])
    if not tally.basics:
        slide_bias(dual, points, point)
    copy(tableau.pivot_rows[tally.sweeps], dual.direction)
    record_sweep(tableau, point, LOW)
    dual.value[point], dual.place[point] = -position, BASIC


@inner_kernel
def _release_all(dual: Dual, tableau: Tableau, allowed: float) -> bool:
    """Release the worst residual until none is wrong by over `allowed`. False if it lost its way."""
    tally, points = tableau.tally, tableau.cached_sweeps.size
    for _ in range(20 * points + 100):
        point, worst = NOBODY, allowed
        for k in range(points):
            wrong = -dual.place[k] * dual.value[k]
            if wrong > worst and dual.place[k] != ABSENT:
                point, worst = k, wrong
        if point == NOBODY:
            return True
        if is_stale(tableau, tally.sweeps - tally.shared) and not rebuild(dual, tableau, SMALLEST_PIVOT):
            return False
        _release(dual, tableau, point)
    return False


@inner_kernel
def optimise(dual: Dual, tableau: Tableau, product: Product, target: float) -> None:
    """Reach the optimum from any coefficients within their bounds.

    Where rounding defeats that, it starts again from zero with a wider tolerance. So it always ends.
    """
    allowed = RESIDUAL_TOLERANCE
    while True:
        for attempt in range(4):
            if _check(dual, tableau, product, target, allowed):
                return
            if (attempt > 1 or is_nearly_full(tableau)) and not rebuild(dual, tableau, SMALLEST_PIVOT):
                break
            # A Newton step: the errors that the check has left in `direction` become a row of the tableau.
            for q in range(tableau.tally.sweeps):
                apply_sweep(dual.direction, tableau.sweeps[q], tableau.pivot_rows[q])
            follow(dual, tableau, 1.0, FAR, NOBODY, -FAR)
            if not _release_all(dual, tableau, allowed / 2):
                break
            if is_trusted(tableau, target):
                return
        start(dual, tableau, product, product.coefficients, 0.0)
        allowed *= 2
