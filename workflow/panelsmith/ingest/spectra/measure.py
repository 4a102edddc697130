"""Step 3: measure a batch of spectra at the reference peaks. Each result rests on one spectrum and the reference."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.ingest.spectra.calibration import UNCORRECTED, calibrate
from panelsmith.ingest.spectra.detections import Detection, Detections, Trace
from panelsmith.ingest.spectra.grid import HALF_WINDOW, Grid
from panelsmith.ingest.spectra.reference import FractionReference, Reference
from panelsmith.messages import progress

# Spectra are summed as whole multiples of this, since a sum of floats would depend on their order.
SUM_UNIT = 1e-6


@dataclass(frozen=True, eq=False)
class Measurement:
    """One spectrum's `values` at its fraction's peaks, in units of its mean intensity; none where it is left out.

    `detected` marks the peaks found at the first signal-to-noise ratio. `tic` is the area above the baseline.
    `shift` is the share by which its masses were too high, on average over the anchors; None if uncalibrated.
    """

    path: str
    fraction: str
    values: Floats = field(default_factory=lambda: np.empty(0))
    detected: Bools = field(default_factory=lambda: np.empty(0, dtype=np.bool_))
    tic: float | None = None
    shift: float | None = None
    left_out: str = ""


@dataclass(frozen=True, eq=False)
class Measured:
    """A batch. `sums` has each fraction's calibrated, normalised spectra added up, over the cells of its range."""

    spectra: tuple[Measurement, ...]
    sums: dict[str, Ints]
    problems: tuple[str, ...] = ()


def measure(detections: Detections, reference: Reference, scratch: Path) -> Measured:
    """`detections` and `scratch` come from `detect` with `reference.settings`. `assemble` raises the problems."""
    grid = Grid(reference.settings)
    fractions = {fraction.fraction: fraction for fraction in reference.fractions}
    spectra, problems = [], list(detections.problems)
    sums: dict[str, Ints] = {}
    with scratch.open("rb") as traces:
        for spectrum in progress(detections.spectra, "Measuring spectra"):
            if spectrum.left_out:
                spectra.append(_left_out(spectrum, spectrum.left_out))
                continue
            trace, fraction = Trace.read(traces), fractions.get(spectrum.fraction)
            if fraction is None:
                spectra.append(_left_out(spectrum, "its fraction was not in training"))
            elif problem := spectrum.shortfall(fraction.mass_range):
                problems.append(problem)
            else:
                spectra.append(_measure_one(spectrum, trace, fraction, grid, sums))
    return Measured(tuple(spectra), sums, tuple(problems))


def _left_out(spectrum: Detection, reason: str) -> Measurement:
    return Measurement(spectrum.path, spectrum.fraction, left_out=reason)


def _measure_one(
    spectrum: Detection, trace: Trace, fraction: FractionReference, grid: Grid, sums: dict[str, Ints]
) -> Measurement:
    """Also adds the spectrum to `sums`."""
    found, anchors, peaks = (grid.positions(masses) for masses in (spectrum.peaks, fraction.anchors, fraction.peaks))
    fit = calibrate(found, anchors, grid)
    # An unusual spectrum is kept: to drop the hard patients would flatter a model.
    calibration = fit or UNCORRECTED

    positions, cells = calibration.correct(trace.positions), grid.cells_within(*fraction.mass_range)
    aligned = np.interp(cells, positions, trace.signal, left=0, right=0)
    masses = grid.masses(cells)
    tic = float(np.trapezoid(aligned.clip(min=0), masses))
    if not tic:
        return _left_out(spectrum, "it has no signal in the mass range")
    unit = tic / (masses[-1] - masses[0])
    sums[spectrum.fraction] = sums.get(spectrum.fraction, 0) + np.rint(aligned / unit / SUM_UNIT).astype(np.int64)

    values = np.interp(peaks, positions, trace.signal, left=np.nan, right=np.nan)
    heights = trace.signal[np.rint(trace.summits).astype(np.int64) - trace.start]
    near = np.abs(peaks[:, None] - calibration.correct(trace.summits)) <= HALF_WINDOW
    values = np.where(near.any(axis=1), np.where(near, heights, 0).max(axis=1), values)
    detected = np.abs(peaks[:, None] - calibration.correct(found)).min(axis=1) <= HALF_WINDOW
    shift = float(np.expm1(fit.error(anchors).mean() * grid.step)) if fit else None
    return Measurement(spectrum.path, spectrum.fraction, values / unit, detected, tic, shift)
