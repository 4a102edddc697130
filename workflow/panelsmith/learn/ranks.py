"""Markers and outcomes as rank scores.

Both are whole numbers, so their sums of products are exact, in whatever order or on however many threads BLAS adds.
"""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.jit import inner_kernel
from panelsmith.metrics.discrimination import exit_order


class Outcome(NamedTuple):
    """Who is a case; or, with a `time`, who had the event."""

    event: Bools
    time: Floats | None = None

    def take(self, keep: Bools | Ints) -> "Outcome":
        return Outcome(self.event[keep], None if self.time is None else self.time[keep])


def gehan_scores(outcome: Outcome, splits: Bools) -> Floats:
    """(splits, patients): how many of the split's patients are known to fare better, less how many worse.

    It is 0 outside the split. Without follow-up, it is proportional to case − prevalence.
    """
    stage = (~outcome.event).astype(np.int64) if outcome.time is None else exit_order(outcome.time, outcome.event)
    order = stage.argsort()
    passed = np.zeros((2, len(splits), len(stage) + 1))
    passed[0, :, 1:] = splits[:, order]
    passed[1, :, 1:] = (splits & outcome.event)[:, order]
    patients, events = passed.cumsum(axis=2)
    better = patients[:, -1:] - patients[:, stage[order].searchsorted(stage, "right")]
    scores: Floats = splits * (outcome.event * better - events[:, stage[order].searchsorted(stage)])
    return scores


def rank_scores(features: Features, columns: Ints) -> Floats:
    """(columns, patients): how many patients have a lower value, less how many a higher one.

    The counts are among those who have a value, scaled up to all. A missing value takes the median score.
    """
    store = features.store
    present = np.zeros(store.values.shape[1], dtype=np.int64)
    present[features.rows] = 1
    scores, scratch = np.empty((len(columns), len(features))), np.empty((2, len(present) + 1), dtype=np.int64)
    _rank(store.values, store.order, columns, features.rows, present, scratch[0], scratch[1], scores)
    return scores


@inner_kernel
def count_ties(values: Floats, order: Ints, weights: Ints, below: Ints, tie: Ints) -> int:
    """Number the distinct values from the lowest, and give how many there are. Each missing one is distinct, and last.

    Writes each patient's number to `tie`, and to `below` the sum of `weights` under each number, and then of all.
    Ties cannot be predicted, so there is no branch; and unsigned indices spare the check for negative ones.
    """
    ties, total, last = np.uint64(0), 0, np.nan
    below[0] = 0
    for k in range(len(order)):
        patient = np.uint64(order[k])
        ties += np.uint64(values[patient] != last)
        total, last = total + weights[patient], values[patient]
        below[ties], tie[patient] = total, ties - np.uint64(1)
    return np.int64(ties)  # type: ignore[return-value]


@inner_kernel
def _rank(
    values: Floats, order: Ints, columns: Ints, rows: Ints, present: Ints, below: Ints, tie: Ints, scores: Floats
) -> None:
    for j in range(len(columns)):
        value, rising, score = values[columns[j]], order[columns[j]], scores[j]
        ties, known = count_ties(value, rising, present, below, tie), len(rising)
        while known and np.isnan(value[rising[known - 1]]):
            ties, known = ties - 1, known - 1
        seen = below[ties]
        for i in range(len(rows)):
            at = np.uint64(tie[np.uint64(rows[i])])
            score[i] = below[at] + below[at + np.uint64(1)] - seen
        if seen < len(rows):
            growth, median = len(rows) / max(seen, 1), 0.0
            for own in range(ties):
                middles = (below[own] <= (seen - 1) // 2 < below[own + 1]) + (below[own] <= seen // 2 < below[own + 1])
                median += middles * np.rint((below[own] + below[own + 1] - seen) * growth)
            for i in range(len(rows)):
                score[i] = np.rint(median / 2 if tie[rows[i]] >= ties else score[i] * growth)
