"""Summaries of the features, by which a new cohort is compared with training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from panelsmith.arrays import Floats, column_quantiles
from panelsmith.cohort import Features

DIGITS = 4


@dataclass(frozen=True, eq=False)
class Distributions:
    """An entry for each of `names`. `magnitude`, the median size of the values that are not 0, follows the unit.

    `levels` has each categorical covariate, with the share of all patients who hold each of its levels.
    """

    names: tuple[str, ...]
    mean: Floats
    sd: Floats
    q1: Floats
    median: Floats
    q3: Floats
    magnitude: Floats
    missing: Floats
    levels: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


def summarise(features: Features) -> Distributions:
    """`names` are the numeric features that have any value."""
    numeric = tuple(name for name in features.schema.names if name not in features.schema.levels)
    names = features.usable(numeric, max_missing=1.0)
    x = features.matrix(names)
    magnitude = np.nan_to_num(column_quantiles(np.where(x == 0, np.nan, np.abs(x)), 0.5)[0])
    summaries = [np.nanmean(x, axis=0), np.nanstd(x, axis=0), *column_quantiles(x, 0.25, 0.5, 0.75), magnitude]
    mean, sd, q1, median, q3, magnitude = map(_rounded, summaries)
    levels = {}
    for name, own in features.schema.levels.items():
        shares = (features.matrix([name]) == np.arange(len(own))).mean(axis=0)
        levels[name] = dict(zip(own, _rounded(shares).tolist(), strict=True))
    return Distributions(names, mean, sd, q1, median, q3, magnitude, _rounded(np.isnan(x).mean(axis=0)), levels)


def ranges_of(features: Features, names: Sequence[str]) -> dict[str, tuple[float, float]]:
    """Rounded outwards, so that they hold every value, and give away none that has more digits."""
    down, up = (Context(DIGITS, rounding).create_decimal for rounding in (ROUND_FLOOR, ROUND_CEILING))
    present = {name: x[~np.isnan(x)] for name, x in zip(names, features.matrix(names).T, strict=True)}
    return {name: (float(down(str(x.min()))), float(up(str(x.max())))) for name, x in present.items() if len(x)}


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.{DIGITS}g}") for value in values])
