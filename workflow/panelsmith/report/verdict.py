"""Whether the headline model beats chance and the clinical baseline, on honest evidence alone."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from panelsmith.evaluation_sets import BY_BATCH, NESTED, VALIDATION, EvaluationSet
from panelsmith.metrics.intervals import Interval
from panelsmith.report.results import Results

CHANCE = 0.5
ALPHA = 0.05


class Verdict(Enum):
    BEATS_CHANCE = auto()
    NOT_EVERYWHERE = auto()  # it beats chance in one cohort, and not in some new one
    UNTESTED = auto()  # the nested interval is above chance, with no permutation test to confirm it
    MIXED = auto()
    BATCH = auto()
    CHANCE = auto()
    EMPTY = auto()
    UNJUDGED = auto()  # no cohort gives a estimate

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
    """What is known of the headline model. `basis` is the cohort behind `estimate`; `new` holds the other new ones.

    `confounded` speaks of the training cohort. `within` has the estimate within batches of each other cohort that is.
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
    empty: bool

    @property
    def credible(self) -> bool:
        """The finer cautions are left out where there is no panel to trust in the first place."""
        return judge(self).credible

    @property
    def working(self) -> list[EvaluationSet]:
        """The cohorts in which a credible panel ranks patients well, so that its calls and probabilities matter."""
        sound = (each for each in (self.basis, *self.new) if each not in self.other_units and self.credible)
        return [each for each in sound if beats_chance(self.new.get(each, self.estimate))]

    def adds_value(self, cohort: EvaluationSet) -> bool:
        """The test decides, since a gain may come from markers that only stand in for missing covariates."""
        gain = self.over_baseline[cohort]
        return gain.value > 0 and self.added_p[cohort] <= ALPHA if cohort in self.added_p else gain.low > 0

    def only_across_batches(self, cohort: EvaluationSet) -> bool:
        """Whether this cohort beats chance, but not among patients who share a batch."""
        estimate = self.new.get(cohort, self.estimate)
        return beats_chance(estimate) and not beats_chance(self.within.get(cohort, estimate))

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
    new = {cohort: estimate for cohort in results.new_cohorts if (estimate := results.estimate(cohort)).exists}
    # Where a study that is given its models has no cohort to judge them on, NESTED stands in with no estimate.
    basis = next(iter(new), NESTED) if results.study.model else VALIDATION if results.study.split else NESTED
    test, batches = results.table("batch_tests", test="outcome"), results.table("batch")
    rescaled, within = results.table("drift", "cohort", "marker", flag="other scale"), f"{results.metric}_within_batch"
    confounded = results.cohorts_in(results.table("performance", model=results.headline, metric=within))
    tried = results.cohorts_in(results.table("performance", model=results.headline, metric="added_p"))
    if 0 < len(results.table("added_permutations")) < 1 / ALPHA:
        tried.remove(NESTED)
    return Grounds(
        basis=basis,
        estimate=results.estimate(basis),
        new={cohort: estimate for cohort, estimate in new.items() if cohort != basis},
        permutation_p=results.estimate(NESTED, "permutation_p").value,
        permutations=results.shuffles(results.headline),
        confounded=bool(len(test) and test["p"].iloc[0] < ALPHA),
        mixed_batches=bool(len(batches) and batches["positives"].between(0, batches["n"], "neither").any()),
        by_batch=results.estimate(BY_BATCH),
        within={each: results.estimate(each, within) for each in (basis, *new) if each in confounded},
        over_baseline={each: gain for each in (basis, *new) if (gain := results.gain(each)).exists},
        added_p={each: results.estimate(each, "added_p").value for each in (basis, *new) if each in tried},
        other_units=results.cohorts_in(rescaled[rescaled["marker"].isin(results.panel)]),
        empty=not results.panel,
    )


def judge(grounds: Grounds) -> Verdict:
    if grounds.empty:
        return Verdict.EMPTY
    own = _on_basis(grounds)
    held = [beats_chance(estimate) and not grounds.only_across_batches(name) for name, estimate in grounds.new.items()]
    # Validation patients may share the training patients' batches, so they cannot clear a panel of this.
    if grounds.confounded and (own not in (Verdict.CHANCE, Verdict.UNJUDGED) or any(held)):
        if not any(grounds.within_batch):
            return Verdict.BATCH
        if not all(grounds.within_batch):
            return Verdict.MIXED
    if own is Verdict.BATCH:
        return Verdict.MIXED if any(held) or any(grounds.within_batch) else own
    if not held:
        return own
    if own is Verdict.BEATS_CHANCE:
        return own if all(held) else Verdict.NOT_EVERYWHERE
    if own is Verdict.CHANCE:
        return Verdict.MIXED if any(held) else own
    # New patients settle what the study's own left open.
    if all(held):
        return Verdict.BEATS_CHANCE
    return Verdict.CHANCE if own is Verdict.UNJUDGED and not any(held) else Verdict.MIXED


def against_baseline(grounds: Grounds) -> Baseline:
    if not (gains := grounds.over_baseline.values()):
        return Baseline.UNTESTED
    if any(better := [grounds.adds_value(cohort) for cohort in grounds.over_baseline]):
        return Baseline.BETTER if all(better) else Baseline.SOMETIMES
    return Baseline.WORSE if all(gain.high < 0 for gain in gains) else Baseline.UNCLEAR


def _on_basis(grounds: Grounds) -> Verdict:
    if not grounds.estimate.exists:
        return Verdict.UNJUDGED
    if grounds.only_across_batches(grounds.basis):
        return Verdict.BATCH
    above, passed = beats_chance(grounds.estimate), grounds.permutation_passed
    if grounds.basis != NESTED or passed == above:
        return Verdict.BEATS_CHANCE if above else Verdict.CHANCE
    if passed is None:
        return Verdict.UNTESTED if above else Verdict.CHANCE
    return Verdict.MIXED
