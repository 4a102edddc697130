"""The vector loops of the solver, and rows laid out so that those loops compile to whole SIMD instructions."""

import math

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.jit import inner_kernel

LANES = 16  # the doubles in one pass of an unrolled AVX2 loop
CACHE_LINE = 64


def padded(points: int, *rows: int) -> Floats:
    """Zeros of shape (*rows, width). A row holds the points, then one entry for the bias, then padding."""
    shape = (*rows, (points // LANES + 1) * LANES)
    memory = np.zeros(math.prod(shape) + LANES)
    start = -memory.ctypes.data % CACHE_LINE // memory.itemsize
    return memory[start : start + math.prod(shape)].reshape(shape)


@inner_kernel
def add_multiple(out: Floats, factor: float, row: Floats) -> None:
    for k in range(out.size):
        out[k] += factor * row[k]


@inner_kernel
def copy(out: Floats, row: Floats) -> None:
    for k in range(out.size):
        out[k] = row[k]
