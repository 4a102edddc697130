"""Step 1: read a batch of spectra, one at a time, and find the peaks of each."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.config.source import Spectra
from panelsmith.ingest.records import Spectrum, SpectrumFile
from panelsmith.ingest.spectra.detections import Detection, Detections, Trace
from panelsmith.ingest.spectra.grid import WINDOW_CELLS, Grid
from panelsmith.ingest.spectra.peaks import BASELINE_REACH, baseline, pick_peaks, resample
from panelsmith.ingest.spectra.read import read_spectrum
from panelsmith.messages import InputError, collecting, naming, progress

_FEWEST_WINDOWS = 10


def detect(files: Sequence[SpectrumFile], settings: Spectra, scratch: Path) -> Detections:
    """Also writes the traces to `scratch`, for `measure`. A bad file raises nothing yet: see Detections."""
    spectra = []
    problems: list[str] = []
    with scratch.open("wb") as traces:
        for file in progress(files, "Reading spectra"):
            with collecting(problems), naming(file.path):
                spectra.append(_detect_one(file, Grid(settings), traces))
    return Detections(tuple(spectra), tuple(problems))


def _detect_one(file: SpectrumFile, grid: Grid, traces: IO[bytes]) -> Detection:
    spectrum = read_spectrum(file.path)
    extent = (float(spectrum.mass[0]), float(spectrum.mass[-1]))
    if not spectrum.intensity.any():
        return Detection(str(file.path), file.fraction, extent, left_out="all intensities are zero")

    cells = _cells(extent, grid)
    _check_profile(spectrum, grid)
    intensity = resample(spectrum, cells, grid)
    signal = intensity - baseline(intensity, grid)
    offset, snr = pick_peaks(signal, grid, np.abs(intensity).max())
    summits = cells[0] + offset
    clearest = np.argsort(-snr, kind="stable")[: np.count_nonzero(snr >= grid.settings.snr[0])]
    if not len(clearest):
        return Detection(str(file.path), file.fraction, extent, left_out="no peak stands above the noise")
    Trace(int(cells[0]), signal, summits).write(traces)
    return Detection(str(file.path), file.fraction, extent, grid.masses(summits[clearest]))


def _cells(extent: tuple[float, float], grid: Grid) -> Floats:
    """The cells to process: those of the mass range, and a margin for the baseline and for calibration."""
    low, high = grid.settings.mass_range
    shared = grid.cells_within(max(low, extent[0]), min(high, extent[1]))
    if len(shared) < max(_FEWEST_WINDOWS * WINDOW_CELLS, grid.cells(BASELINE_REACH / 5)):
        raise InputError(
            f"covers {extent[0]:,.6g} to {extent[1]:,.6g} Da, which is too little of {low:,.0f} to {high:,.0f} Da. "
            "Check that its masses are in Da, and 'mass_range' and 'window' under 'spectra'."
        )
    margin = 1 + BASELINE_REACH
    return grid.cells_within(max(low / margin, extent[0]), min(high * margin, extent[1]))


def _check_profile(spectrum: Spectrum, grid: Grid) -> None:
    """A gap wider than a window would be drawn as a line, which is right only where a run of zeros was dropped."""
    mass, intensity = spectrum
    low, high = grid.settings.mass_range
    gaps = np.flatnonzero(mass[1:] > mass[:-1] * (1 + grid.settings.window))
    for gap in gaps[(mass[gaps + 1] > low) & (mass[gaps] < high)]:
        if intensity[gap : gap + 2].any():
            raise InputError(
                f"has no points from {mass[gap]:,.1f} to {mass[gap + 1]:,.1f} Da, a gap wider than 'window'. "
                "It is centroided, incomplete or too coarse: export the whole spectrum in profile mode."
            )
