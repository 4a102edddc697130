"""Weighted ROC curves and concordance with its error, worked out within each split and then averaged."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.metrics.discrimination import mean_over_splits, patient_pairs
from panelsmith.metrics.estimates import Estimate, SplitScores
from panelsmith.metrics.intervals import Interval, concordance_limit, concordance_logit, hanley_mcneil, wilson
from panelsmith.metrics.reuse import JACKKNIFE_SHARE, JACKKNIFE_TESTS

MAX_STEPS = 100
# Far above the rounding error of a cumulated rate, and far below one patient's share of it.
NUDGE = 1e-9


class Concordance(NamedTuple):
    """An AUC or a C-index, with the effective numbers of patients on each side of its pairs.

    `instability` is a variance that counts each patient's effect through training too.
    """

    estimate: Estimate
    cases: float
    controls: float
    instability: float = 0.0

    @property
    def has_error(self) -> bool:
        """A lone patient on either side shows nothing of how such patients vary."""
        return self.cases > 1 + NUDGE and self.controls > 1 + NUDGE

    @property
    def interval(self) -> Interval:
        value, sampling, reuse = self.estimate.value, self.estimate.sampling_variance, self.estimate.reuse
        if not self.has_error:
            return Interval(value)
        if reuse is None:
            return concordance_logit(value, sampling, self.cases, self.controls)

        def expected(truth: float) -> float:
            return hanley_mcneil(truth, self.cases, self.controls)

        # A small test set can show too little variance, but not too much.
        unit, error = expected(value) or math.inf, math.sqrt(expected(0.5))
        spread = max(1, sampling / unit)
        above = max(reuse.above * spread, JACKKNIFE_SHARE * self.instability / unit)
        low = concordance_limit(value, 0, lambda truth: reuse.below((truth - 0.5) / error) * spread * expected(truth))
        return Interval(value, low, concordance_limit(value, 1, lambda truth: above * expected(truth)))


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
        cases, controls = (scored.units_by_split(side & (scored.weight > 0))[split] for side in (case, ~case))
        class_size = np.where(case, cases, controls).clip(2)
        influence = (placement - self._areas[split]) * self._split_weight[split] / totals
        # The factor makes the variance DeLong's, which divides by n − 1 within each class.
        sampling = scored.sampling_errors(influence * np.sqrt(class_size / (class_size - 1)))
        estimate = _averaged(scored, self._areas, self._split_weight, sampling)
        pulls = scored.weight * influence * class_size / (class_size - 1)
        instability = _instability(scored, self._areas - estimate.value, self._split_weight, pulls)
        return Concordance(estimate, scored.size(counted & case), scored.size(counted & ~case), instability)

    def sensitivity_at(self, fpr: Floats) -> Floats:
        """The vertical average. Tied scores join their two corners by a straight line."""
        splits = np.arange(len(self.defined))
        starts = self._ranking.level_split.searchsorted(splits)
        # The curves are laid end to end along one axis, so that one interpolation reads them all.
        x = np.insert(self._false.reached + 2 * self._ranking.level_split, starts, 2 * splits)
        y = np.insert(self._true.reached, starts, 0)
        return np.asarray(self._split_weight @ np.interp(2 * splits[:, None] + fpr, x, y))

    def curve(self) -> Floats:
        """Rows of (fpr, tpr). Exact up to MAX_STEPS distinct false positive rates, and read off a grid beyond that."""
        steps = np.unique(np.r_[0, self._false.reached[self.defined[self._ranking.level_split]].round(12)])
        if len(steps) > MAX_STEPS:
            steps = np.linspace(0, 1, MAX_STEPS)
        sides = (steps[:, None] + [-NUDGE, NUDGE]).ravel()[1:-1]
        points = np.c_[steps.repeat(2), np.r_[0, self.sensitivity_at(sides), 1]]
        return np.unique(points.round(6), axis=0)


class JoinedRoc:
    """One curve for all splits, whose area is their mean AUC.

    A split has too few controls for a curve of its own: the highest of 5 leaves 1 in 6 new controls above it, not 0. So
    the shape is that of all held-out scores together. Their scales differ between splits, which changes the area a
    little, and one shift of the sensitivities on the probit scale undoes that.
    """

    def __init__(self, scored: SplitScores, area: float, specificity: float) -> None:
        self._ranking = Ranking.of(np.zeros_like(scored.split), scored.score)
        self._scored, self._roc = scored, Roc(self._ranking, scored.case, scored.weight)
        # Finest where a good model's curve is steepest.
        self._fpr, self._grid = 1 - specificity, np.union1d(np.linspace(0, 1, MAX_STEPS) ** 2, 1 - specificity)
        self._shift = 0.0
        if scored.reuse:
            probits, target = self._probits(self._grid), min(max(area, 2 * NUDGE), 1 - 2 * NUDGE)
            self._shift = scipy.optimize.brentq(
                lambda shift: np.trapezoid(scipy.special.ndtr(probits + shift), self._grid) - target, -20, 20
            )

    def _probits(self, fpr: Floats) -> Floats:
        sensitivity = self._roc.sensitivity_at((fpr + NUDGE).clip(max=1))
        return np.asarray(scipy.special.ndtri(sensitivity.clip(NUDGE, 1 - NUDGE)))

    def _sensitivity_at(self, fpr: Floats) -> Floats:
        return np.asarray(scipy.special.ndtr(self._probits(fpr) + self._shift).round(7))

    def curve(self) -> Floats:
        if not self._scored.reuse:
            return self._roc.curve()
        points = np.c_[np.r_[0, self._grid, 1], np.r_[0, self._sensitivity_at(self._grid), 1]]
        return np.unique(points.round(6), axis=0)

    def sensitivity_at_specificity(self) -> Interval:
        """The interval joins the error of the sensitivity to that of the threshold, read off the curve."""
        scored, ranking = self._scored, self._ranking
        level = ranking.rates(scored.weight * ~scored.case).reached.searchsorted(self._fpr + NUDGE)
        called = scored.score > ranking.level_score[level]
        cases, controls = (scored.share(called, among) for among in (scored.case, ~scored.case))
        value, lowest, highest = self._sensitivity_at(np.array(wilson(self._fpr, controls.effective_size)))
        _, low, high = wilson(value, cases.effective_size)
        below, above = math.hypot(value - low, value - lowest), math.hypot(high - value, highest - value)
        return Interval(value, max(value - below, 0), min(value + above, 1))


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
    paired = comparable > 0
    sides = paired & event, paired & ~event if cohort.time is None else paired
    cases, controls = (scored.size(side, weighted=False) for side in sides)
    estimate = _averaged(scored, values, split_weight, scored.sampling_errors(influence, weighted=False))
    return Concordance(
        estimate, cases, controls, _instability(scored, values - estimate.value, split_weight, influence)
    )


def _instability(scored: SplitScores, departures: Floats, split_weight: Floats, pulls: Floats) -> float:
    """The jackknife variance over units, less the noise of having only so many splits.

    The splits that test a unit, scored without it, are a validation of the cohort that lacks that unit. `departures`
    are the splits' values less their mean, and `pulls` how far each entry raises that mean.
    """
    if not scored.reuse or scored.reuse.tests < JACKKNIFE_TESTS:
        return 0.0
    entry = np.unique(scored.tested_unit, return_index=True)[1]
    counted = split_weight[scored.split[entry]] > 0
    split, unit = scored.split[entry][counted], scored.outcomes.unit[scored.patient[entry]][counted]
    without = departures[split] - np.bincount(scored.tested_unit, pulls)[counted] / split_weight[split]
    counts = np.bincount(unit)
    means, squares = (np.bincount(unit, each) / counts.clip(1) for each in (without, without**2))
    noise = scored.reuse.trained * (squares - means**2) / (counts - 1).clip(1)
    return float((means**2 - noise)[counts > 1].sum())


def _split_weights(sizes: Ints, defined: Bools) -> Floats:
    return np.asarray(sizes * defined / max(int(sizes @ defined), 1))


def _averaged(scored: SplitScores, values: Floats, split_weight: Floats, sampling: Floats) -> Estimate:
    mean = mean_over_splits(np.where(split_weight > 0, values, np.nan), scored.split_sizes)
    refitting = scored.refitting_errors(split_weight * (values - mean), int(np.count_nonzero(split_weight)))
    return Estimate(mean, sampling, refitting, scored.reuse)
