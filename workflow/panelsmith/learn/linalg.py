"""Linear algebra for the small systems inside kernels, where a call to LAPACK would cost more than the work."""

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.jit import inner_kernel

# A column whose pivot is below this share of its diagonal entry is a combination of the columns before it.
PIVOT_TOLERANCE = 1e-12


@inner_kernel
def dot(a: Floats, b: Floats) -> float:
    # Four sums, because without fastmath one sum would wait for each addition in turn.
    s0 = s1 = s2 = s3 = 0.0
    blocks = len(a) // 4
    for block in range(blocks):
        i = 4 * block
        s0 += a[i] * b[i]
        s1 += a[i + 1] * b[i + 1]
        s2 += a[i + 2] * b[i + 2]
        s3 += a[i + 3] * b[i + 3]
    for i in range(4 * blocks, len(a)):
        s0 += a[i] * b[i]
    return (s0 + s1) + (s2 + s3)


@inner_kernel
def axpy(out: Floats, a: float, x: Floats) -> None:
    """out += a * x."""
    for i in range(len(out)):
        out[i] += a * x[i]


@inner_kernel
def cholesky(a: Floats) -> bool:
    """Overwrite the lower triangle of `a` with L, where L L' = a. False when `a` is not positive definite."""
    for i in range(len(a)):
        for j in range(i + 1):
            rest = a[i, j]
            for k in range(j):
                rest -= a[i, k] * a[j, k]
            if j < i:
                a[i, j] = rest / a[j, j]
            elif rest > PIVOT_TOLERANCE * a[i, i]:
                a[i, i] = np.sqrt(rest)
            else:
                return False
    return True


@inner_kernel
def forward_solve(lower: Floats, b: Floats) -> None:
    """Overwrite `b` with the solution of L x = b."""
    for i in range(len(b)):
        rest = b[i]
        for k in range(i):
            rest -= lower[i, k] * b[k]
        b[i] = rest / lower[i, i]


@inner_kernel
def cholesky_solve(lower: Floats, b: Floats) -> None:
    """Overwrite `b` with the solution of L L' x = b."""
    forward_solve(lower, b)
    for i in range(len(b) - 1, -1, -1):
        b[i] /= lower[i, i]
        for k in range(i):
            b[k] -= lower[i, k] * b[i]
