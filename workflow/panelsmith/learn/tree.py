"""Gini CART, with its cost-complexity penalty chosen by cross-validation inside the training patients.

A tree is grown into a table of nodes in depth-first order, so that a branch is a run of rows. The cost of a node is
its patients' squared error about its share of cases, which is half its size times its Gini impurity.
"""

from functools import lru_cache

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.ordering import cut_between, sort_patients
from panelsmith.learn.rules import Tree
from panelsmith.learn.scoring import LEAF
from panelsmith.sampling import fold_splits, generator

MIN_LEAF = 5
FOLDS = 5
# Gains, penalties and losses within this ratio are equal. The first split, or the smaller tree, then wins.
TIE = 1 + 1e-10
# A node's whole numbers. Its branch is the rows from its own up to END.
COLUMN, ABOVE, PARENT, SIZE, CASES, END = range(6)
# Its real numbers. GAIN is the cost per training patient that its split saves, and PENALTY the one that undoes it.
THRESHOLD, GAIN, PENALTY, HELD_OUT_LOSS = range(4)


def fit_tree(x: Floats, case: Bools, *, seed: int) -> Tree:
    """A leaf's score is the log-odds of its training patients, with half a patient added to each class."""
    x, controls = sort_patients(x, case)
    values = np.ascontiguousarray(x.T)
    return Tree(*_fit(values, values.argsort(), controls, inner_splits(controls, len(x) - controls, seed)))


@lru_cache(maxsize=64)
def inner_splits(controls: int, cases: int, seed: int) -> Bools:
    """Masks over the sorted patients: all of them, and then the training patients of each fold."""
    folds = fold_splits(np.repeat([0, 1], [controls, cases]), FOLDS, generator(seed, "tree"))
    return np.vstack([np.ones(controls + cases, dtype=np.bool_), folds])


@kernel
def _fit(values: Floats, order: Ints, controls: int, splits: Bools) -> tuple[Ints, Floats, Ints, Floats]:
    p, n = values.shape
    most = 2 * (n // MIN_LEAF) + 1
    nodes, reals = np.empty((len(splits), most, 6), np.int64), np.empty((len(splits), most, 4))
    members, pending, inverse = np.empty((p + 2, n + 1), np.int64), np.empty((most, 4), np.int64), np.empty(n + 1)
    for size in range(1, n + 1):
        inverse[size] = 1 / size
    for k in range(len(splits)):
        _start(order, controls, splits[k], members, pending)
        _grow(values, controls, members, pending, inverse, nodes[k], reals[k])
        _weakest_links(nodes[k], reals[k])
        _hold_out(values, controls, splits[k], nodes[k], reals[k])
    return _prune(nodes[0], reals[0], _best_penalty(nodes, reals))


@inner_kernel
def _start(order: Ints, controls: int, training: Bools, members: Ints, pending: Ints) -> None:
    """List the training patients by rising value of each column, and make them the first pending node."""
    size = cases = 0
    for j in range(len(order)):
        size = 0
        for rank in range(len(training)):
            members[j, size] = order[j, rank]
            size += training[np.uint64(order[j, rank])]
    for i in range(controls, len(training)):
        cases += training[i]
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = -1, 0, size, cases


@inner_kernel
def _grow(
    values: Floats, controls: int, members: Ints, pending: Ints, inverse: Floats, nodes: Ints, reals: Floats
) -> None:
    """`pending` is a stack of (parent, start, size, cases)."""
    node, top, patients = 0, 0, pending[0, 2]
    while top >= 0:
        parent, start, size, cases = pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3]
        column, below, cases_below, gain = _best_split(values, controls, members, inverse, start, size, cases)
        nodes[node, COLUMN], nodes[node, PARENT], nodes[node, END] = column, parent, node + 1
        nodes[node, SIZE], nodes[node, CASES] = size, cases
        reals[node, GAIN], reals[node, PENALTY], reals[node, HELD_OUT_LOSS] = gain / patients, 0.0, 0.0
        if parent >= 0:
            nodes[parent, ABOVE] = node
        if column == LEAF:
            top -= 1
        else:
            last, first = members[column, start + below - 1], members[column, start + below]
            reals[node, THRESHOLD] = cut_between(values[column, last], values[column, first])
            _partition(members, column, start, size, below)
            pending[top, 0], pending[top, 1] = node, start + below
            pending[top, 2], pending[top, 3] = size - below, cases - cases_below
            top += 1
            pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3] = node, start, below, cases_below
        node += 1
    for child in range(node - 1, 0, -1):
        nodes[nodes[child, PARENT], END] = nodes[nodes[nodes[child, PARENT], ABOVE], END]


