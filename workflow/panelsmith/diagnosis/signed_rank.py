"""Two-sided tests of every marker within matched sets: aligned signed ranks, which for pairs is Wilcoxon's test."""

import math
from statistics import NormalDist

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features, Schema
from panelsmith.diagnosis.matched_sets import matched_sets
from panelsmith.diagnosis.rank_sum import RankSums, rank_sum_tests
from panelsmith.jit import kernel

# With no more sets than this in which a marker varies, the normal approximation hides even one that never fails.
FEW_SETS = 20
# The ways to place a larger set's cases are too many to list.
LARGEST_LISTED = 8
# Differences this close, relatively, are equal but for rounding, as 0.3 − 0.1 and 0.4 − 0.2 are.
_TIE = 1e-9
# Half a step of Wilcoxon's statistic, in these scores.
_CONTINUITY = 4


def grouped_tests(features: Features, case: Bools, groups: Ints, *, exact_below: float) -> RankSums:
    """As `rank_sum_tests`, whose AUC stays the one across all rows.

    Groups of one class count once each, in a rank-sum test of their means. Where there are both kinds, the two normal
    deviates are added, each weighted by the root of its number of comparisons.
    """
    across = rank_sum_tests(features, case, exact_below=0.0)
    group, matched = matched_sets(case, groups)
    values = features.store.values[: len(across.p)].take(features.rows, axis=1)
    rows, starts = _by_group(group, ~matched)
    alone = case[rows[starts[:-1]]]
    if between := 0 < alone.sum() < len(alone):
        means = np.add.reduceat(values[:, rows], starts[:-1], axis=1) / np.diff(starts)
        units = Features.from_matrix(means.T, Schema(features.schema.markers))
        rest = rank_sum_tests(units, alone, exact_below=1.0 if matched.any() else exact_below)
        if not matched.any():
            return rest._replace(auc=across.auc, constant=across.constant)
    rows, starts = _by_group(group, matched)
    ordered = np.ascontiguousarray(values[:, rows])
    p, asymptotic, sign, exact = _test_markers(ordered, case[rows], starts, float(exact_below))
    if between:
        cases = np.add.reduceat(case[rows].astype(np.float64), starts[:-1])
        weights = np.sqrt([(cases * (1 - cases / np.diff(starts))).sum(), alone.sum() * (1 - alone.mean())])
        signs = np.array([sign, np.sign(rest.auc - 0.5)])
        p, asymptotic = (_joined(each, signs, weights) for each in ([p, rest.p], [asymptotic, rest.p_asymptotic]))
    return across._replace(p=p, p_asymptotic=asymptotic, exact=exact & (not between))


def _by_group(group: Ints, among: Bools) -> tuple[Ints, Ints]:
    """The rows `among` these in order of group, and where each group starts, with the end last."""
    rows = np.flatnonzero(among)[np.argsort(group[among], kind="stable")]
    return rows, np.append(np.unique(group[rows], return_index=True)[1], len(rows))


def _joined(p: list[Floats], signs: Floats, weights: Floats) -> Floats:
    deviates = -signs * np.vectorize(NormalDist().inv_cdf)(np.clip(p, 1e-300, 1) / 2)
    return np.asarray(np.vectorize(math.erfc)(np.abs(weights @ deviates) / np.sqrt(2 * weights @ weights)))


@kernel
def _test_markers(
    values: Floats, case: Bools, starts: Ints, exact_below: float
) -> tuple[Floats, Floats, Floats, Bools]:
    markers, n = values.shape
    p, asymptotic, sign = np.ones(markers), np.ones(markers), np.zeros(markers)
    exact, scores = np.zeros(markers, dtype=np.bool_), np.empty(n, dtype=np.int64)
    for j in range(markers):
        _score(values[j], starts, scores)
        observed, expected, variance, varying, largest = 0, 0.0, 0.0, 0, 0
        for s in range(len(starts) - 1):
            size, cases, total, squares = starts[s + 1] - starts[s], 0, 0, 0.0
            for i in range(starts[s], starts[s + 1]):
                cases, total, squares = cases + case[i], total + scores[i], squares + float(scores[i]) ** 2
                observed += scores[i] * case[i]
            expected += cases * total / size
            variance += cases * (size - cases) / (size * (size - 1.0)) * (squares - total * (total / size))
            varying, largest = varying + (squares > 0), max(largest, size)
        distance = abs(observed - expected)
        sign[j] = np.sign(observed - expected)
        if distance > _CONTINUITY and variance > 0:
            p[j] = asymptotic[j] = math.erfc((distance - _CONTINUITY) / np.sqrt(2 * variance))
        exact[j] = p[j] < exact_below and 0 < varying <= FEW_SETS and largest <= LARGEST_LISTED
        if exact[j]:
            p[j] = _exact_p(scores, case, starts, expected, distance)
    return p, asymptotic, sign, exact


@kernel
def _score(values: Floats, starts: Ints, scores: Ints) -> None:
    """Rank each row's distance from the mean of its set, and sign it. A pair has ±4 times its difference's rank."""
    n = len(values)
    aligned = np.zeros(n)
    for s in range(len(starts) - 1):
        for i in range(starts[s], starts[s + 1]):
            # Summed as differences, so that a pair's two are exact opposites and equal values give exactly 0.
            for other in range(starts[s], starts[s + 1]):
                aligned[i] += (values[i] - values[other]) / (starts[s + 1] - starts[s])
    sizes = np.abs(aligned)
    order = np.argsort(sizes)
    zeros = 0
    while zeros < n and sizes[order[zeros]] == 0:
        scores[order[zeros]] = 0
        zeros += 1
    start = zeros
    for end in range(zeros + 1, n + 1):
        if end == n or sizes[order[end]] > sizes[order[start]] * (1 + _TIE):
            for i in range(start, end):
                scores[order[i]] = (start + end + 2 - 2 * zeros) * (1 if aligned[order[i]] > 0 else -1)
            start = end


@kernel
def _exact_p(scores: Ints, case: Bools, starts: Ints, expected: float, distance: float) -> float:
    """The chance of a sum as far from `expected`, with each set's cases placed in every way."""
    chances, lowest = np.ones(1), 0
    for s in range(len(starts) - 1):
        own, cases = scores[starts[s] : starts[s + 1]], case[starts[s] : starts[s + 1]].sum()
        sums, ways = np.empty(1 << len(own), dtype=np.int64), 0
        for chosen in range(len(sums)):
            count = total = 0
            for i in range(len(own)):
                count, total = count + (chosen >> i & 1), total + (chosen >> i & 1) * own[i]
            sums[ways] = total
            ways += count == cases
        least = sums[:ways].min()
        wider = np.zeros(len(chances) + sums[:ways].max() - least)
        for way in range(ways):
            shifted = wider[sums[way] - least :]
            for i in range(len(chances)):
                shifted[i] += chances[i] / ways
        chances, lowest = wider, lowest + least
    p = 0.0
    for i in range(len(chances)):
        p += chances[i] * (abs(lowest + i - expected) >= distance - 1e-6)
    return min(p, 1.0)
