"""The permutation distribution of a rank sum, given the ties. See docs/selection.md.

Patients with one value form a group. Its score is twice its midrank less (n + 1): a whole number, with mean zero.
"""

import math

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.jit import inner_kernel, kernel

# A group with this share of the patients is a heavy tie: it makes the distribution lumpy.
HEAVY_TIE = 0.2
# The most ways to fill the heavy ties that are summed one by one. With more, the distribution is smooth.
MAX_ALLOCATIONS = 1000
# So it is, too, once (smaller class) × (distinct values / patients)³ reaches this: the untied values blur the lumps.
SMOOTH = 4.0
# A term whose normal approximation errs by less than this share of the sum so far needs no better one.
NEGLIGIBLE = 5e-3
# Within this many standard deviations of the mean, the saddlepoint formula is close to 0/0.
CENTRAL = 0.1
MAX_ITERATIONS = 100


@kernel
def conditional_p(group_sizes: Ints, drawn: int, total: int, log_factorial: Floats) -> float:
    """The chance that `drawn` patients at random have scores that sum to as far from zero as `total`.

    `group_sizes` are in order of value. The counts drawn from the heavy ties are summed over exactly.
    """
    groups, n = len(group_sizes), 0
    sizes, scores = np.empty(groups, dtype=np.int64), np.empty(groups, dtype=np.int64)
    for g in range(groups):
        sizes[g], scores[g] = group_sizes[g], 2 * n + group_sizes[g]
        n += sizes[g]
    for g in range(groups):
        scores[g] -= n
    heavy = _put_heavy_ties_first(sizes, scores, n, min(drawn, n - drawn))

    # Each allocation leaves some draws for the other groups, and has a sum so far and a log number of ways.
    draws, sums = np.empty(MAX_ALLOCATIONS, dtype=np.int64), np.empty(MAX_ALLOCATIONS, dtype=np.int64)
    log_ways = np.empty(MAX_ALLOCATIONS)
    draws[0], sums[0], log_ways[0] = drawn, 0, -_log_choose(n, drawn, log_factorial)
    allocations, rest = 1, n
    for g in range(heavy):
        rest -= sizes[g]
        for parent in range(allocations):
            left, so_far, ways = draws[parent], sums[parent], log_ways[parent]
            fewest = max(0, left - rest)
            for taken in range(fewest, min(left, sizes[g]) + 1):
                child = parent if taken == fewest else allocations
                allocations += taken > fewest
                draws[child], sums[child] = left - taken, so_far + taken * scores[g]
                log_ways[child] = ways + _log_choose(sizes[g], taken, log_factorial)
    for a in range(allocations):
        log_ways[a] += _log_choose(rest, draws[a], log_factorial)
    tails = _mix_tails(sizes[heavy:], scores[heavy:], draws[:allocations], sums, log_ways, abs(total), log_factorial)
    return min(tails, 1.0)


@inner_kernel
def _put_heavy_ties_first(sizes: Ints, scores: Ints, n: int, smaller: int) -> int:
    """Returns how many there are. The other groups stay in order of score."""
    if smaller * (len(sizes) / n) ** 3 >= SMOOTH:
        return 0
    allocations = 1
    for heavy in range(len(sizes) - 1):
        largest = heavy
        for g in range(heavy, len(sizes)):
            if sizes[g] > sizes[largest]:
                largest = g
        size, score = sizes[largest], scores[largest]
        allocations *= min(size, n - size, smaller) + 1
        if size < HEAVY_TIE * n or allocations > MAX_ALLOCATIONS:
            return heavy
        for g in range(largest, heavy, -1):
            sizes[g], scores[g] = sizes[g - 1], scores[g - 1]
        sizes[heavy], scores[heavy] = size, score
        n -= size
    return len(sizes) - 1


