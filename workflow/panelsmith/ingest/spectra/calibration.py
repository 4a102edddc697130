"""Puts one spectrum's masses on the scale of a set of anchor peaks. All in positions on the grid."""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, median
from panelsmith.ingest.spectra.grid import HALF_WINDOW, Grid

MOST_ANCHORS = 40
FEWEST_ANCHORS = 3
LARGEST_SHIFT = 0.03
_ANCHORS_FOR_DRIFT = 6
# Unrelated peaks also meet some anchors, at the best of all shifts, but seldom this share of them.
_LEAST_MATCHED = 0.4


class Calibration(NamedTuple):
    """A spectrum reads too high by `errors` at the two `knots`, by a line between them, and by no more beyond."""

    knots: Floats
    errors: Floats

    def error(self, positions: Floats) -> Floats:
        return np.interp(positions, self.knots, self.errors)

    def correct(self, observed: Floats) -> Floats:
        return observed - self.error(observed)


UNCORRECTED = Calibration(np.zeros(1), np.zeros(1))


def calibrate(peaks: Floats, anchors: Floats, grid: Grid) -> Calibration | None:
    """From `peaks`, the clearest first. None where too few of them meet an anchor."""
    peaks = peaks[:MOST_ANCHORS]
    differences = (peaks[:, None] - anchors).ravel()
    shifts = np.sort(differences[np.abs(differences) <= grid.cells(LARGEST_SHIFT) + HALF_WINDOW])
    if not len(shifts):
        return None
    support = np.maximum(0, 1 - np.abs(shifts[:, None] - shifts) / HALF_WINDOW).sum(axis=1)
    calibration = Calibration(np.zeros(1), shifts[[support.argmax()]])
    # The first line may bring anchors at the far ends within reach.
    for _ in range(2):
        observed, errors = _pair(peaks, anchors, calibration)
        if len(errors):
            calibration = _fit_line(observed, errors)
    return calibration if len(errors) >= max(FEWEST_ANCHORS, _LEAST_MATCHED * min(len(peaks), len(anchors))) else None


def _pair(peaks: Floats, anchors: Floats, calibration: Calibration) -> tuple[Floats, Floats]:
    """The peaks that meet an anchor, and how far above it each stands."""
    distance = np.abs(calibration.correct(peaks) - anchors[:, None])
    met = distance.min(axis=1) <= HALF_WINDOW
    observed = peaks[distance.argmin(axis=1)[met]]
    return observed, observed - anchors[met]


def _fit_line(observed: Floats, errors: Floats) -> Calibration:
    """Theil-Sen, so that a few wrong pairs do no harm."""
    knots = np.array([observed.min(), observed.max()])
    slope = 0.0
    if len(errors) >= _ANCHORS_FOR_DRIFT:
        run, rise = observed[:, None] - observed, errors[:, None] - errors
        slope = float(median(rise[run > 0] / run[run > 0]))
    return Calibration(knots, median(errors - slope * observed) + slope * knots)
