"""AdaBoost.M1 on stumps, each chosen by weighted Gini impurity."""

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.jit import inner_kernel, kernel
from panelsmith.learn.ordering import cut_between, sort_patients
from panelsmith.learn.rules import Stumps

ROUNDS = 50
# The weights sum to 1. Purities or errors closer than this are equal, and then the first stump wins.
TIE = 1e-12


def fit_boosting(x: Floats, case: Bools) -> Stumps:
    """The score is the sum of the votes, each log((1 − error) / error), which estimates the log-odds."""
    x, controls = sort_patients(x, case)
    values = np.ascontiguousarray(x.T)
    ranked, cuts, cut_thresholds = _cuts(values, values.argsort(), controls)
    columns, thresholds, votes = np.empty(ROUNDS, np.int64), np.empty(ROUNDS), np.empty(ROUNDS)
    intercept, count = _boost(values, controls, ranked, cuts, cut_thresholds, columns, thresholds, votes)
    return Stumps(intercept, columns[:count], thresholds[:count], votes[:count])


@kernel
def _cuts(values: Floats, order: Ints, controls: int) -> tuple[Ints, Ints, Floats]:
    """The cuts worth trying. The best is never inside a run of one class, whatever the weights.

    Returns each column's controls and then its cases by rising value, as (patients, columns); for each cut its column
    and how far into those two lists it falls; and its threshold.
    """
    p, n = values.shape
    ranked, cuts, thresholds = np.empty((n, p), np.int64), np.empty((n * p, 3), np.int64), np.empty(n * p)
    count = 0
    for j in range(p):
        next_control, next_case, start, previous_classes, previous_value = 0, controls, 0, 0, 0.0
        while start < n:
            value, classes = values[j, order[j, start]], 0
            cuts[count, 0], cuts[count, 1], cuts[count, 2] = j, next_control, next_case
            while start < n and not values[j, order[j, start]] > value:
                patient = order[j, start]
                is_case = patient >= controls
                ranked[next_case if is_case else next_control, j] = patient
                next_control, next_case = next_control + 1 - is_case, next_case + is_case
                classes, start = classes | (1 + is_case), start + 1
            if previous_classes and classes | previous_classes == 3:
                thresholds[count] = cut_between(previous_value, value)
                count += 1
            previous_classes, previous_value = classes, value
    return ranked, cuts[:count], thresholds[:count]


@kernel
def _boost(
    values: Floats,
    controls: int,
    ranked: Ints,
    cuts: Ints,
    cut_thresholds: Floats,
    columns: Ints,
    thresholds: Floats,
    votes: Floats,
) -> tuple[float, int]:
    """Fill in the stumps and count them. A stump that calls both its sides alike goes into the intercept."""
    p, n = values.shape
    weights, sums, wrong = np.empty(n), np.zeros((n + 1, p)), np.empty(n, np.int64)
    for i in range(n):
        weights[i] = 1 / n
    intercept, count = 0.0, 0
    for _ in range(len(votes)):
        best, case_below, case_above = _best_cut(weights, controls, ranked, cuts, sums)
        column, threshold = (cuts[best, 0], cut_thresholds[best]) if best >= 0 else (0, np.inf)
        error = 0.0
        for i in range(n):
            wrong[i] = (case_above if values[column, i] > threshold else case_below) != (i >= controls)
            error += wrong[i] * weights[i]
        if error > 0.5 - TIE:
            break
        # A faultless stump would have an infinite vote. It counts as wrong on half a patient, and is the last.
        vote = np.log((1 - error) / error if error > 0 else 2.0 * n - 1) * (1 if case_above else -1)
        if case_above == case_below:
            intercept += vote
        else:
            columns[count], thresholds[count], votes[count] = column, threshold, vote
            count += 1
        if error == 0:
            break
        if_wrong, if_right = 0.5 / error, 0.5 / (1 - error)
        for i in range(n):
            weights[i] *= if_wrong if wrong[i] else if_right
    return intercept, count


@inner_kernel
def _best_cut(weights: Floats, controls: int, ranked: Ints, cuts: Ints, sums: Floats) -> tuple[int, bool, bool]:
    """The purest cut, or −1 where there is none, and whether cases outweigh controls below it and above it."""
    n, p = ranked.shape
    # Unsigned indices spare numba's test for negative ones, which would be most of the work here.
    for rank in range(n):
        for j in range(p):
            sums[rank + 1, j] = sums[rank, j] + weights[np.uint64(ranked[rank, j])]
    best, purest = -1, -1.0
    lead_below = lead_above = sums[n, 0] - 2 * sums[controls, 0]
    for cut in range(len(cuts)):
        column = np.uint64(cuts[cut, 0])
        controls_below, all_controls = sums[np.uint64(cuts[cut, 1]), column], sums[controls, column]
        up_to_cases = sums[np.uint64(cuts[cut, 2]), column]
        cases_below, cases_above = up_to_cases - all_controls, sums[n, column] - up_to_cases
        controls_above = all_controls - controls_below
        below, above = cases_below + controls_below, cases_above + controls_above
        low, high = cases_below - controls_below, cases_above - controls_above
        purity = low * low * above + high * high * below
        if purity > (purest + TIE) * below * above:
            best, purest, lead_below, lead_above = cut, purity / (below * above), low, high
    return best, lead_below > TIE, lead_above > TIE
