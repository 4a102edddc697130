"""Backward elimination of features by the leave-one-out loss of an RBF support vector machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.config.methods import Elimination, Grid
from panelsmith.learn.loo.distances import fill_distances, subtract_distances
from panelsmith.learn.loo.tuner import Cell, Score, Tuner
from panelsmith.messages import progress


@dataclass(frozen=True)
class Step:
    """A subset and its best cell. The kernel is exp(−|x − x′|² / σ). `loo_loss` was minimised, so it is optimistic."""

    dropped: str | None
    kept: tuple[str, ...]
    log2_sigma: float
    log2_c: float
    loo_loss: int


class _Choice(NamedTuple):
    dropped: str
    cell: Cell


class _Subset:
    """The distances between patients over some features, and over all but one of them."""

    def __init__(self, x: Floats, groups: Ints, names: Sequence[str]) -> None:
        # Sums in one fixed order round alike, whatever the order of the columns.
        owners = [names[group] for group in groups]
        order = sorted(range(len(owners)), key=lambda column: (owners[column], x[:, column].tobytes()))
        self._x = np.asarray(x[:, order], dtype=np.float64)
        self._owner = np.array(owners, dtype=object)[order]
        self.distances, self._fewer = np.zeros((2, len(x), len(x)))
        self.drop(None)

    def drop(self, name: str | None) -> None:
        kept = self._owner != name
        self._x, self._owner = self._columns(kept), self._owner[kept]
        fill_distances(self._x, self.distances)

    def without(self, name: str) -> Floats:
        """Valid until the next call."""
        own = self._owner == name
        subtract_distances(self.distances, self._columns(own), self._columns(~own), self._fewer)
        return self._fewer

    def _columns(self, which: Bools) -> Floats:
        return np.ascontiguousarray(self._x[:, which])


def eliminate(
    x: Floats,
    groups: Ints,
    names: Sequence[str],
    high_risk: Bools,
    settings: Elimination,
    *,
    false_negative_cost: int,
    label: str = "",
) -> tuple[Step, ...]:
    """One step for each subset size, from all of `names` down to one.

    `x` is standardised, and `groups` gives the index in `names` of each of its columns. Each class needs two patients.
    A step drops the feature whose absence gives the lowest leave-one-out loss, `false_negative_cost` × FN + FP. Ties go
    to the lower hinge loss, then the first name, then the larger σ, then the smaller C.
    """
    if min(np.count_nonzero(high_risk), np.count_nonzero(~high_risk)) < 2:
        raise ValueError("Leave-one-out needs at least two patients in each class.")
    label = label or "SVM search"
    tuner, subset = Tuner(high_risk, false_negative_cost), _Subset(x, groups, names)
    log2_cs = _grid_values(settings.grid)
    log2_sigmas = log2_cs[::-1].copy()
    kept = list(names)

    def improve(best: _Choice, candidates: Sequence[str], sigmas: Floats, cs: Floats) -> _Choice:
        for name in progress(candidates, f"{label}, candidates among {len(kept)} features"):
            loss, hinge = best.cell.score
            most = Score(loss, hinge - 1 if name > best.dropped else hinge)
            if cell := tuner.best_within(subset.without(name), sigmas, cs, most):
                best = _Choice(name, cell)
        return best

    def step(dropped: str | None, cell: Cell) -> Step:
        return Step(dropped, tuple(kept), cell.log2_sigma, cell.log2_c, int(cell.score.loss))

    steps = [step(None, tuner.best_cell(subset.distances, log2_sigmas, log2_cs))]
    for _ in progress(range(len(names) - 1), label):
        first, *rest = sorted(kept)
        sigma, c = np.array([steps[-1].log2_sigma]), np.array([steps[-1].log2_c])
        best = improve(_Choice(first, tuner.best_cell(subset.without(first), sigma, c)), rest, sigma, c)
        # The last σ is usually near the best, so it gives a good bound with which to prune the grid.
        best = improve(best, [best.dropped], sigma, log2_cs)
        rivals = sorted(set(kept) - {best.dropped}) if settings.retune == "candidate" else []
        best = improve(best, [best.dropped, *rivals], log2_sigmas, log2_cs)
        kept.remove(best.dropped)
        subset.drop(best.dropped)
        steps.append(step(*best))
    return tuple(steps)


def best_step(steps: Sequence[Step]) -> Step:
    """The lowest loss, and the smaller subset on a tie."""
    return min(steps, key=lambda step: (step.loo_loss, len(step.kept)))


def _grid_values(grid: Grid) -> Floats:
    # The allowance keeps `high` in a grid whose step, such as 0.1, is not a binary fraction.
    count = int((grid.high - grid.low) / grid.step + 1e-9) + 1
    return grid.low + grid.step * np.arange(count, dtype=np.float64)
