"""Against SciPy."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import find_peaks, peak_prominences

from panelsmith.ingest.spectra.signals import gaussian_smooth, local_maxima, moving_average, prominences

SHAPES = {
    "noise": lambda rng, n: rng.normal(size=n),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "flat tops and ties": lambda rng, n: rng.integers(4, size=n).astype(float),
    "one early summit": lambda rng, n: np.r_[1.0, 9.0, np.linspace(1, 0, n - 2) + rng.random(n - 2) / 100],
    "constant": lambda _, n: np.ones(n),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_filters_maxima_and_prominences(shape):
    rng = np.random.default_rng(0)
    for n in (*range(30, 70), 127, 128, 129, 130, 5000):
        signal, least = SHAPES[shape](rng, n), rng.normal(size=n)
        assert np.allclose(gaussian_smooth(signal, 1.0), gaussian_filter1d(signal, 1.0), rtol=0, atol=1e-12)
        assert np.allclose(moving_average(signal, 49), uniform_filter1d(signal, 49), rtol=0, atol=1e-9)
        tops = local_maxima(signal, least, 6)
        assert tops.tolist() == find_peaks(signal, height=least, distance=6)[0].tolist()
        assert prominences(signal, tops).tolist() == peak_prominences(signal, tops)[0].tolist()
