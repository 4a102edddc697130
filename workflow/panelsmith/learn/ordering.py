"""Orders of training patients, and the cuts between them."""

from functools import cache

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.jit import inner_kernel
from panelsmith.learn.scoring import linear_scores


def sort_patients(x: Floats, case: Bools) -> tuple[Floats, int]:
    """The rows in an order that depends on their values alone, controls first, and the number of controls.

    A fit that starts from it cannot depend on row order, not even in its rounding. Equal rows of a class are adjacent.
    """
    order = linear_scores(np.ascontiguousarray(x), 0.0, _direction(x.shape[1])).argsort()
    order = order[case[order].argsort(kind="stable")]
    return x.take(order, axis=0), len(case) - int(np.count_nonzero(case))


@cache
def _direction(columns: int) -> Floats:
    """No whole multiples of these cancel, so rows of scores or counts that differ get different positions."""
    return np.asarray(np.sin(np.arange(1.0, columns + 1)))


@inner_kernel
def cut_between(low: float, high: float) -> float:
    """Just past the midpoint, so that a new value exactly halfway falls on the low side in any unit."""
    cut = low + (high - low) * (0.5 + 1e-9)
    return cut if cut < high else low
