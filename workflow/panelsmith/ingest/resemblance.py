"""How alike the rows of a cohort are, and which are so alike that they must be of one person. See docs/design.md."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.ingest.replicates import distinct_values

# More markers than this show nothing more of who is who.
MOST_MARKERS = 1000
_ROWS_AT_ONCE = 500
# A direction with this many times the mean variance is halved.
_DAMPING = 2.0
_FEWEST_ROWS = 8
_NEIGHBOURS = 20
_FEW_PEOPLE = 15
# Coarse scores agree by chance. A row must tell as much as this many markers without ties would.
_LEAST_INFORMATION = 3.5
# In cohorts without repeats, up to this share of the rows is in a set that stands out by one standard deviation.
_USUAL_SHARE = 0.15
# How far from the likeness of the nearest stranger to that of a copy two rows must be, once copies are known to exist.
_CUT = 0.3


def coordinates(values: Floats, explained: Sequence[Ints] = (), damping: float = _DAMPING) -> Floats:
    """A point for each row of a (rows, markers) matrix, from the markers' ranks, about an origin at their centre.

    What the levels of each of `explained` share is taken out. What many markers share, such as dilution, a site or a
    subtype, is damped, which leaves what is particular to a person.
    """
    frame = pd.DataFrame(_fullest(values))
    if frame.empty:
        return np.zeros((len(values), 1))
    x = np.nan_to_num((frame.rank().to_numpy() - 0.5) / frame.count().to_numpy() - 0.5)
    for levels in explained:
        sizes = np.bincount(levels)[levels, None]
        x = x - np.where(sizes > 1, level_sums(x, levels)[levels] / sizes, 0)
    wide = x.shape[1] > len(x)
    variance, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    variance = variance.clip(0)
    return np.asarray(
        (axes * np.sqrt(variance) if wide else x @ axes) / np.sqrt(variance + damping * variance.mean() + 1e-12)
    )


def _fullest(values: Floats) -> Floats:
    """The markers that vary, or as many as are needed of those with the fewest gaps."""
    filled = np.count_nonzero(~np.isnan(values), axis=0)
    varied = np.flatnonzero(np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf))
    return values[:, varied[np.argsort(-filled[varied], kind="stable")[:MOST_MARKERS]]]


def level_sums(x: Floats, levels: Ints) -> Floats:
    sums = np.zeros((levels.max() + 1, x.shape[1]))
    np.add.at(sums, levels, x)
    return sums


def near_copies(values: Floats, explained: Sequence[Ints] = ()) -> Ints:
    """For each row, the first of those that are near-copies of it: itself, for most.

    Real cohorts have odd couples, such as two bloody samples. So the fewer sets there are, the clearer each must be.
    """
    # Markers that are only present or absent put strangers on the same few points.
    values = _fullest(values)
    values = values[:, distinct_values(values.T) > 2]
    first, rows = np.arange(len(values)), np.flatnonzero(_informative(values))
    if len(rows) < _FEWEST_ROWS:
        return first
    values, explained = values[rows], [levels[rows] for levels in explained]
    x = coordinates(values, explained)
    sets = _closed_sets(x)
    apart, plain = sets.gap > 1, (sets.gap > 3.5) & (sets.ratio < 0.65)
    if apart.mean() > _USUAL_SHARE + max(0.1, 3 * np.sqrt(2 * _USUAL_SHARE * (1 - _USUAL_SHARE) / len(x))):
        found = _gathered(x, sets, apart)
    elif plain.sum() >= max(4, 0.02 * len(x)):
        found = _gathered(x, sets, plain)
    else:
        found = np.where((sets.gap > 6) & (sets.ratio < 0.2), sets.first, np.arange(len(x)))
    if len(x) <= _FEW_PEOPLE * _NEIGHBOURS:
        # Where a few people have many rows each, they are the very directions that were damped.
        sets = _closed_sets(x := coordinates(values, explained, damping=1000))
        large = (sets.gap > 1.5) & (sets.ratio < 0.7) & (np.bincount(sets.first)[sets.first] >= 4)
        found = _gathered(x, sets, large) if large.mean() > 0.6 else found
    first[rows] = rows[found]
    return first


def _informative(values: Floats) -> Bools:
    """Rows that lack the same many markers are alike by that alone, so they are passed over too."""
    frame, filled = pd.DataFrame(values), np.count_nonzero(~np.isnan(values), axis=1)
    ties = (frame.rank(method="max") - frame.rank(method="min") + 1).to_numpy()
    information = np.nansum(np.log(frame.count().to_numpy() / ties), axis=1)
    enough = information >= _LEAST_INFORMATION * np.log(len(values))
    return np.asarray(enough & (distinct_values(values) > 2) & (2 * filled >= np.quantile(filled, 0.75)))


class _Sets(NamedTuple):
    """For each row: the first row of its set, and by how many standard deviations that set stands out, or 0.

    `ratio` is the distance to the set's farthest row over that to the nearest stranger. `inside` and `outside` are
    their likenesses, and `nearest` holds the row's neighbours.
    """

    first: Ints
    gap: Floats
    ratio: Floats
    inside: Floats
    outside: Floats
    nearest: Ints


def _gathered(x: Floats, sets: _Sets, clear: Bools) -> Ints:
    """The `clear` sets show how alike copies are here. Other rows join by average linkage, down to near that."""
    inside, outside = np.median(sets.inside[clear]), np.median(sets.outside[clear])
    cut = np.tanh(np.average(np.arctanh(np.clip([outside, inside], -0.999, 0.999)), weights=[1 - _CUT, _CUT]))
    first = np.where(clear, sets.first, np.arange(len(x)))
    first = joined(len(x), np.arange(len(x)), first)
    links = np.array([_likeness(x[[row]], x[near])[0] for row, near in enumerate(sets.nearest)])
    rows, places = np.nonzero(links >= cut)
    for at in np.argsort(-links[rows, places], kind="stable"):
        a, b = sorted(first[[rows[at], sets.nearest[rows[at], places[at]]]])
        if a != b and _likeness(x[first == a], x[first == b]).mean() >= cut:
            first[first == b] = a
    return first


def _closed_sets(x: Floats) -> _Sets:
    """A row's set ends at the widest gap among its nearest neighbours. It is closed if all its rows name the same."""
    count = min(_NEIGHBOURS, len(x) // 3) + 1
    nearest, likeness, spread = (np.concatenate(part) for part in zip(*_neighbours(x, count), strict=True))
    # The tail of a cosine in as many dimensions as its spread implies, as a normal deviate.
    z = np.sign(likeness) * np.sqrt(-np.log1p(-(likeness**2).clip(max=1 - 1e-9))) / max(np.median(spread), 0.01)
    rows, last = np.arange(len(x)), (z[:, :-1] - z[:, 1:]).argmax(axis=1)
    named = [frozenset((row, *nearest[row, : last[row] + 1].tolist())) for row in range(len(x))]
    votes = Counter(named)
    closed = np.array([votes[each] == len(each) for each in named])
    first = np.where(closed, [min(each) for each in named], rows)
    gap = np.where(closed, z[rows, last] - z[rows, last + 1], 0)
    inside, outside = likeness[rows, last], likeness[rows, last + 1]
    return _Sets(first, gap, np.sqrt((1 - inside).clip(0) / (1 - outside).clip(1e-9)), inside, outside, nearest)


def _likeness(a: Floats, b: Floats) -> Floats:
    """1 for a copy, and about 0 for strangers. It is the cosine, for rows that lie equally far from the centre."""
    return np.asarray(2 * a @ b.T / ((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) + 1e-12))


def _neighbours(x: Floats, count: int) -> Iterator[tuple[Ints, Floats, Floats]]:
    """For some rows at a time: the nearest rows, their likeness, and its spread over all."""
    for start in range(0, len(x), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(x)))
        likeness = _likeness(x[rows], x)
        some = likeness[:, :: len(x) // 1000 + 1]
        spread = 1.4826 * np.median(np.abs(some - np.median(some, axis=1, keepdims=True)), axis=1)
        likeness[rows - start, rows] = -np.inf
        nearest = np.argpartition(-likeness, count, axis=1)[:, :count]
        nearest = np.take_along_axis(nearest, np.take_along_axis(-likeness, nearest, 1).argsort(axis=1), 1)
        yield nearest, np.take_along_axis(likeness, nearest, 1), spread


def joined(count: int, first: Ints, second: Ints) -> Ints:
    """For each of `count` rows, the lowest row that a chain of links from `first` to `second` leads to."""
    lowest = np.arange(count)
    while (lowest[first] != lowest[second]).any():
        np.minimum.at(lowest, first, lowest[second])
        np.minimum.at(lowest, second, lowest[first])
        lowest = lowest[lowest]
    return lowest
