"""The first screen's questions, each with a short reply and the reason for it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from panelsmith.evaluation_sets import NESTED, EvaluationSet
from panelsmith.messages import counted
from panelsmith.names import BASELINE
from panelsmith.report import words
from panelsmith.report.results import Results
from panelsmith.report.verdict import Baseline, Grounds, Verdict, against_baseline, beats_chance

_UNPROVEN = "Not demonstrated."
_ADDED = "Do the markers add to the covariates?"


class Reply(NamedTuple):
    question: str
    short: str
    reason: str


def replies(results: Results, grounds: Grounds, verdict: Verdict) -> Iterator[Reply]:
    if verdict in (Verdict.EMPTY, Verdict.UNJUDGED):
        return
    if BASELINE in results.models[1:]:
        yield _baseline(results, grounds)
    short = {
        Verdict.BEATS_CHANCE: "If the units agree." if grounds.other_units else "Yes.",
        Verdict.NOT_EVERYWHERE: "Not in every cohort.",
        Verdict.UNTESTED: "Not tested.",
        Verdict.MIXED: "Unclear.",
    }
    kept = ", with the covariates" if results.panel != results.frozen.models[results.headline].names else ""
    yield Reply(f"Better than chance{kept}?", short.get(verdict, _UNPROVEN), " ".join(_chance(results, grounds)))
    if grounds.confounded:
        yield _batch(results, grounds)
    if not results.diagnosis and BASELINE not in results.models:
        yield Reply(_ADDED, "Not tested.", "There is no model of clinical covariates to compare it with.")


def _chance(results: Results, grounds: Grounds) -> Iterator[str]:
    cohorts = [grounds.basis, *grounds.deciding] if grounds.estimate.exists else grounds.deciding
    for above, says in (True, "lies above 0.5"), (False, "does not lie above 0.5"):
        if names := [each for each in cohorts if beats_chance(grounds.across(each)) == above]:
            yield f"The interval {says} in {words.cohorts(names)}."
    if names := [each for each in cohorts if grounds.only_across_batches(each)]:
        yield f"Within the batches of {words.cohorts(names)}, nothing shows it to beat chance."
    if pooled := grounds.pooled:
        lies = "lies" if beats_chance(pooled.mean) else "does not lie"
        yield f"That of the {pooled.cohorts} cohorts together {lies} above 0.5."
    if results.study.model:
        return
    passed, nested = grounds.permutation_passed, grounds.basis == NESTED
    if passed is None:
        if grounds.permutations:
            yield (f"The permutation test had {counted(grounds.permutations, 'shuffle')}, too few to reach p = 0.05.")
        elif nested:
            yield "No permutation test was run."
        return
    disagree = nested and passed != grounds.holds(NESTED)
    opening = "But the" if disagree else "The" if nested else "In the training cohort, the"
    shuffles = counted(grounds.permutations, "shuffle") + (" within batches" if results.study.batch else "")
    outcome = "beat" if passed else "did not clearly beat"
    yield (
        f"{opening} method {outcome} shuffled outcomes (permutation {words.p_phrase(grounds.permutation_p)}, "
        f"{shuffles})."
    )


def _batch(results: Results, grounds: Grounds) -> Reply:
    checks, metric = grounds.within_batch, words.metric_label(results.metric)
    reasons = ["The outcome differs between batches."]
    if not grounds.mixed_batches:
        reasons.append("No batch holds both outcomes, so the two cannot be told apart.")
    elif grounds.permutation_passed is not None:
        reasons.append(f"Shuffling outcomes within batches gives {words.p_phrase(grounds.permutation_p)}.")
    if grounds.by_batch.exists:
        reasons.append(
            f"Within a batch that was left out of training, the {metric} is {words.phrase(grounds.by_batch)}."
        )
    elif grounds.mixed_batches:
        reasons.append("No batch could be left out and tested.")
    if grounds.clearing:
        reasons.append(
            f"The saved model beats chance among patients who share a batch in {words.cohorts(grounds.clearing)}."
        )
    elif unchecked := [each for each in grounds.deciding if each not in grounds.within]:
        reasons.append(f"Without the column {results.study.batch}, {words.cohorts(unchecked)} cannot settle this.")
    passed = grounds.clearing or grounds.credible or (all(checks) and not grounds.only_across_batches(grounds.basis))
    short = "Yes." if passed else "Unclear." if any(checks) else _UNPROVEN
    return Reply("More than a batch effect?", short, " ".join(reasons))


def _baseline(results: Results, grounds: Grounds) -> Reply:
    short = {
        Baseline.BETTER: "Yes.",
        Baseline.SOMETIMES: "Not in every cohort.",
        Baseline.UNCLEAR: _UNPROVEN,
        Baseline.WORSE: "No, the panel does worse.",
        Baseline.UNTESTED: "Not tested.",
    }
    reason = " ".join(text for cohort in grounds.over_baseline for text in _added(results, grounds, cohort))
    return Reply(_ADDED, short[against_baseline(grounds)], reason or "No cohort can compare the two.")


def _added(results: Results, grounds: Grounds, cohort: EvaluationSet) -> Iterator[str]:
    gain, p = grounds.over_baseline[cohort], grounds.added_p.get(cohort)
    test = "" if p is None else words.added_test(p)
    yield (
        f"In {cohort.phrase} the covariates alone reach {words.fixed(results.estimate(cohort, model=BASELINE).value)}, "
        f"and the panel's gain is {words.estimate(*gain, digits=3)}{test}."
    )
    if p is not None and math.isnan(p):
        yield "Too few patients there can be adjusted for every covariate, so added value was not tested."
    elif gain.low > 0 and not grounds.adds_value(cohort):
        yield "Markers that only follow the covariates can give such a gain, above all where covariates are missing."
    elif gain.low <= 0 and grounds.adds_value(cohort):
        yield "The test is more sensitive than the interval: the markers add something, but it may be very little."
