"""The kernel matrix swept on the basic points, kept as the list of its sweeps.

A sweep would change all n x n entries, of which few are ever read. So it is only recorded, and a row is worked out
when it is asked for. The sweeps of the full fit are shared by all its folds, and rows are cached up to there.
"""

from typing import Any, NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.jit import inner_kernel
from panelsmith.learn.loo.vectors import add_multiple, copy, padded

NEGLIGIBLE = 1e-15  # an entry below the rounding of the kernel's diagonal
SWEEP = np.dtype([("point", np.int64), ("sign", np.float64), ("reciprocal", np.float64)])
TALLY = np.dtype([("sweeps", np.int64), ("shared", np.int64), ("basics", np.int64), ("growth", np.float64)])


class Tableau(NamedTuple):
    kernel: Floats  # (points, width), with 1 in the bias column
    bias: Floats  # the bias's row, always up to date
    sweeps: Any  # SWEEP records. The sign is +1 into the basis and -1 out; the reciprocal is the pivot's
    pivot_rows: Floats  # each sweep's row, as it stood before that sweep
    cached_rows: Floats
    cached_sweeps: Ints  # how many sweeps each cached row has been through
    tally: Any  # one TALLY record. `growth` is the largest diagonal entry met, by which rounding errors have grown


def new_tableau(points: int) -> Tableau:
    capacity = 3 * points + 256
    return Tableau(
        kernel=padded(points, points),
        bias=padded(points),
        sweeps=np.zeros(capacity, SWEEP),
        pivot_rows=padded(points, capacity),
        cached_rows=padded(points, points),
        cached_sweeps=np.zeros(points, np.int64),
        tally=np.zeros(1, TALLY)[0],
    )


@inner_kernel
def clear(tableau: Tableau) -> None:
    """Back to the kernel matrix itself, with an empty basis."""
    tally, points = tableau.tally, tableau.cached_sweeps.size
    tally.sweeps, tally.shared, tally.basics, tally.growth = 0, 0, 0, 1.0
    for k in range(points):
        tableau.cached_sweeps[k], tableau.bias[k] = 0, 1.0
    tableau.bias[points] = 0.0


@inner_kernel
def is_nearly_full(tableau: Tableau) -> bool:
    """Whether there is only just room to sweep every basic point out."""
    return bool(tableau.tally.sweeps + tableau.cached_sweeps.size + 8 > tableau.sweeps.size)


@inner_kernel
def apply_sweep(row: Floats, sweep: Any, pivot_row: Floats) -> None:
    """Update any row but the swept point's own."""
    factor = row[sweep.point] * sweep.reciprocal
    add_multiple(row, -factor, pivot_row)
    row[sweep.point] = sweep.sign * factor


@inner_kernel
def _replay(row: Floats, point: int, sweeps: Any, pivot_rows: Floats, start: int, stop: int) -> None:
    """Take a point's row through sweeps start..stop. By symmetry its factors are known beforehand, so four sweeps
    share one pass over the row, and those of distant points are skipped."""
    for q in range(stop - 1, start - 1, -1):
        if sweeps[q].point == point:
            own, factor = pivot_rows[q], sweeps[q].sign * sweeps[q].reciprocal
            for k in range(row.size):
                row[k] = factor * own[k]
            row[point], start = -sweeps[q].reciprocal, q + 1
            break
    a = b = c = d = waiting = 0
    for q in range(start, stop):
        if abs(pivot_rows[q, point]) < NEGLIGIBLE:
            continue
        a, b, c, d, waiting = b, c, d, q, waiting + 1
        if waiting == 4:
            waiting = 0
            sa, sb, sc, sd = sweeps[a], sweeps[b], sweeps[c], sweeps[d]
            ra, rb, rc, rd = pivot_rows[a], pivot_rows[b], pivot_rows[c], pivot_rows[d]
            fa, fb = ra[point] * sa.reciprocal, rb[point] * sb.reciprocal
            fc, fd = rc[point] * sc.reciprocal, rd[point] * sd.reciprocal
            for k in range(row.size):
                row[k] -= (fa * ra[k] + fb * rb[k]) + (fc * rc[k] + fd * rd[k])
            row[sa.point] = sa.sign * fa - fb * rb[sa.point] - fc * rc[sa.point] - fd * rd[sa.point]
            row[sb.point] = sb.sign * fb - fc * rc[sb.point] - fd * rd[sb.point]
            row[sc.point] = sc.sign * fc - fd * rd[sc.point]
            row[sd.point] = sd.sign * fd
    for left in range(waiting, 0, -1):
        q = b if left == 3 else c if left == 2 else d
        apply_sweep(row, sweeps[q], pivot_rows[q])


@inner_kernel
def read_row(tableau: Tableau, point: int, out: Floats) -> None:
    shared, cached, done = tableau.tally.shared, tableau.cached_rows[point], tableau.cached_sweeps[point]
    if done < shared:
        if done == 0:
            copy(cached, tableau.kernel[point])
        _replay(cached, point, tableau.sweeps, tableau.pivot_rows, done, shared)
        tableau.cached_sweeps[point] = shared
    copy(out, cached if shared else tableau.kernel[point])
    _replay(out, point, tableau.sweeps, tableau.pivot_rows, shared, tableau.tally.sweeps)


@inner_kernel
def record_sweep(tableau: Tableau, point: int, sign: float) -> None:
    """Sweep a point in or out, once its row has been read into the first free pivot row."""
    tally = tableau.tally
    sweep, row = tableau.sweeps[tally.sweeps], tableau.pivot_rows[tally.sweeps]
    # A pivot that rounding has given the wrong sign shows in `growth`, so the result will be checked.
    pivot = max(sign * row[point], NEGLIGIBLE)
    sweep.point, sweep.sign, sweep.reciprocal = point, sign, sign / pivot
    apply_sweep(tableau.bias, sweep, row)
    tally.sweeps += 1
    tally.basics += int(sign)
    tally.growth = max(tally.growth, pivot, 1 / pivot)
