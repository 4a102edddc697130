"""Weighted ROC curves and concordance with its error, worked out within each split and then averaged."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.metrics.discrimination import mean_over_splits, patient_pairs
from panelsmith.metrics.estimates import Estimate, SplitScores
from panelsmith.metrics.intervals import Interval, concordance_logit, concordance_score, hanley_mcneil, wilson

MAX_STEPS = 100
# Far above the rounding error of a cumulated rate, and far below one patient's share of it.
NUDGE = 1e-9
# A weak signal is found in some cohorts and missed in others, which the splits of one cohort show only in part. At 1,
# intervals just reached their level in simulation, and those for differences fell short.
REFITTING_FACTOR = 1.5


class RocCurve(NamedTuple):
    fpr: Floats
    tpr: Floats


class Concordance(NamedTuple):
    """An AUC or a C-index, with the effective numbers of patients on each side of its pairs."""

    estimate: Estimate
    cases: float
    controls: float

    @property
    def has_error(self) -> bool:
        """A lone patient on either side shows nothing of how such patients vary."""
        return self.cases > 1 + NUDGE and self.controls > 1 + NUDGE

    def interval(self, *, nested: bool) -> Interval:
        value, sampling = self.estimate.value, self.estimate.sampling_variance
        if not self.has_error:
            return Interval(value)
        if not nested:
            return concordance_logit(value, sampling, self.cases, self.controls)
        # Averaging over splits smooths away the differences between patients that the sampling variance rests on.
        least = hanley_mcneil(value, self.cases, self.controls)
        inflation = (max(sampling, least) + self.estimate.refitting_variance) / least if least else 1
        return concordance_score(value, inflation, self.cases, self.controls)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Entries grouped into levels: the distinct scores of each split, from the highest down."""

    level: Ints
    level_split: Ints
    level_score: Floats

    @classmethod
    def of(cls, split: Ints, score: Floats) -> "Ranking":
        order = np.lexsort((-score, split))
        split, score = split[order], score[order]
        first = np.r_[True, (split[1:] != split[:-1]) | (score[1:] != score[:-1])]
        level = np.empty(len(order), dtype=np.int64)
        level[order] = first.cumsum() - 1
        return cls(level, split[first], score[first])

    def rates(self, weight: Floats) -> "_Rates":
        at_level = np.bincount(self.level, weight)
        totals = np.bincount(self.level_split, at_level).astype(np.float64)
        step = at_level / np.where(totals > 0, totals, 1)[self.level_split]
        earlier_splits = (totals > 0).cumsum() - (totals > 0)
        return _Rates(step, np.clip(step.cumsum() - earlier_splits[self.level_split], 0, 1), totals)


class _Rates(NamedTuple):
    """One class's share of its weight in the split at each level, and at or above it; then its weight in each split."""

    step: Floats
    reached: Floats
    totals: Floats


class Roc:
    """The ROC curves of the splits that hold both classes. Each counts in proportion to its number of patients."""

    def __init__(self, ranking: Ranking, case: Bools, weight: Floats) -> None:
        self._ranking = ranking
        self._true, self._false = ranking.rates(weight * case), ranking.rates(weight * ~case)
        self.defined = (self._true.totals > 0) & (self._false.totals > 0)
        self._sizes = np.bincount(ranking.level_split[ranking.level])
        self._controls = np.bincount(ranking.level_split[ranking.level], (weight > 0) & ~case)
        self._split_weight = _split_weights(self._sizes, self.defined)
        # DeLong's placements: the share of the other class that a patient at each level is rightly ordered against.
        self._case_placement = 1 - self._false.reached + self._false.step / 2
        self._control_placement = self._true.reached - self._true.step / 2
        self._areas = np.bincount(ranking.level_split, self._true.step * self._case_placement).astype(np.float64)

    @property
    def area(self) -> float:
        return mean_over_splits(np.where(self.defined, self._areas, np.nan), self._sizes)

    def concordance(self, scored: SplitScores) -> Concordance:
        level, split, case = self._ranking.level, scored.split, scored.case
        counted = self.defined[split]
        placement = np.where(case, self._case_placement[level], self._control_placement[level])
        totals = np.where(counted, np.where(case, self._true.totals[split], self._false.totals[split]), 1)
        class_size = np.where(case, scored.outcomes.cases, scored.outcomes.controls).clip(2)
        influence = (placement - self._areas[split]) * self._split_weight[split] / totals
        # The factor makes the variance DeLong's, which divides by n − 1 within each class.
        sampling = scored.outcomes.errors(scored.by_patient(influence * np.sqrt(class_size / (class_size - 1))))
        estimate = _averaged(scored, self._areas, self._split_weight, sampling)
        return Concordance(estimate, scored.size(counted & case), scored.size(counted & ~case))

    def sensitivity_at(self, fpr: Floats) -> Floats:
        """The vertical average. Tied scores join their two corners by a straight line."""
        splits = np.arange(len(self.defined))
        starts = self._ranking.level_split.searchsorted(splits)
        # The curves are laid end to end along one axis, so that one interpolation reads them all.
        x = np.insert(self._false.reached + 2 * self._ranking.level_split, starts, 2 * splits)
        y = np.insert(self._true.reached, starts, 0)
        return np.asarray(self._split_weight @ np.interp(2 * splits[:, None] + fpr, x, y))

    def expected_curve(self) -> RocCurve:
        """The curve of many small test sets, at the false positive rates that their thresholds have on new patients.

        A threshold at the k-th highest of m controls leaves k / (m + 1) of new controls above it, not (k − 1) / m.
        """
        controls = round(float(self._split_weight @ self._controls))
        ranks = np.unique(np.linspace(1, controls, MAX_STEPS).round())
        tpr = self.sensitivity_at((ranks - 0.5) / controls)
        return RocCurve(np.r_[0, ranks / (controls + 1), 1].round(6), np.r_[0, tpr, 1].round(6))

    def curve(self) -> RocCurve:
        """Exact up to MAX_STEPS distinct false positive rates, and read off a grid beyond that."""
        steps = np.unique(np.r_[0, self._false.reached[self.defined[self._ranking.level_split]].round(12)])
        if len(steps) > MAX_STEPS:
            steps = np.linspace(0, 1, MAX_STEPS)
        sides = (steps[:, None] + [-NUDGE, NUDGE]).ravel()[1:-1]
        points = np.c_[steps.repeat(2), np.r_[0, self.sensitivity_at(sides), 1]]
        return RocCurve(*np.unique(points.round(6), axis=0).T)


