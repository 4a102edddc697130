"""Step 2: from the peaks of all training spectra to the reference at which every spectrum is measured."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from statistics import median_high, median_low

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.config.source import Spectra
from panelsmith.ingest.masses import mass_names
from panelsmith.ingest.spectra.calibration import MOST_ANCHORS, UNCORRECTED, calibrate
from panelsmith.ingest.spectra.detections import Detection, Detections
from panelsmith.ingest.spectra.grid import HALF_WINDOW, WINDOW_CELLS, Grid
from panelsmith.messages import InputError, listing, progress

_ANCHOR_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class FractionReference:
    """Masses in Da, rising: the range of the ion current, the calibration anchors, and the peaks that are markers."""

    fraction: str
    mass_range: tuple[float, float]
    anchors: Floats
    peaks: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return mass_names(self.peaks.tolist(), self.fraction)


@dataclass(frozen=True, eq=False)
class Reference:
    """All that is needed to measure a new spectrum as the training spectra were. Fractions are sorted by name."""

    settings: Spectra
    fractions: tuple[FractionReference, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for fraction in self.fractions for name in fraction.names)


def build_reference(batches: Sequence[Detections], settings: Spectra, set_aside: Container[str] = ()) -> Reference:
    """From all but the paths `set_aside`. Raises one InputError for the bad files of all batches."""
    spectra = [spectrum for batch in batches for spectrum in batch.spectra if spectrum.path not in set_aside]
    by_fraction: dict[str, list[Detection]] = {}
    for spectrum in spectra:
        if not spectrum.left_out:
            by_fraction.setdefault(spectrum.fraction, []).append(spectrum)
    ranges = {name: _covered_range(group, settings) for name, group in by_fraction.items()}

    problems = [problem for batch in batches for problem in batch.problems]
    problems += [spectrum.shortfall(ranges[spectrum.fraction]) for spectrum in spectra if not spectrum.left_out]
    if any(problems):
        raise InputError(*sorted(set(filter(None, problems))))
    if not by_fraction:
        reasons = listing(sorted({spectrum.left_out for spectrum in spectra}))
        raise InputError(f"No spectrum can be used: {reasons}. Check the files, and 'snr' under 'spectra'.")

    fractions = (_fraction(name, by_fraction[name], ranges[name], Grid(settings)) for name in sorted(by_fraction))
    reference = Reference(settings, tuple(fractions))
    if not reference.names:
        raise InputError(
            f"No peak is found in {settings.min_fraction:.0%} of the spectra. "
            "Under 'spectra', lower 'min_fraction' or 'snr', or check 'mass_range' and 'window'."
        )
    return reference


def _covered_range(spectra: list[Detection], settings: Spectra) -> tuple[float, float]:
    """Medians, so that one truncated file is refused and does not cost everyone the rest of the range."""
    lows, highs = zip(*(spectrum.extent for spectrum in spectra), strict=True)
    return max(settings.mass_range[0], median_high(lows)), min(settings.mass_range[1], median_low(highs))


def _fraction(name: str, spectra: list[Detection], mass_range: tuple[float, float], grid: Grid) -> FractionReference:
    peak_lists = [grid.positions(spectrum.peaks) for spectrum in spectra]
    anchors = _find_anchors(peak_lists, grid)
    fits = [calibrate(peaks, anchors, grid) or UNCORRECTED for peaks in progress(peak_lists, "Calibrating spectra")]
    calibrated = [fit.correct(peaks) for peaks, fit in zip(peak_lists, fits, strict=True)]
    peaks = np.sort(grid.masses(_clusters(calibrated, grid.settings.min_fraction)))
    inside = (peaks >= mass_range[0]) & (peaks <= mass_range[1])
    return FractionReference(name, mass_range, np.sort(grid.masses(anchors)), peaks[inside])


def _find_anchors(peak_lists: list[Floats], grid: Grid) -> Floats:
    """The clear peaks that most spectra share, at their median masses.

    Spectra are first laid on the most typical one. Clustering raw peaks would count each peak twice where two runs
    differ by more than a window.
    """
    clearest = [peaks[:MOST_ANCHORS] for peaks in peak_lists]
    template = _most_typical(clearest)
    fits = [
        (peaks, fit) for peaks in progress(clearest, "Aligning spectra") if (fit := calibrate(peaks, template, grid))
    ]
    if not fits:
        return np.empty(0)
    share_of_fits = _ANCHOR_SHARE * len(clearest) / len(fits)
    anchors = _clusters([fit.correct(peaks) for peaks, fit in fits], share_of_fits)[:MOST_ANCHORS]
    return np.asarray(anchors + np.median([fit.error(anchors) for _, fit in fits], axis=0))


def _most_typical(peak_lists: list[Floats]) -> Floats:
    pooled = np.sort(np.concatenate(peak_lists))

    def company(peaks: Floats) -> int:
        return int((pooled.searchsorted(peaks + HALF_WINDOW) - pooled.searchsorted(peaks - HALF_WINDOW)).sum())

    return max(peak_lists, key=lambda peaks: (company(peaks), peaks.tolist()))


def _clusters(peak_lists: list[Floats], min_share: float) -> Floats:
    """The centres of the windows in which `min_share` of the spectra have a peak, the densest first."""
    pooled = np.concatenate(peak_lists)
    owner = np.repeat(np.arange(len(peak_lists)), [len(peaks) for peaks in peak_lists])
    order = np.argsort(pooled)
    pooled, owner = pooled[order], owner[order]

    first = np.floor(pooled[0]) - WINDOW_CELLS
    counts = np.pad(np.bincount(np.rint(pooled - first).astype(np.int64)), (0, WINDOW_CELLS))
    density = np.convolve(counts, np.rint(np.bartlett(WINDOW_CELLS + 1) * HALF_WINDOW), mode="same")
    modes = 1 + np.flatnonzero((density[1:-1] > density[:-2]) & (density[1:-1] >= density[2:]))
    centres: list[float] = []
    for mode in first + modes[np.argsort(-density[modes], kind="stable")]:
        members = slice(*pooled.searchsorted([mode - HALF_WINDOW, mode + HALF_WINDOW]))
        if len(set(owner[members].tolist())) / len(peak_lists) >= min_share:
            centre = float(np.median(pooled[members]))
            # Windows do not overlap, so that no peak is counted as two markers.
            if all(abs(centre - other) >= WINDOW_CELLS for other in centres):
                centres.append(centre)
    return np.array(centres)
