"""Filters and local maxima, as SciPy defines them. Importing its own takes longer than reading a hundred spectra."""

import numpy as np

from panelsmith.arrays import Floats, Ints

_GAUSSIAN_REACH = 4.0


def gaussian_smooth(values: Floats, sd: float) -> Floats:
    reach = round(_GAUSSIAN_REACH * sd)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sd) ** 2)
    return np.convolve(_mirrored(values, reach), weights / weights.sum(), mode="valid")


def moving_average(values: Floats, width: int) -> Floats:
    """`width` is odd."""
    sums = np.append(0, _mirrored(values, width // 2).cumsum())
    return np.asarray((sums[width:] - sums[:-width]) / width)


def _mirrored(values: Floats, reach: int) -> Floats:
    return np.concatenate([values[:reach][::-1], values, values[::-1][:reach]])


def local_maxima(signal: Floats, least: Floats, distance: int) -> Ints:
    """Those that reach `least`, and stand `distance` from any higher one that is kept. A flat top gives its middle."""
    steps = np.diff(signal)
    moves = np.flatnonzero(steps != 0)
    rises = steps[moves] > 0
    turns = np.flatnonzero(rises[:-1] & ~rises[1:])
    tops = (moves[turns] + 1 + moves[turns + 1]) // 2
    tops = tops[signal[tops] >= least[tops]]
    kept = np.ones(len(tops), dtype=np.bool_)
    first, end = tops.searchsorted(tops - distance, side="right"), tops.searchsorted(tops + distance)
    order = np.argsort(signal[tops])[::-1]
    for top in order[(end - first)[order] > 1]:
        if kept[top]:
            kept[first[top] : top] = kept[top + 1 : end[top]] = False
    return tops[kept]


def prominences(signal: Floats, tops: Ints) -> Floats:
    """How far the signal falls from each top before it rises above it or ends, on the side where it falls less."""
    # What lies to the left of a top lies to the right of its mirror image.
    both = np.concatenate([signal, [np.inf], signal[::-1], [np.inf]])
    starts = np.concatenate([tops, 2 * len(signal) - tops[::-1]])
    lowest = np.minimum.reduceat(both, np.column_stack([starts, _next_higher(both, starts)]).ravel())[::2]
    return np.asarray(signal[tops] - np.maximum(lowest[: len(tops)], lowest[len(tops) :][::-1]))


def _next_higher(values: Floats, starts: Ints) -> Ints:
    """By leaps of 2^k places, longest first, over stretches that hold nothing higher. `values` end in infinity."""
    highest = [values]
    while (leap := 2 ** (len(highest) - 1)) < len(values) / 4:
        highest.append(np.maximum(highest[-1][:-leap], highest[-1][leap:]))
    places, heights = starts + 1, values[starts]
    for k in reversed(range(len(highest))):
        places += (highest[k].take(places, mode="clip") <= heights) << k
    return places
