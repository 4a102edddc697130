"""Cox's partial likelihood, with strata, either rule for ties, and Firth's penalty.

No library has the three together, nor the information by event time that the test of proportional hazards needs.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints

Ties = Literal["efron", "breslow"]


def hazard_steps(time: Floats, event: Bools) -> tuple[Floats, Floats]:
    """Each time at which somebody leaves, and the share of those at risk who have the event then."""
    times, row = np.unique_inverse(time)
    return times, np.bincount(row, event) / np.bincount(row)[::-1].cumsum()[::-1]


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
        running = np.empty(values.shape)
        for stratum in self._strata:
            values[..., stratum, :].cumsum(axis=-2, out=running[..., stratum, :])
        sums: Floats = running.take(self._last[self._tie], axis=-2)
        if self._gone is not None:
            sums -= self._gone * self.over_ties(values.take(self.events, axis=-2))
        return sums

    def over_ties(self, values: Floats) -> Floats:
        """(events, k) → (events, k): the sum over the events that tie with each."""
        return np.asarray(np.add.reduceat(values, self._first, axis=-2).take(self._tie, axis=-2))

    def over_events(self, values: Floats) -> Floats:
        """(events, k) → (patients, k): the sum over the events at which each patient is at risk."""
        sums = np.zeros((*values.shape[:-2], len(self.order), values.shape[-1]))
        sums[..., self._last, :] = np.add.reduceat(values, self._first, axis=-2)
        for stratum in self._strata:
            backwards = sums[..., stratum, :][..., ::-1, :]
            backwards[...] = backwards.cumsum(axis=-2)
        if self._gone is not None:
            sums[..., self.events, :] -= self.over_ties(self._gone * values)
        return sums


@dataclass(frozen=True, eq=False)
class Likelihood:
    """The log partial likelihood at `beta`, and its derivatives. The rows of `x` are in the order of `sets`.

    Without the penalty, `x` and `beta` may have leading axes, for many fits at once.
    """

    sets: RiskSets
    x: Floats
    beta: Floats
    firth: bool = False
    name: ClassVar[str] = "Cox"

    @cached_property
    def _risk(self) -> Floats:
        predictor = self.x @ self.beta[..., None]
        return np.asarray(np.exp(predictor - predictor.max(axis=-2, keepdims=True)))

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
        return self.x.take(self.sets.events, axis=-2) - self._mean_x

    @property
    def expected(self) -> Floats:
        """How many events each patient should have had in their follow-up."""
        return self._spread(np.ones_like(self._total))[..., 0]

    @property
    def contributions(self) -> Floats:
        """Each patient's part of the gradient."""
        sets, ones = self.sets, np.ones_like(self._total)
        parts = self._spread(self._mean_x) - self.x * self._spread(ones)
        parts[..., sets.events, :] += (
            self.residuals + self._mean_x - sets.over_ties(self._mean_x) / sets.over_ties(ones)
        )
        return parts

    def weighted_information(self, weight: Floats) -> Floats:
        """The sum over events of `weight` times the covariance of x in the risk set."""
        return (self.x * self._spread(weight[:, None])).mT @ self.x - (self._mean_x.mT * weight) @ self._mean_x

    @cached_property
    def information(self) -> Floats:
        return self.weighted_information(np.ones(len(self.sets.events)))

    @cached_property
    def unpenalised(self) -> Floats:
        """Not finite where `beta` is so far out that the risks underflow."""
        return np.asarray(np.log(self._risk.take(self.sets.events, axis=-2) / self._total).sum(axis=(-2, -1)))

    @cached_property
    def gradient(self) -> Floats:
        score: Floats = self.residuals.sum(axis=-2)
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