@inner_kernel
def _best_split(
    values: Floats, controls: int, members: Ints, inverse: Floats, start: int, size: int, cases: int
) -> tuple[int, int, int, float]:
    """The column, the patients and the cases below the cut, and the cost that it saves."""
    column, best_below, best_cases, best, bar = LEAF, 0, 0, 0.0, -1.0
    if size < 2 * MIN_LEAF or cases == 0 or cases == size:
        return column, best_below, best_cases, best
    for j in range(len(values)):
        ranked, cases_below = members[j, start:], 0
        for rank in range(size - MIN_LEAF):
            cases_below += ranked[rank] >= controls
            below = rank + 1
            excess = float(cases_below * size - cases * below)
            gain = excess * excess * inverse[below] * inverse[np.uint64(size - below)]
            if gain > bar and below >= MIN_LEAF and values[j, ranked[rank]] < values[j, ranked[below]]:
                column, best_below, best_cases, best, bar = j, below, cases_below, gain / size, gain * TIE
    return column, best_below, best_cases, best


@inner_kernel
def _partition(members: Ints, column: int, start: int, size: int, below: int) -> None:
    """Move the patients below the cut to the front in every column's order. The last two rows are scratch."""
    is_below, spare = members[-2], members[-1]
    for rank in range(size):
        is_below[members[column, start + rank]] = rank < below
    for j in range(len(members) - 2):
        ranked, low = members[j, start:], 0
        for rank in range(size):
            patient = ranked[rank]
            ranked[np.uint64(low)] = spare[np.uint64(rank - low)] = patient
            low += is_below[np.uint64(patient)]
        for rank in range(size - below):
            ranked[np.uint64(below + rank)] = spare[rank]


@inner_kernel
def _weakest_links(nodes: Ints, reals: Floats) -> None:
    """A split lasts up to the best mean gain of any branch that starts with it, and no longer than its parent."""
    for node in range(nodes[0, END] - 1, -1, -1):
        penalty, mean_gain = 0.0, reals[node, GAIN]
        while mean_gain > penalty:
            penalty, total, count, inner = mean_gain, reals[node, GAIN], 1, node + 1
            while inner < nodes[node, END]:
                if reals[inner, PENALTY] > penalty:
                    total, count, inner = total + reals[inner, GAIN], count + 1, inner + 1
                else:
                    inner = nodes[inner, END]
            mean_gain = total / count
        reals[node, PENALTY] = penalty
    for node in range(1, nodes[0, END]):
        reals[node, PENALTY] = min(reals[node, PENALTY], reals[nodes[node, PARENT], PENALTY])


@inner_kernel
def _hold_out(values: Floats, controls: int, training: Bools, nodes: Ints, reals: Floats) -> None:
    """Each node's squared error on the held-out patients who reach it, were it a leaf."""
    for i in range(len(training)):
        node = LEAF if training[i] else 0
        while node != LEAF:
            error = (i >= controls) - nodes[node, CASES] / nodes[node, SIZE]
            reals[node, HELD_OUT_LOSS] += error * error
            if nodes[node, COLUMN] == LEAF:
                break
            node = nodes[node, ABOVE] if values[nodes[node, COLUMN], i] > reals[node, THRESHOLD] else node + 1


@inner_kernel
def _best_penalty(nodes: Ints, reals: Floats) -> float:
    """Try each subtree of the first tree, from its root up, at the geometric mean of the penalties that give it."""
    best, least, upper = np.inf, np.inf, np.inf
    while upper > 0:
        lower = 0.0
        for node in range(nodes[0, 0, END]):
            if reals[0, node, PENALTY] * TIE < upper:
                lower = max(lower, reals[0, node, PENALTY])
        penalty, loss = np.sqrt(lower * upper) if upper < np.inf else upper, 0.0
        for k in range(1, len(nodes)):
            node = 0
            while node < nodes[k, 0, END]:
                if reals[k, node, PENALTY] > penalty:
                    node += 1
                else:
                    loss, node = loss + reals[k, node, HELD_OUT_LOSS], nodes[k, node, END]
        if loss * TIE < least:
            best, least = penalty, loss
        upper = lower
    return best


@kernel
def _prune(nodes: Ints, reals: Floats, penalty: float) -> tuple[Ints, Floats, Ints, Floats]:
    most = nodes[0, END]
    columns, above, kept_as = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    thresholds, scores = np.empty(most), np.empty(most)
    node = count = 0
    while node < most:
        splits, cases = reals[node, PENALTY] > penalty, nodes[node, CASES]
        columns[count], thresholds[count] = (nodes[node, COLUMN], reals[node, THRESHOLD]) if splits else (LEAF, 0.0)
        above[count], scores[count] = LEAF, np.log((cases + 0.5) / (nodes[node, SIZE] - cases + 0.5))
        kept_as[node] = count
        if node > 0:
            above[kept_as[nodes[node, PARENT]]] = count
        node, count = node + 1 if splits else nodes[node, END], count + 1
    return columns[:count], thresholds[:count], above[:count], scores[:count]
