"""Cox's partial likelihood, with strata, either rule for ties, and Firth's penalty.

No library has the three together, nor the information by event time that the test of proportional hazards needs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints

Ties = Literal["efron", "breslow"]


class RiskSets:
    """Who is at risk at each event. Patients stand in `order`: by stratum, latest first, and events last in a tie.

    So the risk set of an event runs from the start of its stratum to the end of its tie.
    """

    def __init__(self, time: Floats, event: Bools, strata: Ints, ties: Ties) -> None:
        self.order = np.lexsort((event, -time, strata))
        time, strata = time[self.order], strata[self.order]
        self.events = np.flatnonzero(event[self.order])
        self.time = time[self.events]
        edges = [0, *(np.flatnonzero(np.diff(strata)) + 1), len(time)]
        self._strata = list(map(slice, edges, edges[1:]))
        opens_tie = (np.diff(self.time, prepend=np.inf) != 0) | (np.diff(strata[self.events], prepend=-1) != 0)
        self._first = np.flatnonzero(opens_tie)
        self._tie = np.cumsum(opens_tie) - 1
        size = np.bincount(self._tie)
        self._last = self.events[self._first + size - 1]
        # Efron: the k-th of d tied events finds k/d of each of them gone.
        gone = (np.arange(len(self.events)) - self._first[self._tie]) / size[self._tie]
        self._gone = gone[:, None] if ties == "efron" and gone.any() else None

    def over_patients(self, values: Floats) -> Floats:
        """(patients, k) → (events, k): the sum over each event's risk set."""
        running = np.concatenate([values[stratum].cumsum(axis=0) for stratum in self._strata])
        sums: Floats = running[self._last[self._tie]]
        if self._gone is not None:
            sums -= self._gone * np.add.reduceat(values[self.events], self._first)[self._tie]
        return sums

    def over_events(self, values: Floats) -> Floats:
        """(events, k) → (patients, k): the sum over the events at which each patient is at risk."""
        placed = np.zeros((len(self.order), values.shape[1]))
        placed[self._last] = np.add.reduceat(values, self._first)
        sums = np.concatenate([placed[stratum][::-1].cumsum(axis=0)[::-1] for stratum in self._strata])
        if self._gone is not None:
            sums[self.events] -= np.add.reduceat(self._gone * values, self._first)[self._tie]
        return sums


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The log partial likelihood at `beta`, and its derivatives. The rows of `x` are in the order of `sets`."""

    sets: RiskSets
    x: Floats
    beta: Floats
    firth: bool = False

    @cached_property
    def _risk(self) -> Floats:
        predictor = self.x @ self.beta
        return np.asarray(np.exp(predictor - predictor.max())[:, None])

    @cached_property
    def _total(self) -> Floats:
        return self.sets.over_patients(self._risk)

    def _mean(self, values: Floats) -> Floats:
        """The risk-weighted mean in each event's risk set."""
        return self.sets.over_patients(self._risk * values) / self._total

    def _spread(self, values: Floats) -> Floats:
        """Each event's `values`, shared among its risk set in proportion to risk."""
        return self._risk * self.sets.over_events(values / self._total)

    @cached_property
    def _mean_x(self) -> Floats:
        return self._mean(self.x)

    @property
    def residuals(self) -> Floats:
        """Schoenfeld's, one row an event."""
        return self.x[self.sets.events] - self._mean_x

    def weighted_information(self, weight: Floats) -> Floats:
        """The sum over events of `weight` times the covariance of x in the risk set."""
        return (self.x * self._spread(weight[:, None])).T @ self.x - (self._mean_x.T * weight) @ self._mean_x

    @cached_property
    def information(self) -> Floats:
        return self.weighted_information(np.ones(len(self.sets.events)))

    @cached_property
    def value(self) -> float:
        """Not finite where `beta` is so far out that the risks underflow."""
        value = float(np.log(self._risk[self.sets.events] / self._total).sum())
        if not self.firth or not np.isfinite(value):
            return value
        sign, log_determinant = np.linalg.slogdet(self.information)
        return value + float(log_determinant) / 2 if sign > 0 else -np.inf

    @cached_property
    def gradient(self) -> Floats:
        score: Floats = self.residuals.sum(axis=0)
        return score + self._penalty_gradient() if self.firth else score

    def _penalty_gradient(self) -> Floats:
        """Half the sum over risk sets of Cov(x, (x − mean)′ V (x − mean)), where V is the inverse information."""
        x, mean, inverse = self.x, self._mean_x, np.linalg.inv(self.information)
        whitened = x @ inverse
        square = (whitened * x).sum(axis=1, keepdims=True)
        by_patient = square * self._spread(np.ones_like(self._total))
        by_patient -= 2 * (whitened * self._spread(mean)).sum(axis=1, keepdims=True)
        by_event = self._mean(square) - 2 * (mean @ inverse * mean).sum(axis=1, keepdims=True)
        return np.asarray((x.T @ by_patient - mean.T @ by_event)[:, 0] / 2)