def harrell(scored: SplitScores, strata: Ints | None = None) -> Concordance:
    """The C-index, with the infinitesimal jackknife variance that R's `concordance` gives. Without follow-up, the AUC.

    With `strata`, a number from 0 for each patient, only the pairs who share one are compared.
    """
    cohort = scored.outcomes.cohort
    event = cohort.case[scored.patient]
    time = np.where(event, 0.0, 1.0) if cohort.time is None else cohort.time[scored.patient]
    block = scored.split if strata is None else scored.split * (strata.max() + 1) + strata[scored.patient]
    order, (concordant, comparable) = block.argsort(kind="stable"), np.zeros((2, len(block)))
    for own in np.split(order, np.flatnonzero(np.diff(block[order])) + 1):
        if event[own].any() and len(own) > 1:
            concordant[own], comparable[own] = patient_pairs(scored.score[own], time[own], event[own])
    totals = scored.by_split(comparable)
    split_weight = _split_weights(scored.split_sizes, totals > 0)
    values = scored.by_split(concordant) / totals.clip(1)
    influence = (concordant - values[scored.split] * comparable) * (2 * split_weight / totals.clip(1))[scored.split]
    sampling = np.bincount(scored.outcomes.unit, scored.by_patient(influence)).astype(np.float64)
    paired = comparable > 0
    sides = paired & event, paired & ~event if cohort.time is None else paired
    sizes = (scored.size(side, weighted=False) for side in sides)
    return Concordance(_averaged(scored, values, split_weight, sampling), *sizes)


def sensitivity_at_specificity(scored: SplitScores, specificity: float) -> Interval:
    """The mean sensitivity at the one threshold that gives this mean specificity over the splits.

    A threshold for each split would flatter: the highest of 5 test controls leaves 1 in 6 new controls above it, not 0.
    The interval joins the error of the sensitivity to that of the threshold, read off the curve.
    """
    ranking = Ranking.of(np.zeros_like(scored.split), scored.score)
    roc, fpr = Roc(ranking, scored.case, scored.weight), 1 - specificity
    threshold = ranking.level_score[ranking.rates(scored.weight * ~scored.case).reached.searchsorted(fpr + NUDGE)]
    cases, controls = (scored.share(scored.score > threshold, among) for among in (scored.case, ~scored.case))
    value, lowest, highest = roc.sensitivity_at(np.array(wilson(fpr, controls.effective_size)) + NUDGE).round(7)
    _, low, high = wilson(value, cases.effective_size)
    below, above = math.hypot(value - low, value - lowest), math.hypot(high - value, highest - value)
    return Interval(value, max(value - below, 0), min(value + above, 1))


def _split_weights(sizes: Ints, defined: Bools) -> Floats:
    return np.asarray(sizes * defined / max(int(sizes @ defined), 1))


def _averaged(scored: SplitScores, values: Floats, split_weight: Floats, sampling: Floats) -> Estimate:
    mean = mean_over_splits(np.where(split_weight > 0, values, np.nan), scored.split_sizes)
    refitting = scored.refitting_errors(split_weight * (values - mean), int(np.count_nonzero(split_weight)))
    return Estimate(mean, sampling, math.sqrt(REFITTING_FACTOR) * refitting)
