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
from panelsmith.metrics.reuse import DIFFERENCE, SHARE, Reuse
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
        if horizon is None:
            return cls(cohort, cohort.status, np.ones(len(cohort)))
        return cls(cohort, cohort.labels(horizon), censoring_weights(cohort, horizon) * reaches(cohort, horizon))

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


@dataclass(frozen=True, eq=False)
class Estimate:
    """The squares of `sampling` sum to the variance on a validation cohort of this size, and those of `refitting` to
    Nadeau and Bengio's. Paired estimates subtract term by term. A frozen model's estimate has no `reuse`.
    """

    value: float
    sampling: Floats
    refitting: Floats
    reuse: Reuse | None = None

    @property
    def sampling_variance(self) -> float:
        return _sum_of_squares(self.sampling)

    @property
    def refitting_variance(self) -> float:
        return _sum_of_squares(self.refitting)

    @property
    def variance(self) -> float:
        return self.sampling_variance + self.refitting_variance

    def less(self, other: "Estimate") -> tuple[float, float]:
        """The difference on the same patients, and its variance."""
        variance = _sum_of_squares(self.sampling - other.sampling)
        return self.value - other.value, variance * (DIFFERENCE * self.reuse.below(math.inf) if self.reuse else 1)


@dataclass(frozen=True, eq=False)
class Share:
    """A proportion of patients. `size` is how many distinct patients of equal weight its denominator is worth."""

    estimate: Estimate
    size: float

    @property
    def effective_size(self) -> float:
        """The size of a binomial sample with the same variance."""
        unit = self.estimate.value * (1 - self.estimate.value)
        least = SHARE if self.estimate.reuse else 1
        if not unit > 0:
            return self.size / least
        sampling = max(unit / self.size, self.estimate.sampling_variance)
        return unit / max(least * sampling, self.estimate.refitting_variance)

    @property
    def interval(self) -> Interval:
        return wilson(self.estimate.value, self.effective_size)

    def averaged_with(self, other: "Share") -> "Share":
        a, b = self.estimate, other.estimate
        mean = Estimate(
            (a.value + b.value) / 2, (a.sampling + b.sampling) / 2, (a.refitting + b.refitting) / 2, a.reuse
        )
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

    @cached_property
    def reuse(self) -> Reuse | None:
        trained = 1 - float(self.split_sizes.mean()) / len(self.outcomes.cohort)
        return Reuse(trained, len(self.patient) / float(self.part.sum())) if trained else None

    def by_split(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.split, values), dtype=np.float64)

    def size(self, among: Bools, *, weighted: bool = True) -> float:
        """Kish's effective number of distinct units in the entries `among`; NaN if they have no weight."""
        weight = np.asarray(among * (self.weight if weighted else 1.0), dtype=np.float64)
        together = self._by_unit(weight)[self.tested_unit]
        return float((self.part @ weight) ** 2 / (self.part @ (weight * together))) if weight.any() else math.nan

    @cached_property
    def tested_unit(self) -> Ints:
        """A number for each unit in each split."""
        if self.outcomes.cohort.groups is None:
            return np.arange(len(self.patient))
        unit = self.outcomes.unit
        return np.unique(self.split * len(unit) + unit[self.patient], return_inverse=True)[1]

    def _by_unit(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.tested_unit, values), dtype=np.float64)

    def sampling_errors(self, influence: Floats, *, weighted: bool = True) -> Floats:
        """From an estimate's derivative by each entry's weight. Splits give their mean variance, scaled to everyone."""
        if weighted and self.outcomes.resampled is not None:
            shifts = self.outcomes.resampled @ influence
            return np.asarray((shifts - shifts.mean()) / math.sqrt(len(shifts) - 1))
        errors = self._by_unit(self.weight * influence if weighted else influence)
        return errors * math.sqrt(self.reuse.tests) if self.reuse else errors

    def units_by_split(self, among: Bools) -> Floats:
        """How many units each split has with an entry `among` these."""
        return self.by_split(among / self._by_unit(among.astype(np.float64))[self.tested_unit].clip(1))

    def refitting_errors(self, pulls: Floats, splits: int) -> Floats:
        """Nadeau and Bengio's variance, from how far each split pulls a mean to which `splits` of them contribute."""
        if splits < 2:
            return np.zeros(len(pulls))
        tested = self.split_sizes.mean()
        return pulls * math.sqrt((1 + splits * tested / (len(self.outcomes.cohort) - tested)) * splits / (splits - 1))

    def estimate(self, value: float, influence: Floats, splits: int) -> Estimate:
        """For an estimate of all entries together, given its derivative by each entry's weight."""
        refitting = self.refitting_errors(self.by_split(self.weight * influence), splits)
        return Estimate(value, self.sampling_errors(influence), refitting, self.reuse)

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