@kernel
def _mix_tails(
    sizes: Ints, scores: Ints, draws: Ints, sums: Ints, log_chance: Floats, distance: int, log_factorial: Floats
) -> float:
    """Both tails of the sum over the remaining groups, averaged over the allocations."""
    n, span, squares = 0, 0, 0.0
    for g in range(len(sizes)):
        n, span = n + sizes[g], math.gcd(span, scores[g] - scores[0])
    span = max(span, 1)
    # lowest[k] sums the k lowest scores, and log_ways[k] counts the ways to draw them.
    lowest, log_ways = np.empty(n + 1, dtype=np.int64), np.empty(n + 1)
    lowest[0], log_ways[0], k = 0, 0.0, 0
    for g in range(len(sizes)):
        for taken in range(1, sizes[g] + 1):
            k += 1
            lowest[k], log_ways[k] = lowest[k - 1] + scores[g], _log_choose(sizes[g], taken, log_factorial)
    mean = lowest[n] / n
    for g in range(len(sizes)):
        squares += sizes[g] * (scores[g] - mean) * (scores[g] - mean)

    p = 0.0
    # The likely terms come first, so that most of the unlikely ones are then negligible.
    for term in range(4 * len(draws)):
        a, lower_tail, second_pass = term // 2 % len(draws), term % 2 == 1, term >= 2 * len(draws)
        # The drawn patients' sum is low just when the others' is high.
        k = n - draws[a] if lower_tail else draws[a]
        needed = distance + sums[a] + lowest[n] if lower_tail else distance - sums[a]
        low, high = lowest[k], lowest[n] - lowest[n - k]
        if needed > high or (needed > k * mean) != second_pass:
            continue
        chance = np.exp(log_chance[a])
        if needed <= low:
            p += chance
        elif needed > high - span:
            p += chance * np.exp(log_ways[n - k] - _log_choose(n, k, log_factorial))
        else:
            boundary = low + (needed - low - 1) // span * span + span / 2 - k * mean
            z = boundary / np.sqrt(squares * k * (n - k) / (n * (n - 1.0)))
            if abs(z) > CENTRAL and chance * _normal_tail(abs(z)) > NEGLIGIBLE * p:
                z = _saddlepoint_deviate(sizes, scores, mean, n, k, boundary, span, squares)
            p += chance * _normal_tail(z)
    return p


@inner_kernel
def _saddlepoint_deviate(
    sizes: Ints, scores: Ints, mean: float, n: int, k: int, boundary: float, span: int, squares: float
) -> float:
    """Skovgaard's double saddlepoint, in the r* form, for the sum of `k` centred scores passing `boundary`.

    The saddlepoint is the logistic regression of being drawn on the score, with that sum as its sufficient statistic.
    """
    share = k / n
    null = -k * np.log(share) - (n - k) * np.log(1 - share)
    best, step_intercept, step_slope = null, 0.0, boundary / (share * (1 - share) * squares)
    intercept, slope, determinant = np.log(share / (1 - share)), step_slope, 0.0
    for _ in range(MAX_ITERATIONS):
        loss, count_gap, sum_gap = -intercept * k - slope * boundary, float(k), boundary
        h00 = h01 = h11 = 0.0
        for g in range(len(sizes)):
            score = scores[g] - mean
            logit = intercept + slope * score
            odds = np.exp(-abs(logit))
            likelier = 1 / (1 + odds)
            expected = sizes[g] * (likelier if logit > 0 else odds * likelier)
            variance = sizes[g] * odds * likelier * likelier
            loss += sizes[g] * (max(logit, 0.0) - np.log(likelier))
            count_gap, sum_gap = count_gap - expected, sum_gap - expected * score
            h00, h01, h11 = h00 + variance, h01 + variance * score, h11 + variance * score * score
        if not loss < best:
            step_intercept, step_slope = step_intercept / 2, step_slope / 2
            intercept, slope = intercept - step_intercept, slope - step_slope
            continue
        best, determinant = loss, h00 * h11 - h01 * h01
        step_intercept = (h11 * count_gap - h01 * sum_gap) / determinant
        step_slope = (h00 * sum_gap - h01 * count_gap) / determinant
        intercept, slope = intercept + step_intercept, slope + step_slope
        gain = (step_intercept * count_gap + step_slope * sum_gap) / 2
        if gain < 1e-4:
            best -= gain
            break
    root = math.copysign(np.sqrt(2 * (null - best)), slope)
    wald = 2 * np.sinh(slope * span / 2) / span * np.sqrt(determinant / (k * (1 - share)))
    return float(root + np.log(wald / root) / root)


@inner_kernel
def _log_choose(n: int, k: int, log_factorial: Floats) -> float:
    return float(log_factorial[n] - log_factorial[k] - log_factorial[n - k])


@inner_kernel
def _normal_tail(z: float) -> float:
    return math.erfc(z / np.sqrt(2.0)) / 2
