"""A feature's cutoff, as model.json stores it."""

from dataclasses import dataclass
from typing import Literal

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.metrics.variables import indicator, values_of


@dataclass(frozen=True)
class Cutoff:
    """A patient is high at or above `value` or, for a categorical covariate, with `level`.

    `direction` is the group at higher risk in training. `p_corrected` comes from `permutations` shuffles, and is None
    for a fixed cutoff. A feature with neither `value` nor `level` has no cutoff, and `note` says why.
    """

    marker: str
    value: float | None = None
    level: str | None = None
    direction: Literal["high", "low"] = "high"
    fixed: bool = False
    p_corrected: float | None = None
    permutations: int = 0
    note: str = ""

    @property
    def threshold(self) -> float | None:
        """The least of `measure` that is high."""
        return self.value if self.level is None else 1.0

    def measure(self, cohort: Cohort) -> Floats:
        """The feature's values, or the indicator of `level`."""
        return values_of(cohort, self.marker) if self.level is None else indicator(cohort, self.marker, self.level)
