"""Squared distances between patients, held in the lower triangle, and the kernel matrices that they give."""

import math

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.jit import inner_kernel
from panelsmith.learn.loo.tableau import NEGLIGIBLE

VANISHING = -math.log(NEGLIGIBLE)


@inner_kernel
def _distance(x: Floats, a: int, b: int) -> float:
    total = 0.0
    for column in range(x.shape[1]):
        total += (x[a, column] - x[b, column]) ** 2
    return total


@inner_kernel
def fill_distances(x: Floats, out: Floats) -> None:
    for a in range(len(x)):
        for b in range(a):
            out[a, b] = _distance(x, a, b)


@inner_kernel
def subtract_distances(whole: Floats, dropped: Floats, kept: Floats, out: Floats) -> None:
    """The distances over the `kept` columns, from those over the `kept` and the `dropped`."""
    for a in range(len(whole)):
        for b in range(a):
            rest = whole[a, b] - _distance(dropped, a, b)
            # A subtraction that cancels would lose digits, and hide duplicates.
            out[a, b] = rest if rest > whole[a, b] / 4 else _distance(kept, a, b)


@inner_kernel
def find_twins(distances: Floats, high_risk: Bools, twin: Ints) -> None:
    """Each patient's first twin: one with the same values and the same label, who may be that very patient."""
    for a in range(twin.size):
        b = 0
        while b < a and (distances[a, b] > 0 or high_risk[a] != high_risk[b]):
            b += 1
        twin[a] = b


@inner_kernel
def fill_kernel(kernel: Floats, distances: Floats, patients: Ints, sigma: float) -> None:
    for a in range(patients.size):
        row = distances[patients[a]]
        for b in range(a):
            exponent = row[patients[b]] / sigma
            kernel[a, b] = kernel[b, a] = math.exp(-exponent) if exponent < VANISHING else 0.0
        kernel[a, a] = kernel[a, patients.size] = 1.0


@inner_kernel
def advance_kernel(kernel: Floats, previous: Floats) -> None:
    """Put the square of `previous`, which is the kernel at half its σ, in `kernel`; and `kernel` in `previous`."""
    for a in range(len(kernel)):
        now, before = kernel[a], previous[a]
        for b in range(now.size):
            square = before[b] * before[b]
            before[b], now[b] = now[b], square if square > NEGLIGIBLE else 0.0
