"""Measurements with few decimals, as whole numbers. Every bit comes back, and they compress to a quarter."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from panelsmith.arrays import Floats

_MOST_PLACES = 8
_CODE, _MISSING = np.dtype("<u4"), 2**32 - 1


class Decimals(NamedTuple):
    """A value's code is twice its digits, plus its sign. `planes` has the first byte of every code, then the second."""

    planes: NDArray[np.uint8]
    places: int

    def unpack(self) -> Floats:
        codes = np.stack(list(self.planes), axis=-1).view(_CODE)[..., 0]
        values = (codes >> 1) / 10.0**self.places
        # Arithmetic is several times quicker than a mask that is set at random.
        values *= 1 - 2 * (self.planes[0] & 1).view(np.int8)
        values[codes == _MISSING] = np.nan
        return values


def as_decimals(values: Floats) -> Decimals | None:
    """None where a value has too many digits."""
    missing = np.isnan(values)
    sizes = np.where(missing, 0, np.abs(values))
    for places in range(_MOST_PLACES + 1):
        if sizes.max(initial=0) >= (_MISSING // 2 - 1) / 10**places:
            break
        digits = np.rint(sizes * 10.0**places)
        if np.array_equal(digits / 10.0**places, sizes):
            codes = np.where(missing, _MISSING, 2 * digits + np.signbit(values)).astype(_CODE)
            return Decimals(np.ascontiguousarray(np.moveaxis(codes[..., None].view(np.uint8), -1, 0)), places)
    return None
