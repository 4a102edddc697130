"""The likelihood of either kind of outcome, so that one fit serves odds and hazard ratios."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.partial_likelihood import Likelihood, RiskSets, Ties
from panelsmith.metrics.variables import batch_codes


@dataclass(frozen=True, eq=False)
class Logistic:
    """As `Likelihood`, for classes. The intercepts are columns of `x`."""

    case: Bools
    x: Floats
    beta: Floats
    firth: bool = False
    name: ClassVar[str] = "logistic"

    @cached_property
    def _predictor(self) -> Floats:
        return np.asarray((self.x @ self.beta[..., None])[..., 0])

    @cached_property
    def _risk(self) -> Floats:
        return np.asarray((1 + np.tanh(self._predictor / 2)) / 2)

    @cached_property
    def _weighted(self) -> Floats:
        return self.x * (self._risk * (1 - self._risk))[..., None]

    @cached_property
    def information(self) -> Floats:
        return self._weighted.mT @ self.x

    @cached_property
    def unpenalised(self) -> Floats:
        return np.asarray(-np.logaddexp(0, np.where(self.case, -self._predictor, self._predictor)).sum(axis=-1))

    @property
    def contributions(self) -> Floats:
        return self.x * (self.case - self._risk)[..., None]

    @cached_property
    def gradient(self) -> Floats:
        residuals = self.case - self._risk
        if self.firth:
            residuals += (self._weighted @ np.linalg.inv(self.information) * self.x).sum(axis=1) * (0.5 - self._risk)
        return np.asarray((residuals[..., None, :] @ self.x)[..., 0, :])


Point = Likelihood | Logistic


def penalised(point: Point) -> float:
    """The log-likelihood, with Firth's penalty if the point has it."""
    value = float(point.unpenalised)
    if not point.firth or not np.isfinite(value):
        return value
    sign, log_determinant = np.linalg.slogdet(point.information)
    return value + float(log_determinant) / 2 if sign > 0 else -np.inf


def count_events(cohort: Cohort) -> int:
    """What limits the terms of a fit: the events, or the patients of the smaller class."""
    cases = int(cohort.case.sum())
    return min(cases, len(cohort) - cases) if cohort.time is None else cases


class Frame:
    """A cohort's outcomes, compared within batches: as strata of a Cox model, or with an intercept for each.

    A batch of one class says nothing of an odds ratio, so its patients are not among the `rows`.
    """

    def __init__(self, cohort: Cohort, ties: Ties) -> None:
        self._cohort, batch, self._sets = cohort, batch_codes(cohort), None
        self.counted = "patients in the smaller class" if cohort.time is None else "events"
        self.events, self.intercepts = count_events(cohort), 0
        self.obstacle = "" if self.events else "only one class" if cohort.time is None else "no events"
        if self.obstacle:
            return
        if cohort.time is None:
            share = np.bincount(batch, cohort.case) / np.bincount(batch)
            mixed = np.flatnonzero((share > 0) & (share < 1))
            self.rows, self.intercepts = np.flatnonzero(np.isin(batch, mixed)), len(mixed)
            self._batches, self._log_odds = batch[self.rows, None] == mixed, np.log(share[mixed] / (1 - share[mixed]))
            self.events = count_events(cohort.take(np.isin(batch, mixed)))
            self.obstacle = "" if len(mixed) else "no batch holds both classes"
        else:
            self._sets = RiskSets(cohort.time, cohort.case, batch, ties)
            self.rows = self._sets.order

    def start(self, x: Floats) -> Point:
        """The point at which the columns of (..., patients, columns) `x` have no effect. The intercepts come first."""
        x, beta = x.take(self.rows, axis=-2), np.zeros((*x.shape[:-2], self.intercepts + x.shape[-1]))
        if self._sets:
            return Likelihood(self._sets, x, beta)
        beta[..., : self.intercepts] = self._log_odds
        batches = np.broadcast_to(self._batches, (*x.shape[:-1], self.intercepts))
        return Logistic(self._cohort.case[self.rows], np.concatenate([batches, x], axis=-1), beta)

    def inflation(self, optimum: Point, covariance: Floats) -> Floats:
        """Where rows come in groups, each variance grows to the sandwich's, widened to Student's t."""
        variances = np.diagonal(covariance, axis1=-2, axis2=-1)
        if self._cohort.groups is None:
            return np.ones(variances.shape)
        from scipy.special import stdtrit

        groups = self._cohort.groups[self.rows]
        order = groups.argsort()
        starts = np.unique(groups[order], return_index=True)[1]
        sums = np.add.reduceat(optimum.contributions.take(order, axis=-2), starts, axis=-2) @ covariance
        df = max(len(starts) - variances.shape[-1], 1)
        sandwich = (sums**2).sum(axis=-2) * len(starts) / df * (stdtrit(df, 0.975) / Z) ** 2
        return np.asarray(np.maximum(sandwich / variances, 1))
