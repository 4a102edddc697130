"""Whether the headline model beats chance and the clinical baseline, on honest evidence alone."""

import math
from dataclasses import dataclass
from enum import Enum, auto

from panelsmith.names import BY_BATCH
from panelsmith.report.lookup import Estimate, Lookup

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
    UNJUDGED = auto()  # no cohort gives a figure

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
class Evidence:
    """What is known of the headline model. `basis` names the cohort behind `figure`; `new` holds the other new ones.

    `confounded` speaks of the training cohort. `within` has the figure within batches of each other cohort that is.
    """

    basis: str
    figure: Estimate
    new: dict[str, Estimate]
    permutation_p: float
    permutations: int
    confounded: bool
    mixed_batches: bool
    by_batch: Estimate
    within: dict[str, Estimate]
    over_baseline: dict[str, Estimate]
    other_units: frozenset[str]
    empty: bool

    def only_across_batches(self, cohort: str) -> bool:
        """Whether this cohort beats chance, but not among patients who share a batch."""
        figure = self.new.get(cohort, self.figure)
        return beats_chance(figure) and not beats_chance(self.within.get(cohort, figure))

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


def beats_chance(figure: Estimate) -> bool:
    return figure.low > CHANCE


def weigh(lookup: Lookup) -> Evidence:
    new = {name: figure for name in lookup.study.cohorts if (figure := lookup.figure(name)).exists}
    basis = next(iter(new), "") if lookup.study.model else "validation" if lookup.study.split else "nested"
    test, batches = lookup.table("batch_tests", test="outcome"), lookup.table("batch")
    rescaled = lookup.table("drift", flag="other scale")
    return Evidence(
        basis=basis,
        figure=lookup.figure(basis),
        new={name: figure for name, figure in new.items() if name != basis},
        permutation_p=lookup.figure("nested", "permutation_p").value,
        permutations=lookup.permutations,
        confounded=bool(len(test) and test["p"].iloc[0] < ALPHA),
        mixed_batches=bool(len(batches) and batches["positives"].between(0, batches["n"], "neither").any()),
        by_batch=lookup.figure(BY_BATCH),
        within={name: within for name in (basis, *new) if (within := lookup.within_batch(name)) is not None},
        over_baseline={name: gain for name in (basis, *new) if (gain := lookup.over_baseline(name)).exists},
        other_units=frozenset(rescaled["cohort"][rescaled["marker"].isin(lookup.panel)] if len(rescaled) else ()),
        empty=not lookup.panel,
    )


def judge(evidence: Evidence) -> Verdict:
    if evidence.empty:
        return Verdict.EMPTY
    own = _on_basis(evidence)
    held = [beats_chance(figure) and not evidence.only_across_batches(name) for name, figure in evidence.new.items()]
    # Validation patients may share the training patients' batches, so they cannot clear a panel of this.
    if evidence.confounded and (own not in (Verdict.CHANCE, Verdict.UNJUDGED) or any(held)):
        if not any(evidence.within_batch):
            return Verdict.BATCH
        if not all(evidence.within_batch):
            return Verdict.MIXED
    if own is Verdict.BATCH:
        return Verdict.MIXED if any(held) or any(evidence.within_batch) else own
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


def against_baseline(evidence: Evidence) -> Baseline:
    if not (gains := evidence.over_baseline.values()):
        return Baseline.UNTESTED
    if any(better := [gain.low > 0 for gain in gains]):
        return Baseline.BETTER if all(better) else Baseline.SOMETIMES
    return Baseline.WORSE if all(gain.high < 0 for gain in gains) else Baseline.UNCLEAR


def _on_basis(evidence: Evidence) -> Verdict:
    if not evidence.figure.exists:
        return Verdict.UNJUDGED
    if evidence.only_across_batches(evidence.basis):
        return Verdict.BATCH
    above, passed = beats_chance(evidence.figure), evidence.permutation_passed
    if evidence.basis != "nested" or passed == above:
        return Verdict.BEATS_CHANCE if above else Verdict.CHANCE
    if passed is None:
        return Verdict.UNTESTED if above else Verdict.CHANCE
    return Verdict.MIXED
