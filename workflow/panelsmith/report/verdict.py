"""Whether the headline model beats chance and the clinical baseline, on honest evidence alone."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from panelsmith.evaluation_sets import BY_BATCH, NESTED, VALIDATION, EvaluationSet
from panelsmith.metrics.intervals import Interval
from panelsmith.metrics.pooling import Pooled, pool
from panelsmith.names import OTHER_SCALE, OTHER_TIME_UNIT
from panelsmith.report.results import Results

CHANCE = 0.5
ALPHA = 0.05
# With fewer cases, controls or events than this, a cohort can neither show that a panel works nor that it does not.
FEWEST_TO_DECIDE = 5


class Verdict(Enum):
    BEATS_CHANCE = auto()
    NOT_EVERYWHERE = auto()  # it beats chance in one cohort, and not in some new one
    UNTESTED = auto()  # the nested interval is above chance, with no permutation test to confirm it
    MIXED = auto()
    BATCH = auto()
    CHANCE = auto()
    EMPTY = auto()
    UNJUDGED = auto()  # no cohort can show either

    @property
    def credible(self) -> bool:
        return self in (Verdict.BEATS_CHANCE, Verdict.NOT_EVERYWHERE, Verdict.UNTESTED)


class Baseline(Enum):
    """The headline model against the clinical covariates alone, in every honest cohort that compares them."""

    BETTER = auto()
    SOMETIMES = auto()
    UNCLEAR = auto()
    WORSE = auto()
    UNTESTED = auto()


@dataclass(frozen=True)
class Grounds:
    """What is known of the headline model. `basis` is the cohort behind `estimate`; `new` holds the other unseen ones.

    `confounded` speaks of the training cohort. `within` has the estimate within batches of each cohort that has
    batches, where it or the training cohort is confounded. `too_small` cohorts decide nothing, and neither do those
    in `other_units`.
    `added_p` leaves out a cohort in which that test was not run, and is NaN where the cohort could not bear it.
    """

    basis: EvaluationSet
    estimate: Interval
    new: dict[EvaluationSet, Interval]
    permutation_p: float
    permutations: int
    confounded: bool
    mixed_batches: bool
    by_batch: Interval
    within: dict[EvaluationSet, Interval]
    over_baseline: dict[EvaluationSet, Interval]
    added_p: dict[EvaluationSet, float]
    other_units: list[EvaluationSet]
    too_small: list[EvaluationSet]
    empty: bool

    @property
    def credible(self) -> bool:
        """The finer cautions are left out where there is no panel to trust in the first place."""
        return judge(self).credible

    @property
    def deciding(self) -> list[EvaluationSet]:
        """Those of `new` that have a say in the verdict."""
        return [each for each in self.sound if each in self.new]

    @property
    def sound(self) -> list[EvaluationSet]:
        """The cohorts that are large enough, and whose units are not in doubt."""
        return [each for each in (self.basis, *self.new) if each not in (*self.too_small, *self.other_units)]

    @property
    def working(self) -> list[EvaluationSet]:
        """The cohorts in which a credible panel ranks patients well, so that its calls and probabilities matter."""
        return [each for each in self.sound if beats_chance(self.across(each))] if self.credible else []

    def across(self, cohort: EvaluationSet) -> Interval:
        """The estimate over all pairs of patients."""
        return self.new.get(cohort, self.estimate)

    def fair(self, cohort: EvaluationSet) -> Interval:
        """The estimate that owes nothing to the batches. There is none where no batch holds both outcomes."""
        return self.within.get(cohort, self.across(cohort))

    def holds(self, cohort: EvaluationSet) -> bool:
        return beats_chance(self.across(cohort)) and beats_chance(self.fair(cohort))

    def adds_value(self, cohort: EvaluationSet) -> bool:
        """The test decides, since a gain may come from markers that only stand in for missing covariates."""
        gain = self.over_baseline[cohort]
        return gain.value > 0 and self.added_p[cohort] <= ALPHA if cohort in self.added_p else gain.low > 0

    def only_across_batches(self, cohort: EvaluationSet) -> bool:
        """Whether this cohort beats chance, but not among patients who share a batch."""
        return beats_chance(self.across(cohort)) and not self.holds(cohort)

    @property
    def clearing(self) -> list[EvaluationSet]:
        """Where the frozen model beats chance within the batches of unseen patients, as it may at one external site."""
        return [each for each in self.sound if each != NESTED and each in self.within and self.holds(each)]

    @property
    def poolable(self) -> dict[EvaluationSet, Interval]:
        return {each: fair for each in self.sound if each != NESTED and (fair := self.fair(each)).low < fair.high}

    @cached_property
    def pooled(self) -> Pooled | None:
        return pool(list(self.poolable.values()))

    @property
    def permutation_passed(self) -> bool | None:
        """None without a test, and where the true outcome beat every shuffle but they were too few to reach ALPHA."""
        if math.isnan(self.permutation_p):
            return None
        if self.permutation_p <= ALPHA:
            return True
        return None if math.isclose(self.permutation_p * (self.permutations + 1), 1) else False

    @property
    def within_batch(self) -> list[bool]:
        """The result of each check that a batch effect alone cannot pass.

        Where every batch has one outcome, shuffling within batches changes nothing, and its p-value is luck.
        """
        passed = self.permutation_passed
        return [beats_chance(self.by_batch), *([passed] if self.mixed_batches and passed is not None else [])]


def beats_chance(estimate: Interval) -> bool:
    return estimate.low > CHANCE


def weigh(results: Results) -> Grounds:
    unseen = [VALIDATION, *results.new_cohorts] if results.study.split else results.new_cohorts
    new = {cohort: estimate for cohort in unseen if (estimate := results.estimate(cohort)).exists}
    sizes = {each: results.estimate(each, "n_effective").value for each in unseen}
    too_small = [each for each, size in sizes.items() if size < FEWEST_TO_DECIDE or (size >= 0 and each not in new)]
    doubted = {*results.table("drift", "cohort", flag=OTHER_SCALE, in_panel=True)["cohort"]}
    doubted |= {*results.table("drift", "cohort", flag=OTHER_TIME_UNIT)["cohort"]}
    if results.study.model:
        # Where there is no cohort to judge the models on, NESTED stands in with no estimate.
        basis = min(new, key=lambda each: each in too_small, default=NESTED)
    else:
        fit = VALIDATION in new and VALIDATION not in too_small and VALIDATION.name not in doubted
        basis = VALIDATION if fit else NESTED
    test, batches = results.table("batch_tests", test="outcome"), results.table("batch")
    within = f"{results.metric}_within_batch"
    batched = results.cohorts_in(results.table("performance", model=results.headline, metric=within))
    tried = results.cohorts_in(results.table("performance", model=results.headline, metric="added_p"))
    if 0 < len(results.table("added_permutations")) < 1 / ALPHA:
        tried.remove(NESTED)
    compared = [each for each in (basis, *new) if each == basis or not (each in too_small or each.name in doubted)]
    return Grounds(
        basis=basis,
        estimate=results.estimate(basis),
        new={cohort: estimate for cohort, estimate in new.items() if cohort != basis},
        permutation_p=results.estimate(NESTED, "permutation_p").value,
        permutations=results.shuffles(results.headline),
        confounded=bool(len(test) and test["p"].iloc[0] < ALPHA),
        mixed_batches=bool(len(batches) and batches["positives"].between(0, batches["n"], "neither").any()),
        by_batch=results.estimate(BY_BATCH),
        within={each: results.estimate(each, within) for each in (basis, *new) if each in batched},
        over_baseline={each: gain for each in compared if (gain := results.gain(each)).exists},
        added_p={each: results.estimate(each, "added_p").value for each in (basis, *new) if each in tried},
        other_units=[each for each in unseen if each.name in doubted],
        too_small=too_small,
        empty=not results.panel,
    )


def judge(grounds: Grounds) -> Verdict:
    if grounds.empty:
        return Verdict.EMPTY
    own, held = _on_basis(grounds), [grounds.holds(each) for each in grounds.deciding]
    together = grounds.pooled is not None and beats_chance(grounds.pooled.mean)
    # Other patients may share the training patients' batches, so only a result within batches can clear the panel.
    cleared = grounds.clearing or (together and set(grounds.poolable) <= set(grounds.within))
    if grounds.confounded and not cleared and (own not in (Verdict.CHANCE, Verdict.UNJUDGED) or any(held) or together):
        if not any(grounds.within_batch):
            return Verdict.BATCH
        if not all(grounds.within_batch):
            return Verdict.MIXED
    if together:
        return Verdict.BEATS_CHANCE if _everywhere(grounds) else Verdict.NOT_EVERYWHERE
    if own is Verdict.BATCH and not (cleared and grounds.basis == NESTED):
        return Verdict.MIXED if any(held) or any(grounds.within_batch) else own
    if not held:
        return own
    if own is Verdict.BEATS_CHANCE:
        return own if all(held) else Verdict.NOT_EVERYWHERE
    if own is Verdict.CHANCE:
        # Among many cohorts, one passes by luck.
        lucky = grounds.pooled is not None and sum(held) <= ALPHA * len(held)
        return Verdict.MIXED if any(held) and not lucky else own
    # New patients settle what the study's own left open.
    if all(held):
        return Verdict.BEATS_CHANCE
    return Verdict.CHANCE if own is Verdict.UNJUDGED and not any(held) else Verdict.MIXED


def _everywhere(grounds: Grounds) -> bool:
    """A cohort that misses by itself is only a small one, if it agrees with cohorts that agree with each other."""
    assert grounds.pooled is not None
    missed = [grounds.fair(each) for each in grounds.sound if each != NESTED and not grounds.holds(each)]
    alike = beats_chance(grounds.pooled.next_cohort)
    return all(alike and each.high >= grounds.pooled.next_cohort.low for each in missed)


def against_baseline(grounds: Grounds) -> Baseline:
    if not (gains := grounds.over_baseline.values()):
        return Baseline.UNTESTED
    if any(better := [grounds.adds_value(cohort) for cohort in grounds.over_baseline]):
        return Baseline.BETTER if all(better) else Baseline.SOMETIMES
    return Baseline.WORSE if all(gain.high < 0 for gain in gains) else Baseline.UNCLEAR


def _on_basis(grounds: Grounds) -> Verdict:
    if not grounds.estimate.exists or grounds.basis in grounds.too_small:
        return Verdict.UNJUDGED
    if grounds.only_across_batches(grounds.basis):
        return Verdict.BATCH
    above, passed = beats_chance(grounds.estimate), grounds.permutation_passed
    if grounds.basis != NESTED or passed == above:
        return Verdict.BEATS_CHANCE if above else Verdict.CHANCE
    if passed is None:
        return Verdict.UNTESTED if above else Verdict.CHANCE
    return Verdict.MIXED
