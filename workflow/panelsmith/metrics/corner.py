"""The point of a ROC curve that is nearest its corner, (0, 1). It weighs both classes alike."""

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.jit import kernel

# Sums in another order differ by rounding, which must not break a tie.
TIE = 1e-11


@kernel
def nearest_corner(cases: Floats, controls: Floats, either_way: bool) -> tuple[int, bool]:
    """Of candidates that each set apart these shares of the two classes, the first of the nearest.

    Those set apart are called negative or, if `either_way` and the second result says so, positive.
    """
    best, positive, least = 0, False, np.inf
    for candidate in range(len(cases)):
        if_negative = cases[candidate] ** 2 + (1 - controls[candidate]) ** 2
        if_positive = (1 - cases[candidate]) ** 2 + controls[candidate] ** 2 if either_way else np.inf
        if min(if_negative, if_positive) < least - TIE:
            best, positive, least = candidate, if_positive < if_negative - TIE, min(if_negative, if_positive)
    return best, positive


def corner_threshold(scores: Floats, case: Bools) -> float:
    """For calling a case above it: midway between two of the scores."""
    values, rank = np.unique(scores, return_inverse=True)
    missed, cleared = (np.cumsum(np.bincount(rank, members)) / members.sum() for members in (case, ~case))
    best, _ = nearest_corner(missed, cleared, False)
    return float(values[best : best + 2].mean())
