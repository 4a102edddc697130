"""Estimates with their two sources of error: the patients who were sampled, and the refitting of the model.

One cohort scored by a frozen model is the case of a single split that tests everyone. The units that were sampled are
a cohort's groups, where it has them. See docs/evidence.md.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import POSITIVE, Cohort
from panelsmith.metrics.incidence import censoring_weights, reaches, resampled_weights
from panelsmith.metrics.intervals import Interval, wilson
from panelsmith.predictions import HeldOut

RESAMPLES_AT_ONCE = 50
# The errors of an estimate that cannot vary are not exactly 0 in floating point.
ROUNDING_VARIANCE = 1e-24


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Who is a case, at the horizon if there is one, and with what weight.

    Nobody has weight in a cohort that does not reach the horizon. `resampled` holds the weights of bootstrap resamples,
    (resamples, patients), where censoring makes the weights estimates themselves.
    """

    cohort: Cohort
    labels: Ints
    weight: Floats
    resampled: Floats | None = None

    @classmethod
    def at(cls, cohort: Cohort, horizon: float | None) -> "Outcomes":
        weight = (
            np.ones(len(cohort)) if horizon is None else censoring_weights(cohort, horizon) * reaches(cohort, horizon)
        )
        return cls(cohort, cohort.labels(horizon), weight)

    def with_bootstrap(self, horizon: float | None, resamples: int, rng: np.random.Generator) -> "Outcomes":
        if horizon is None or not self.weight.any() or self.weight.all():
            return self
        units = int(self.unit.max()) + 1
        weights = np.empty((resamples, len(self.cohort)))
        for start in range(0, resamples, RESAMPLES_AT_ONCE):
            block = weights[start : start + RESAMPLES_AT_ONCE]
            draws = rng.integers(units, size=(len(block), units))
            block[:] = [np.bincount(drawn, minlength=units)[self.unit] for drawn in draws]
            block[:] = resampled_weights(self.cohort, horizon, block)
        return replace(self, resampled=weights)

    @property
    def case(self) -> Bools:
        return np.equal(self.labels, POSITIVE)

    @cached_property
    def unit(self) -> Ints:
        """The number of each row's group, counted from 0. Without groups, each row is its own."""
        groups = self.cohort.groups
        return np.arange(len(self.cohort)) if groups is None else np.unique(groups, return_inverse=True)[1]

    @property
    def cases(self) -> int:
        return self.count((self.weight > 0) & self.case)

    @property
    def controls(self) -> int:
        return self.count((self.weight > 0) & ~self.case)

    def count(self, among: Bools) -> int:
        """How many units have a row `among` these."""
        return len(np.unique(self.unit[among]))

    def errors(self, influence: Floats) -> Floats:
        """Terms whose squares sum to the sampling variance of an estimate, given its derivative by each weight."""
        if self.resampled is None:
            return np.asarray(np.bincount(self.unit, self.weight * influence), dtype=np.float64)
        shifts = self.resampled @ influence
        return np.asarray((shifts - shifts.mean()) / math.sqrt(len(shifts) - 1))


@dataclass(frozen=True, eq=False)
class Estimate:
    """The squares of `sampling` and of `refitting` sum to the variance. Paired estimates subtract term by term."""

    value: float
    sampling: Floats
    refitting: Floats

    @property
    def sampling_variance(self) -> float:
        return _sum_of_squares(self.sampling)

    @property
    def refitting_variance(self) -> float:
        return _sum_of_squares(self.refitting)

    @property
    def variance(self) -> float:
        return self.sampling_variance + self.refitting_variance

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.sampling - other.sampling, self.refitting - other.refitting)


