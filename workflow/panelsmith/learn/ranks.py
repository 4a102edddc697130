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
    place = np.full(store.values.shape[1], -1)
    place[features.rows] = np.arange(len(features))
    scores = np.empty((len(columns), len(features)))
    _rank(store.values, store.order, columns, place, np.empty(len(features) + 1, dtype=np.int64), scores)
    return scores


@inner_kernel
def _rank(values: Floats, order: Ints, columns: Ints, place: Ints, rising: Ints, scores: Floats) -> None:
    n = scores.shape[1]
    for j in range(len(columns)):
        value, score = values[columns[j]], scores[j]
        seen = 0
        for k in range(len(place)):
            # Always written and kept only for our patients: a branch here could not be predicted.
            rising[seen] = order[columns[j], k]
            seen += place[rising[seen]] >= 0
        while seen and np.isnan(value[rising[seen - 1]]):
            seen -= 1
        start, growth = 0, n / seen
        for end in range(1, seen + 1):
            if end == seen or value[rising[end]] > value[rising[start]]:
                tied = np.rint((start + end - seen) * growth)
                while start < end:
                    score[place[rising[start]]] = tied
                    start += 1
        median = np.rint((score[place[rising[(seen - 1) // 2]]] + score[place[rising[seen // 2]]]) / 2) if seen else 0.0
        for k in range(seen, n):
            score[place[rising[k]]] = median
