"""The Python face of the search: the best σ and C for one set of distances after another."""

from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.learn.loo.distances import find_twins
from panelsmith.learn.loo.dual import FAR
from panelsmith.learn.loo.scan import new_solver, scan


class Score(NamedTuple):
    """Leave-one-out losses, in the order in which they are compared. Both weigh a patient by the cost of its error."""

    loss: float
    hinge: float  # in whole `HINGE_UNIT`s


class Cell(NamedTuple):
    score: Score
    log2_sigma: float
    log2_c: float


class Tuner:
    """Holds the labels, the solver's memory, and the last solution at each first cell, as the next one's start."""

    def __init__(self, high_risk: Bools, false_negative_cost: int) -> None:
        self._high_risk = np.array(high_risk, dtype=np.bool_)
        self._label = np.where(high_risk, 1.0, -1.0)
        self._cost = np.where(high_risk, float(false_negative_cost), 1.0)
        self._solver = new_solver(len(high_risk))
        self._guesses: dict[tuple[float, float], Floats] = {}

    def best_cell(self, distances: Floats, log2_sigmas: Floats, log2_cs: Floats) -> Cell:
        """The cell with the least score. `log2_sigmas` descends and `log2_cs` ascends; a tie goes to the earlier."""
        cell = self.best_within(distances, log2_sigmas, log2_cs, Score(FAR, FAR))
        assert cell is not None
        return cell

    def best_within(self, distances: Floats, log2_sigmas: Floats, log2_cs: Floats, most: Score) -> Cell | None:
        """The best cell if its score is at most `most`. The lower that is, the less work it takes."""
        twin = np.empty(len(distances), np.int64)
        find_twins(distances, self._high_risk, twin)
        # Twins become one point with a wider bound: the problem is smaller, and no longer singular.
        patients, point, count = np.unique(twin, return_inverse=True, return_counts=True)
        points = len(patients)
        if points != len(self._solver.tableau.kernel):
            self._solver = new_solver(points)
        dual, bound = self._solver.dual, self._label[patients] * count
        dual.label[:points] = self._label[patients]
        dual.low[:points], dual.high[:points] = np.minimum(bound, 0), np.maximum(bound, 0)
        self._solver.folds.cost[:points] = self._cost[patients] * count

        first = log2_sigmas[0], log2_cs[0]
        guess = np.bincount(point, self._guesses.get(first, np.zeros(len(twin)))).astype(np.float64)
        loss, hinge, s, c = scan(self._solver, distances, patients, log2_sigmas, log2_cs, guess, *most)
        self._guesses[first] = (guess / count)[point]
        return None if s < 0 else Cell(Score(loss, hinge), float(log2_sigmas[s]), float(log2_cs[c]))