@dataclass(frozen=True, eq=False)
class Share:
    """A proportion of patients. `size` is how many distinct patients of equal weight its denominator is worth."""

    estimate: Estimate
    size: float

    @property
    def effective_size(self) -> float:
        """The size of a binomial sample with the same variance."""
        unit = self.estimate.value * (1 - self.estimate.value)
        if not unit > 0:
            return self.size
        return unit / (max(unit / self.size, self.estimate.sampling_variance) + self.estimate.refitting_variance)

    @property
    def interval(self) -> Interval:
        return wilson(self.estimate.value, self.effective_size)

    def averaged_with(self, other: "Share") -> "Share":
        a, b = self.estimate, other.estimate
        mean = Estimate((a.value + b.value) / 2, (a.sampling + b.sampling) / 2, (a.refitting + b.refitting) / 2)
        return Share(mean, 4 / (1 / self.size + 1 / other.size))


@dataclass(frozen=True, eq=False)
class SplitScores:
    """One model's test predictions: an entry for each test patient of each split, in order of split.

    Splits that test nobody are left out of the numbering.
    """

    outcomes: Outcomes
    split: Ints
    patient: Ints
    score: Floats
    probability: Floats
    call: Ints

    @classmethod
    def of(cls, outcomes: Outcomes, held_out: HeldOut) -> "SplitScores":
        tested = row, patient = np.nonzero(held_out.test)
        split = (held_out.test.any(axis=1).cumsum() - 1)[row]
        return cls(
            outcomes, split, patient, held_out.score[tested], held_out.probability[tested], held_out.call[tested]
        )

    @cached_property
    def case(self) -> Bools:
        return self.outcomes.case[self.patient]

    @cached_property
    def weight(self) -> Floats:
        return self.outcomes.weight[self.patient]

    @cached_property
    def part(self) -> Floats:
        """What part of a patient each entry is: a patient tested in 200 splits is still one patient."""
        return 1 / np.bincount(self.patient)[self.patient]

    @cached_property
    def split_sizes(self) -> Ints:
        return np.bincount(self.split)

    def by_split(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.split, values), dtype=np.float64)

    def by_patient(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.patient, values, len(self.outcomes.cohort)), dtype=np.float64)

    def size(self, among: Bools, *, weighted: bool = True) -> float:
        """Kish's effective number of distinct units in the entries `among`; NaN if they have no weight."""
        weight = together = among * (self.weight if weighted else 1.0)
        if self.outcomes.cohort.groups is not None:
            together = np.bincount(self._tested_unit, weight).astype(np.float64)[self._tested_unit]
        return float((self.part @ weight) ** 2 / (self.part @ (weight * together))) if weight.any() else math.nan

    @cached_property
    def _tested_unit(self) -> Ints:
        """A number for each unit in each split."""
        unit = self.outcomes.unit
        return np.unique(self.split * len(unit) + unit[self.patient], return_inverse=True)[1]

    def refitting_errors(self, pulls: Floats, splits: int) -> Floats:
        """Nadeau and Bengio's variance, from how far each split pulls a mean to which `splits` of them contribute."""
        if splits < 2:
            return np.zeros(len(pulls))
        tested = self.split_sizes.mean()
        return pulls * math.sqrt((1 + splits * tested / (len(self.outcomes.cohort) - tested)) * splits / (splits - 1))

    def estimate(self, value: float, influence: Floats, splits: int) -> Estimate:
        """For an estimate of all entries together, given its derivative by each entry's weight."""
        refitting = self.refitting_errors(self.by_split(self.weight * influence), splits)
        return Estimate(value, self.outcomes.errors(self.by_patient(influence)), refitting)

    def mean(self, values: Floats | Bools, among: Bools | None = None) -> Estimate:
        """The splits' weighted means of `values`, averaged in proportion to their denominators."""
        counted = np.ones(len(values), dtype=np.bool_) if among is None else among
        totals = self.by_split(self.weight * counted)
        total = totals.sum() or math.nan
        value = float(self.by_split(self.weight * counted * values).sum() / total)
        return self.estimate(value, counted * (values - value) / total, int(np.count_nonzero(totals)))

    def share(self, hit: Bools, among: Bools) -> Share:
        return Share(self.mean(hit, among), self.size(among))


def _sum_of_squares(terms: Floats) -> float:
    total = float(terms @ terms)
    return 0.0 if total < ROUNDING_VARIANCE else total
