"""Summaries of the numeric features, by which a new cohort is compared with training."""

from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Floats, column_quantiles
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
    magnitude = np.nan_to_num(column_quantiles(np.where(x == 0, np.nan, np.abs(x)), 0.5)[0])
    figures = [np.nanmean(x, axis=0), np.nanstd(x, axis=0), *column_quantiles(x, 0.25, 0.5, 0.75), magnitude]
    return Distributions(names, *map(_rounded, [*figures, np.isnan(x).mean(axis=0)]))


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.{DIGITS}g}") for value in values])
