"""Summaries of the numeric features, by which a new cohort is compared with training."""

from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Features

DIGITS = 4


@dataclass(frozen=True, eq=False)
class Distributions:
    """An entry for each of `names`. `magnitude`, the median size of the values that are not 0, follows the unit."""

    names: tuple[str, ...]
    mean: Floats
    sd: Floats
    q1: Floats
    median: Floats
    q3: Floats
    magnitude: Floats
    missing: Floats


def summarise(features: Features) -> Distributions:
    """Of the numeric features that have any value."""
    numeric = tuple(name for name in features.schema.names if name not in features.schema.levels)
    names = features.usable(numeric, max_missing=1.0)
    x = features.matrix(names)
    magnitude = np.nan_to_num(_quantile(np.where(x == 0, np.nan, np.abs(x)), 0.5)[0])
    figures = [np.nanmean(x, axis=0), np.nanstd(x, axis=0), *_quantile(x, 0.25, 0.5, 0.75), magnitude]
    return Distributions(names, *map(_rounded, [*figures, np.isnan(x).mean(axis=0)]))


def _quantile(x: Floats, *levels: float) -> Floats:
    """np.nanquantile of each column, without its Python loop over them."""
    ordered, last = np.sort(x, axis=0), np.maximum((~np.isnan(x)).sum(axis=0) - 1, 0)
    position = np.multiply.outer(levels, last)
    low, high = (np.take_along_axis(ordered, end(position).astype(np.int64), 0) for end in (np.floor, np.ceil))
    return np.asarray(low + (high - low) * (position % 1))


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.{DIGITS}g}") for value in values])
