"""The first screen's questions, each with a short reply and the reason for it."""

from collections.abc import Iterator
from typing import NamedTuple

from panelsmith.messages import listing
from panelsmith.names import BASELINE
from panelsmith.report import words
from panelsmith.report.lookup import Lookup
from panelsmith.report.verdict import Baseline, Evidence, Verdict, against_baseline, beats_chance

_UNPROVEN = "Not demonstrated."


class Reply(NamedTuple):
    question: str
    short: str
    reason: str


def replies(lookup: Lookup, evidence: Evidence, verdict: Verdict) -> Iterator[Reply]:
    if verdict in (Verdict.EMPTY, Verdict.UNJUDGED):
        return
    short = {
        Verdict.BEATS_CHANCE: "If the units agree." if evidence.other_units else "Yes.",
        Verdict.NOT_EVERYWHERE: "Not in every cohort.",
        Verdict.UNTESTED: "Not tested.",
        Verdict.MIXED: "Unclear.",
    }
    yield Reply("Better than chance?", short.get(verdict, _UNPROVEN), " ".join(_chance(lookup, evidence)))
    if evidence.confounded:
        yield _batch(lookup, evidence)
    if not lookup.diagnosis and lookup.headline != BASELINE:
        yield _baseline(lookup, evidence)


def _chance(lookup: Lookup, evidence: Evidence) -> Iterator[str]:
    figures = {evidence.basis: evidence.figure} if evidence.figure.exists else {}
    for above, says in (True, "lies above 0.5"), (False, "does not lie above 0.5"):
        names = [name for name, figure in (figures | evidence.new).items() if beats_chance(figure) == above]
        if names:
            yield f"The interval {says} in {listing(map(words.cohort_phrase, names))}."
    if names := [name for name in evidence.within if evidence.only_across_batches(name)]:
        yield f"Within the batches of {listing(map(words.cohort_phrase, names))}, nothing shows it to beat chance."
    if lookup.study.model:
        return
    passed, nested = evidence.permutation_passed, evidence.basis == "nested"
    if passed is None:
        if evidence.permutations:
            yield (
                f"The permutation test had {words.counted(evidence.permutations, 'shuffle')}, too few to reach p = "
                "0.05."
            )
        elif nested:
            yield "No permutation test was run."
        return
    disagree = nested and passed != beats_chance(evidence.figure)
    opening = "But the" if disagree else "The" if nested else "In the training cohort, the"
    shuffles = words.counted(evidence.permutations, "shuffle") + " within batches" * bool(lookup.study.batch)
    outcome = "beat" if passed else "did not clearly beat"
    yield (
        f"{opening} method {outcome} shuffled outcomes (permutation {words.p_phrase(evidence.permutation_p)}, "
        f"{shuffles})."
    )


def _batch(lookup: Lookup, evidence: Evidence) -> Reply:
    checks, metric = evidence.within_batch, words.metric_label(lookup.metric)
    reasons = ["The outcome differs between batches."]
    if not evidence.mixed_batches:
        reasons.append("No batch holds both outcomes, so the two cannot be told apart.")
    elif evidence.permutation_passed is not None:
        reasons.append(f"Shuffling outcomes within batches gives {words.p_phrase(evidence.permutation_p)}.")
    if evidence.by_batch.exists:
        reasons.append(f"Within a batch that was left out of training, the {metric} is {evidence.by_batch.phrase()}.")
    elif evidence.mixed_batches:
        reasons.append("No batch could be left out and tested.")
    short = _UNPROVEN if not any(checks) else "Yes." if all(checks) else "Unclear."
    return Reply("More than a batch effect?", short, " ".join(reasons))


def _baseline(lookup: Lookup, evidence: Evidence) -> Reply:
    short = {
        Baseline.BETTER: "Yes.",
        Baseline.SOMETIMES: "Not in every cohort.",
        Baseline.UNCLEAR: _UNPROVEN,
        Baseline.WORSE: "No, it is worse.",
        Baseline.UNTESTED: "Not tested.",
    }
    reasons = [
        f"In {words.cohort_phrase(name)} the covariates alone reach "
        f"{words.fixed(lookup.figure(name, model=BASELINE).value)}, and the panel's gain is "
        f"{words.estimate(*gain, digits=3)}."
        for name, gain in evidence.over_baseline.items()
    ]
    reason = " ".join(reasons) or "There is no model of clinical covariates to compare it with."
    return Reply("Better than the clinical baseline?", short[against_baseline(evidence)], reason)
