"""What a covariate adds to a model's score, as model.json stores it."""

from dataclasses import dataclass, field

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Features


@dataclass(frozen=True, eq=False)
class Points:
    """The `points` of each of `levels`; or of each of the rising `values`, linear between those and level beyond them.

    A patient with no value, or with a level that training lacked, gets `missing`.
    """

    name: str
    points: Floats
    missing: float = 0.0
    values: Floats = field(default_factory=lambda: np.empty(0))
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.points.shape != (len(self.levels) or len(self.values),) or not len(self.points):
            raise ValueError("a covariate's points do not fit its values or levels")

    def places(self, features: Features) -> Floats:
        """Where each patient stands among the values or levels, counted from 0. NaN where missing."""
        column, places = features.matrix([self.name])[:, 0], np.arange(len(self.points), dtype=np.float64)
        known = ~np.isnan(column)
        if self.levels:
            given = features.schema.levels[self.name]
            lookup = np.array([self.levels.index(level) if level in self.levels else np.nan for level in given])
            column[known] = lookup[column[known].astype(np.int64)]
        else:
            column[known] = np.interp(column[known], self.values, places)
        return column

    def score(self, features: Features) -> Floats:
        places = self.places(features)
        return np.where(np.isnan(places), self.missing, np.interp(places, np.arange(len(self.points)), self.points))
