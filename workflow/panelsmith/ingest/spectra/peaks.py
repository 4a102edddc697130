"""One spectrum's baseline, noise and peaks."""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints, median
from panelsmith.ingest.records import Spectrum
from panelsmith.ingest.spectra.grid import WINDOW_CELLS, Grid
from panelsmith.ingest.spectra.signals import gaussian_smooth, local_maxima, moving_average, prominences

# These three are shares of the mass. SNIP takes whatever is wider than its reach for baseline.
BASELINE_REACH = 0.05
_BASELINE_BIN = 0.0025
_NOISE_BLOCK = 0.1
_SMOOTHING_CELLS = 1.0
# Chemical noise wanders over a window or two, which a shorter average would follow.
_NOISE_AVERAGE_CELLS = 4 * WINDOW_CELLS + 1
_MAD_TO_SD = 1.4826
# The baseline runs under the noise, by up to this many standard deviations. A higher median is a crowd of peaks.
_HIGHEST_NOISE_LEVEL = 2.0
# Where a spectrum has no noise, rounding error must not pass for peaks.
_NOISE_FLOOR = 1e-6


class Peaks(NamedTuple):
    """`offset` is in cells from the start of the signal, to a fraction of a cell."""

    offset: Floats
    snr: Floats


def resample(spectrum: Spectrum, cells: Floats, grid: Grid) -> Floats:
    """The mean intensity in each cell, lightly smoothed. Unlike interpolation, this uses every point."""
    mass, intensity = spectrum
    area = np.concatenate([[0], np.cumsum(np.diff(mass) * (intensity[1:] + intensity[:-1]) / 2)])
    edges = grid.masses(np.append(cells, cells[-1] + 1) - 0.5).clip(mass[0], mass[-1])
    return gaussian_smooth(np.diff(np.interp(edges, mass, area)) / np.diff(edges), _SMOOTHING_CELLS)


def baseline(intensity: Floats, grid: Grid) -> Floats:
    """SNIP (Ryan et al. 1988) on the means of short bins, so that it does not follow the troughs of the noise."""
    width = grid.cells(_BASELINE_BIN)
    centres, bins = _blocks(intensity, width)
    reach = min(max(1, grid.cells(BASELINE_REACH) // width), (len(bins) - 1) // 2)
    return np.asarray(np.interp(np.arange(len(intensity)), centres, snip(bins.mean(axis=1), reach)))


def snip(values: Floats, reach: int) -> Floats:
    """Clip each value to the mean of the two at a distance of 1, then 2, up to `reach`."""
    floor = np.concatenate([_continued(values[:reach][::-1])[::-1], values, _continued(values[-reach:])])
    for distance in range(1, reach + 1):
        middle = floor[distance:-distance]
        np.minimum(middle, (floor[: -2 * distance] + floor[2 * distance :]) / 2, out=middle)
    return floor[reach:-reach]


def _continued(values: Floats) -> Floats:
    """As many values again, along their least-squares line."""
    place = np.arange(len(values)) - (len(values) - 1) / 2
    slope = place @ values / (place @ place or 1)
    return np.asarray(values.mean() + slope * (place + len(values)))


def pick_peaks(signal: Floats, grid: Grid, scale: float) -> Peaks:
    """The local maxima that reach the lower signal-to-noise ratio. `scale` is the largest raw intensity.

    Noise is the robust standard deviation about a moving average. A peak's signal is the lesser of its height above
    the middle of the noise and its prominence, so that a ripple on the flank of another is no peak.
    """
    residual = np.abs(signal - moving_average(signal, _NOISE_AVERAGE_CELLS))
    noise = np.maximum(_MAD_TO_SD * _local_median(residual, grid), _NOISE_FLOOR * scale)
    level = np.minimum(_local_median(signal, grid), _HIGHEST_NOISE_LEVEL * noise)
    least = grid.settings.snr[1]
    tops = local_maxima(signal, level + least * noise, WINDOW_CELLS // 2)
    snr = np.minimum(signal[tops] - level[tops], prominences(signal, tops)) / noise[tops]
    clear = snr >= least
    return Peaks(_apex(signal, tops[clear]), snr[clear])


def _local_median(values: Floats, grid: Grid) -> Floats:
    """By block, since noise falls several-fold along a spectrum."""
    centres, blocks = _blocks(values, min(len(values), max(grid.cells(_NOISE_BLOCK), 10 * WINDOW_CELLS)))
    return np.interp(np.arange(len(values)), centres, median(blocks))


def _blocks(values: Floats, width: int) -> tuple[Floats, Floats]:
    """The centres of the whole blocks of `width` cells, and their values as rows."""
    count = len(values) // width
    return np.arange(count, dtype=np.float64) * width + (width - 1) / 2, values[: count * width].reshape(count, width)


def _apex(signal: Floats, tops: Ints) -> Floats:
    """The vertex of the parabola through each top and its neighbours."""
    left, right = signal[tops] - signal[tops - 1], signal[tops] - signal[tops + 1]
    return tops.astype(np.float64) + np.divide(
        left - right, 2 * (left + right), out=np.zeros(len(tops)), where=left + right > 0
    )
