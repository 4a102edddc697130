"""What a marker's missing values mean, decided in the training patients: undetected and so low, or lost at random.

See docs/missing-values.md.
"""

import math
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import NEGATIVE, POSITIVE, Features, Filling, Measurements
from panelsmith.jit import inner_kernel

GapRule = Literal["auto", "low", "median"]
# The chance that any one marker's gaps pass for following the outcome, when none do.
ANY_FALSE = 0.01
# Standard errors of evidence, from all markers together, that gaps are low values.
CONVINCING = 3.5
# Among thousands of markers a weaker correlation can come from skew alone.
CLEAR_TREND = 0.2
# So many markers with gaps, and so many others to predict them from, say as much as all of them.
JUDGED, WITNESSES = 64, 128


def fill_gaps(features: Features, labels: Ints, rule: GapRule, max_missing: float) -> Features:
    """These patients with a value for every marker. Covariates stay as they are."""
    store, markers = features.store, len(features.schema.markers)
    if rule != "low" and not store.lacks_markers[features.rows].any():
        return features
    place = np.full(store.values.shape[1], -1)
    place[features.rows] = np.arange(len(features))
    values = store.values.take(features.rows, axis=1)
    order, seen = np.empty((len(values), len(features) + 1), dtype=np.int64), np.empty(len(values), dtype=np.int64)
    _restrict(values, store.order, place, order, seen)

    rows, last = np.arange(markers), np.maximum(seen[:markers] - 1, 0)
    lowest, below, above = (np.nan_to_num(values[rows, order[rows, k]]) for k in (0 * last, last // 2, -(-last // 2)))
    median, gaps = (below + above) / 2, np.isnan(values)
    share = 1 - seen / len(features)
    usable = (share <= max_missing) & (share < 1)
    low = np.full(markers, rule == "low")
    if rule != "median":
        shares, _, telling = compare_gaps(gaps[:markers], labels)
        usable[:markers] |= telling & (shares.min(axis=0) <= max_missing)
        low |= telling | (rule == "auto" and _look_low(values[:markers], gaps[:markers], median, labels))
    fill = np.where(low, _just_below(lowest, median), median)
    _fill(values, order, seen, fill)
    filled = Measurements(features.schema, values, Filling(gaps, fill, low, usable), order[:, :-1].copy())
    return Features(filled, np.arange(len(features)))


class GapComparison(NamedTuple):
    """`shares` is (2, features): of the positive patients and of the negative ones. `telling` is beyond doubt."""

    shares: Floats
    z: Floats
    telling: Bools


def compare_gaps(gaps: Bools, labels: Ints) -> GapComparison:
    """The chi-square test of each feature's gaps by class, with Yates's correction."""
    classes = np.array([labels == POSITIVE, labels == NEGATIVE], dtype=np.float32)
    sizes = np.maximum(classes.sum(axis=1, keepdims=True, dtype=np.float64), 1)
    shares = classes @ gaps.T / sizes
    overall, spread = (sizes * shares).sum(axis=0) / sizes.sum(), float((1 / sizes).sum())
    error = np.sqrt(overall * (1 - overall) * spread)
    z = np.maximum(np.abs(shares[0] - shares[1]) - spread / 2, 0) / np.where(error > 0, error, 1)
    tested = max(int(np.count_nonzero(overall)), 1)
    return GapComparison(shares, z, z > NormalDist().inv_cdf(1 - ANY_FALSE / 2 / tested))


def _look_low(values: Floats, gaps: Bools, median: Floats, labels: Ints) -> bool:
    share = gaps.mean(axis=1)
    judged = np.flatnonzero((share > 0) & (share < 0.9))
    if not len(judged):
        return False
    evidence = _scarce_are_faint(share, median), _expected_low(values, gaps, median, labels, _spread(judged, JUDGED))
    return max(evidence) > CONVINCING


def _scarce_are_faint(share: Floats, median: Floats) -> float:
    """Under one limit of detection, the markers with the lowest values have the most gaps."""
    present = share < 1
    faint, scarce = (np.sort(each).searchsorted(each) for each in (-median[present], share[present]))
    if not (faint.any() and scarce.any()):
        return 0.0
    trend = float(np.corrcoef(faint, scarce)[0, 1])
    return trend * math.sqrt(len(faint) - 1) if trend >= CLEAR_TREND else 0.0


def _expected_low(values: Floats, gaps: Bools, median: Floats, labels: Ints, judged: Ints) -> float:
    """How far those who lack a marker are the ones in whom related markers, and the outcome, point to a low value."""
    witnesses = _spread(np.arange(len(values)), WITNESSES)
    own, others = (_sides(values[rows] - median[rows, None]) for rows in (judged, witnesses))
    others = np.vstack([others, _sides(np.select([labels == POSITIVE, labels == NEGATIVE], [1.0, -1.0], np.nan)[None])])
    related = own @ others.T
    related[:, :-1][judged[:, None] == witnesses] = 0
    # Only a correlation of over two standard errors is believed.
    expected = (np.sign(related) * np.maximum(np.abs(related) - 2 / math.sqrt(len(labels)), 0)) @ others
    lacking = gaps[judged] - gaps[judged].mean(axis=1, keepdims=True)
    variance = float(lacking.var(axis=1) @ (expected**2).sum(axis=1))
    return -float((lacking * expected).sum()) / math.sqrt(variance) if variance > 0 else 0.0


def _sides(deviations: Floats) -> Floats:
    """Rows of unit length and mean 0 that say on which side of 0 each value lies. A gap is 0."""
    known = ~np.isnan(deviations)
    sides = np.sign(np.nan_to_num(deviations))
    sides -= known * sides.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    length = np.linalg.norm(sides, axis=1, keepdims=True)
    return np.asarray(sides / np.where(length > 1e-9, length, 1))


def _spread(rows: Ints, most: int) -> Ints:
    return rows[:: -(-len(rows) // most)]


def _just_below(lowest: Floats, median: Floats) -> Floats:
    """By half the distance to the median, which suits logarithms too. An amount stays above half the lowest."""
    step = np.select([median > lowest, lowest != 0], [(median - lowest) / 2, np.abs(lowest) / 2], 1.0)
    return np.where(lowest > 0, np.maximum(lowest - step, lowest / 2), lowest - step)


@inner_kernel
def _restrict(values: Floats, order: Ints, place: Ints, own: Ints, seen: Ints) -> None:
    """Write the order of the patients who have a `place` to `own`, and how many of them have each feature to `seen`."""
    for j in range(len(order)):
        count = 0
        for k in range(order.shape[1]):
            # Always written and kept only for our patients: a branch here could not be predicted.
            own[j, count] = place[order[j, k]]
            count += own[j, count] >= 0
        while count and np.isnan(values[j, own[j, count - 1]]):
            count -= 1
        seen[j] = count


@inner_kernel
def _fill(values: Floats, order: Ints, seen: Ints, fill: Floats) -> None:
    """Fill the first rows of `values`, and move those patients from the end of `order` to their new place."""
    n = values.shape[1]
    for j in range(len(fill)):
        start, lacking = seen[j], n - seen[j]
        while lacking and start and values[j, order[j, start - 1]] > fill[j]:
            start -= 1
            order[j, start + lacking] = order[j, start]
        for i in range(n if lacking else 0):
            if np.isnan(values[j, i]):
                values[j, i], order[j, start] = fill[j], i
                start += 1
