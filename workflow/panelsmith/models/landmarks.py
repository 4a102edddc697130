"""Percentiles of the training patients' markers and scores, which later questions need and no outcome shapes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Floats, column_quantiles
from panelsmith.cohort import Features
from panelsmith.config.questions import MOST_RISK_GROUPS

# The middles of twenty equal parts. The extremes would be single patients' values.
PERCENTILES = (np.arange(20) + 0.5) / 20
DIGITS = 5


@dataclass(frozen=True, eq=False)
class Landmarks:
    """`markers` has each one's PERCENTILES, as measured. `bounds` go by model, then by the number of risk groups."""

    markers: Mapping[str, Floats]
    bounds: Mapping[str, Mapping[str, Floats]]

    @classmethod
    def of(cls, measured: Features, scores: Mapping[str, Floats]) -> "Landmarks":
        quantiles = np.nan_to_num(column_quantiles(measured.matrix(measured.schema.markers), *PERCENTILES).T)
        counts = range(3, MOST_RISK_GROUPS + 1)
        bounds = {model: {str(count): equal_groups(own, count) for count in counts} for model, own in scores.items()}
        rounded = np.char.mod(f"%.{DIGITS}g", quantiles).astype(np.float64)
        return cls(dict(zip(measured.schema.markers, rounded, strict=True)), bounds)


def equal_groups(score: Floats, count: int) -> Floats:
    """The bounds between `count` groups. A score at a bound belongs to the lower group."""
    return np.asarray(np.quantile(score, np.arange(1, count) / count))
