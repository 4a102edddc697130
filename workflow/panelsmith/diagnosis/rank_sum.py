"""Two-sided Wilcoxon rank-sum tests of every marker, in time linear in the patients."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.diagnosis.rank_tail import HEAVY_TIE, conditional_p
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.ranks import count_ties

# With fewer patients than this in a class, the normal approximation hides even a marker that separates the classes.
SMALL_CLASS = 10
# A patient's weight counts them in its low bits and a case in its high ones, so that one sum gives both counts.
_CASE = 32
_PATIENTS = 2**_CASE - 1


class RankSums(NamedTuple):
    """An entry for each marker. Where `exact`, `p` is from the permutation distribution; elsewhere it is asymptotic."""

    p: Floats
    p_asymptotic: Floats
    auc: Floats
    exact: Bools
    constant: Bools


def rank_sum_tests(
    features: Features, case: Bools, *, exact_below: float, doubtful: Callable[[Floats, Floats], Bools] | None = None
) -> RankSums:
    """Of markers without gaps. Only an asymptotic p under `exact_below` is ever replaced.

    The exact p is known beforehand to lie between two bounds. With `doubtful`, it is worked out only for the markers
    that this picks, given all markers' bounds.
    """
    store, markers = features.store, len(features.schema.markers)
    assert not store.lacks_markers[features.rows].any()
    label = np.zeros(store.values.shape[1], dtype=np.int64)
    label[features.rows] = 1 + (case.astype(np.int64) << _CASE)
    values, order, below = store.values[:markers], store.order[:markers], float(exact_below)
    *columns, least, most = _test_markers(values, order, label, below, doubtful is not None)
    tests = RankSums._make(columns)
    if doubtful and (put_off := least < most).any():
        rows = put_off & doubtful(least, most)
        tests.p[rows] = _test_markers(values[rows], order[rows], label, below, False)[0]
    return tests


@kernel
def _test_markers(
    values: Floats, order: Ints, label: Ints, exact_below: float, put_off: bool
) -> tuple[Floats, Floats, Floats, Bools, Bools, Floats, Floats]:
    markers, n, cases = len(values), 0, 0
    for i in range(len(label)):
        n, cases = n + (label[i] & _PATIENTS), cases + (label[i] >> _CASE)
    log_factorial = np.empty(n + 1)
    for i in range(n + 1):
        log_factorial[i] = math.lgamma(i + 1.0)
    pairs, small = float(cases * (n - cases)), min(cases, n - cases) < SMALL_CLASS

    p, asymptotic, auc = np.empty(markers), np.empty(markers), np.empty(markers)
    exact, constant = np.empty(markers, dtype=np.bool_), np.empty(markers, dtype=np.bool_)
    least, most = np.empty(markers), np.empty(markers)
    below, tie = np.empty(len(label) + 1, dtype=np.int64), np.empty(len(label), dtype=np.int64)
    sizes = np.empty(n + 1, dtype=np.int64)
    for j in range(markers):
        ties = count_ties(values[j], order[j], label, below, tie)
        total, largest, squares, distinct = _sum_scores(below, ties, n)
        constant[j] = largest == n
        sd = np.sqrt(pairs * squares / (n * (n - 1.0)))
        z = (abs(total) - 1) / sd
        p[j] = asymptotic[j] = math.erfc(z / np.sqrt(2.0)) if abs(total) > 1 else 1.0
        auc[j] = 0.5 + total / (2 * pairs)
        exact[j] = p[j] < exact_below and total != 0 and (small or largest >= HEAVY_TIE * n)
        down = up = 0.0
        if exact[j] and put_off and not small:
            down, up = _slack(z, min(cases, n - cases) / n, n - largest, n / (distinct - 1) / sd)
        elif exact[j]:
            groups = 0
            for g in range(ties):
                sizes[groups] = (below[g + 1] - below[g]) & _PATIENTS
                groups += sizes[groups] > 0
            p[j] = conditional_p(sizes[:groups], cases, total, log_factorial)
        least[j], most[j] = (p[j] * np.exp(-down), p[j] * np.exp(min(up, 700))) if down else (p[j], p[j])
    return p, asymptotic, auc, exact, constant, least, most


@inner_kernel
def _slack(z: float, share: float, outside: int, step: float) -> tuple[float, float]:
    """How far the log of the exact p may lie below that of the asymptotic one, and above it. See docs/selection.md.

    The smaller class is this `share` of all, and so many patients are `outside` the largest tie. The sum moves in steps
    of about `step` standard deviations.
    """
    expected = share * outside
    lumps, tail = 8 / expected**2 + z * step * 2 / 3, z**4 / expected / 12
    return lumps + tail, lumps + tail * (1 - 2 * share)


@inner_kernel
def _sum_scores(below: Ints, ties: int, n: int) -> tuple[int, int, float, int]:
    """The cases' sum of scores, the size of the largest tie, everyone's sum of squared scores, and the ties' number."""
    total = largest = squares = distinct = 0
    for g in range(ties):
        weight = below[g + 1] - below[g]
        size, score = weight & _PATIENTS, ((below[g + 1] + below[g]) & _PATIENTS) - n
        total, largest, squares = total + (weight >> _CASE) * score, max(largest, size), squares + size * score * score
        distinct += size > 0
    return total, largest, float(squares), distinct
