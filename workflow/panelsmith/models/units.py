"""Whether a cohort's values are in other units than training's. `benchmarks.units` counts the alarms."""

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats

# Typical values this many times larger or smaller point to another unit, unless chance could do that.
OTHER_UNIT = 3.0
ERRORS, PANEL_ERRORS = 5.0, 4.0
# One patient may lie far out in one marker, however narrow it was in training. This is an SD of logarithms.
LEAST_SPREAD = 1.0
# Under a tenth of any distribution lies this many SDs above its mean, or below. It takes a few values to show a median.
FAR_SDS, FEWEST_VALUES = 3.0, 8


def on_other_scale(x: Floats, new: pd.DataFrame, old: pd.DataFrame, in_panel: Bools) -> Bools:
    """For each column of `x`. `new` and `old` are its `Distributions` and training's, with a row for each column."""
    change = ratio_of_sizes(new, old).apply(np.log)
    # That of the logarithms, if the values were log-normal.
    spread = np.sqrt(np.log1p((old["sd"] / old["magnitude"]) ** 2))
    evidence = np.abs(change) * np.sqrt((np.nan_to_num(x) != 0).sum(axis=0))
    # A whole panel that moves together needs fewer patients to show it.
    panel, errors = change[in_panel].dropna(), (evidence / spread)[in_panel].dropna()
    together = abs(panel.median()) > 2 * np.log(OTHER_UNIT) and errors.median() * len(errors) ** 0.5 > PANEL_ERRORS
    alone = evidence > ERRORS * np.maximum(spread, LEAST_SPREAD)
    # Another base of the logarithm, or another zero, may change the size little.
    far = ((new["median"] - old["mean"]).abs() > FAR_SDS * old["sd"].where(old["sd"] > 0)).to_numpy()
    resized = (np.abs(change) > np.log(OTHER_UNIT)) & (alone | together)
    return np.asarray(resized | (far & ((~np.isnan(x)).sum(axis=0) >= FEWEST_VALUES)))


def ratio_of_sizes(new: pd.DataFrame, old: pd.DataFrame) -> "pd.Series[float]":
    return new["magnitude"].where(new["magnitude"] > 0) / old["magnitude"].where(old["magnitude"] > 0)
