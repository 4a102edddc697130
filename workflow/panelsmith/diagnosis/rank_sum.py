"""Two-sided Wilcoxon rank-sum tests of every marker, in time linear in the patients."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.diagnosis.rank_tail import HEAVY_TIE, conditional_p
from panelsmith.jit import inner_kernel, kernel

# With fewer patients than this in a class, the normal approximation hides even a marker that separates the classes.
SMALL_CLASS = 10
# Ties are mild when the smaller class expects this many patients outside the largest. In real cohorts the exact p is
# then 0.6 to 1.1 times an asymptotic one of over 0.001, and never more than that times a smaller one.
MILD, LEAST_RATIO, MOST_RATIO, BOUNDED_ABOVE = 8.0, 0.5, 1.25, 1e-3
_ABSENT = -1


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

    Where ties are mild, the exact p is known beforehand to lie between two bounds. It is then worked out only for the
    markers that are `doubtful`, given all markers' bounds.
    """
    store, markers = features.store, len(features.schema.markers)
    assert not store.lacks_markers[features.rows].any()
    label = np.full(store.values.shape[1], _ABSENT)
    label[features.rows] = case
    values, order, below = store.values[:markers], store.order[:markers], float(exact_below)
    *columns, put_off = _test_markers(values, order, label, below, MILD if doubtful else np.inf)
    tests = RankSums._make(columns)
    if doubtful and put_off.any():
        least = np.where(tests.p > BOUNDED_ABOVE, LEAST_RATIO * tests.p, 0)
        rows = put_off & doubtful(np.where(put_off, least, tests.p), np.where(put_off, MOST_RATIO, 1) * tests.p)
        tests.p[rows] = _test_markers(values[rows], order[rows], label, below, np.inf)[0]
    return tests


@kernel
def _test_markers(
    values: Floats, order: Ints, label: Ints, exact_below: float, mild: float
) -> tuple[Floats, Floats, Floats, Bools, Bools, Bools]:
    markers, n, cases = len(values), 0, 0
    for i in range(len(label)):
        n, cases = n + (label[i] != _ABSENT), cases + (label[i] == 1)
    log_factorial = np.empty(n + 1)
    for i in range(n + 1):
        log_factorial[i] = math.lgamma(i + 1.0)
    pairs, small = float(cases * (n - cases)), min(cases, n - cases) < SMALL_CLASS

    p, asymptotic, auc = np.empty(markers), np.empty(markers), np.empty(markers)
    exact, constant = np.empty(markers, dtype=np.bool_), np.empty(markers, dtype=np.bool_)
    put_off = np.zeros(markers, dtype=np.bool_)
    ranked, labels, sizes = np.empty(n + 1), np.empty(n + 1, dtype=np.int64), np.empty(n + 1, dtype=np.int64)
    for j in range(markers):
        _rank_patients(values[j], order[j], label, ranked, labels)
        groups, total, largest, squares = _group_ties(ranked[:n], labels, sizes)
        constant[j] = groups == 1
        z = (abs(total) - 1) / np.sqrt(pairs * squares / (n * (n - 1.0)))
        p[j] = asymptotic[j] = math.erfc(z / np.sqrt(2.0)) if abs(total) > 1 else 1.0
        auc[j] = 0.5 + total / (2 * pairs)
        exact[j] = p[j] < exact_below and total != 0 and (small or largest >= HEAVY_TIE * n)
        put_off[j] = exact[j] and not small and min(cases, n - cases) * (n - largest) >= mild * n
        if exact[j] and not put_off[j]:
            p[j] = conditional_p(sizes[:groups], cases, total, log_factorial)
    return p, asymptotic, auc, exact, constant, put_off


@inner_kernel
def _rank_patients(values: Floats, order: Ints, label: Ints, ranked: Floats, labels: Ints) -> None:
    """Write the patients' values and labels in rising order."""
    n = 0
    for i in range(len(order)):
        # An absent patient is overwritten by the next: a branch here would be mispredicted.
        patient = np.uint64(order[i])
        ranked[n], labels[n] = values[patient], label[patient]
        n += label[patient] != _ABSENT


@inner_kernel
def _group_ties(ranked: Floats, labels: Ints, sizes: Ints) -> tuple[int, int, int, float]:
    """Write the size of each group of equal values.

    Returns the number of groups, the cases' sum of scores, the largest size and everyone's sum of squared scores.
    """
    n = len(ranked)
    groups, total, largest, squares, start, cases = 0, 0, 0, 0.0, 0, 0
    for i in range(n):
        cases += labels[i]
        if i + 1 == n or ranked[i + 1] != ranked[i]:
            size, score = i + 1 - start, start + i + 1 - n
            sizes[groups] = size
            total, largest, squares = total + cases * score, max(largest, size), squares + size * score * score
            groups, start, cases = groups + 1, i + 1, 0
    return groups, total, largest, squares
