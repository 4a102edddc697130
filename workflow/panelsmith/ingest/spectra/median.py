"""The median, which is taken many times for each spectrum. np.median spends most of its time on checks."""

import numpy as np

from panelsmith.arrays import Floats


def median(values: Floats) -> Floats:
    """Of finite values, along the last axis."""
    rising, count = np.sort(values), values.shape[-1]
    return (rising[..., (count - 1) // 2] + rising[..., count // 2]) / 2
