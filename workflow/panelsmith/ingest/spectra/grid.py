"""The axis on which all spectra are compared.

A position is the logarithm of a mass, in cells from the low end of the mass range. So a cluster window spans the same
number of cells at every mass, and a calibration error of so many percent is a shift by so many cells.
"""

from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.config.source import Spectra

WINDOW_CELLS = 12
HALF_WINDOW = WINDOW_CELLS / 2


@dataclass(frozen=True)
class Grid:
    settings: Spectra

    @property
    def step(self) -> float:
        return self.settings.window / WINDOW_CELLS

    def cells(self, share: float) -> int:
        """How many cells span `share` of a mass."""
        return max(1, round(share / self.step))

    def positions(self, masses: Floats) -> Floats:
        return np.log(masses / self.settings.mass_range[0]) / self.step

    def masses(self, positions: Floats) -> Floats:
        return self.settings.mass_range[0] * np.exp(positions * self.step)

    def cells_within(self, low: float, high: float) -> Floats:
        """The positions of the cells between two masses."""
        first, last = self.positions(np.array([low, high]))
        return np.arange(np.ceil(first), np.floor(last) + 1)
