"""The first screen in plain words: the panel, its figures, and what they do and do not show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from panelsmith.config.study import DiagnosisStudy
from panelsmith.messages import listing
from panelsmith.report import words
from panelsmith.report.cautions import cautions
from panelsmith.report.lookup import BASELINE, BY_BATCH, Estimate, Lookup
from panelsmith.report.verdict import Evidence, Verdict, beats_chance, judge, weigh

NO_PANEL = "No reliable panel was found"
_TITLES = {
    Verdict.BEATS_CHANCE: "The panel beats chance",
    Verdict.NOT_EVERYWHERE: "The panel beats chance, but not in every new cohort",
    Verdict.UNTESTED: "A panel was found, but not tested against chance",
    Verdict.MIXED: f"{NO_PANEL}: the evidence is mixed",
    Verdict.BATCH: f"{NO_PANEL}: the signal may be only a batch effect",
    Verdict.CHANCE: NO_PANEL,
    Verdict.EMPTY: NO_PANEL,
    Verdict.UNJUDGED: "The panel could not be judged",
}
_FROZEN_TITLES = {
    Verdict.MIXED: _TITLES[Verdict.NOT_EVERYWHERE],
    Verdict.CHANCE: "The panel did not beat chance in new patients",
    Verdict.UNJUDGED: "New patients were scored, but the panel could not be judged on them",
}


class Card(NamedTuple):
    """One cohort's AUC or C-index, with the `details` under it."""

    title: str
    role: Literal["headline", "honest", "optimistic"]
    value: str
    interval: str
    details: tuple[str, ...]


class Reply(NamedTuple):
    question: str
    short: str
    reason: str


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    title: str
    tone: Literal["good", "open", "none"]
    headline: str
    metric: str
    panel_caption: str
    panel: tuple[str, ...]
    cards: tuple[Card, ...]
    key: str
    replies: tuple[Reply, ...]
    cautions: tuple[str, ...]


def answer(lookup: Lookup) -> Answer:
    evidence = weigh(lookup)
    verdict = judge(evidence)
    gain = evidence.over_baseline
    settled = verdict is Verdict.BEATS_CHANCE and (gain.low > 0 or not gain.exists)
    return Answer(
        verdict=verdict,
        title=_title(lookup, gain, verdict),
        tone="good" if settled else "open" if verdict.credible else "none",
        headline=" ".join(_headline(lookup, evidence, verdict)),
        metric=words.metric_label(lookup.metric),
        panel_caption=_panel_caption(lookup, verdict),
        panel=lookup.panel,
        cards=tuple(_cards(lookup, evidence)),
        key=_key(lookup, evidence),
        replies=tuple(_replies(lookup, evidence, verdict)),
        cautions=cautions(lookup, evidence, verdict),
    )


def _title(lookup: Lookup, gain: Estimate, verdict: Verdict) -> str:
    title = (_FROZEN_TITLES if lookup.study.model else _TITLES).get(verdict, _TITLES[verdict])
    if verdict is not Verdict.BEATS_CHANCE or not gain.exists:
        return title
    if gain.high < 0:
        return f"{title}, but is worse than the clinical baseline"
    return f"{title} and the clinical baseline" if gain.low > 0 else f"{title}, but not clearly the clinical baseline"


def _headline(lookup: Lookup, evidence: Evidence, verdict: Verdict) -> Iterator[str]:
    """Whole without the page, since the terminal and the index show it alone."""
    model, metric = words.model_label(lookup.headline), words.metric_label(lookup.metric)
    if verdict is Verdict.EMPTY:
        yield f"The headline method ({model}) selected nothing from the training patients, so it makes no call."
        return
    noun = "feature" if set(lookup.panel) & set(lookup.results.frozen.training.schema.covariates) else "marker"
    subject = f"{model} ({words.counted(len(lookup.panel), noun)})"
    if evidence.figure.exists:
        figure = f"{'an' if lookup.diagnosis else 'a'} {metric} of {evidence.figure.phrase()}"
        yield f"{subject} had {figure} on patients it had not seen, in {words.cohort_phrase(evidence.basis)}."
    elif evidence.basis:
        yield f"{subject} has no {metric} in {words.cohort_phrase(evidence.basis)}, which has too few of some outcome."
    else:
        yield f"{subject} scored the new patients. No cohort has the outcomes that its {metric} needs."
    for name, other in evidence.new.items():
        yield f"In {words.cohort_phrase(name)} it was {other.phrase()}."
    if verdict is Verdict.BATCH:
        yield "But the outcome goes with the batch, and nothing shows that the panel works within a batch."
        if evidence.by_batch.exists:
            yield f"Within a batch left out of training, the {metric} was {evidence.by_batch.phrase()}."
    elif verdict is Verdict.CHANCE:
        yield f"That does not show it to be better than chance, which is {words.fixed(0.5)}."
    elif verdict is Verdict.MIXED and not lookup.study.model:
        yield "The checks against chance disagree, so it needs new patients before it can be trusted."


def _panel_caption(lookup: Lookup, verdict: Verdict) -> str:
    if verdict.credible or verdict is Verdict.UNJUDGED or lookup.study.model:
        return "The panel"
    return "What the search returned, which is not a finding"


def _cards(lookup: Lookup, evidence: Evidence) -> Iterator[Card]:
    for cohort in lookup.cohorts:
        if cohort in (evidence.basis, *evidence.new, BY_BATCH) and lookup.figure(cohort).exists:
            title = f"New cohort: {cohort}" if cohort in lookup.study.cohorts else words.cohort_label(cohort)
            title += ", batch effect included" * (evidence.confounded and cohort not in (BY_BATCH, *evidence.new))
            figure, details = lookup.figure(cohort), tuple(_details(lookup, cohort))
            role: Literal["headline", "honest"] = "headline" if cohort == evidence.basis else "honest"
            yield Card(title, role, words.fixed(figure.value), words.interval(figure.low, figure.high), details)
    title, value, reason = _optimistic(lookup)
    if Estimate(value).exists and lookup.panel:
        yield Card(f"Optimistic: {title}", "optimistic", words.fixed(value), "", (reason,))


def _key(lookup: Lookup, evidence: Evidence) -> str:
    key = (
        f"The {words.metric_label(lookup.metric)} is 0.5 for chance and 1 for a perfect ranking. In brackets: 95% "
        "intervals."
    )
    if evidence.basis == "nested":
        key += (
            " Nested validation repeats the whole search without the test patients, so it judges the method, not "
            "this very panel."
        )
    return key


def _details(lookup: Lookup, cohort: str) -> Iterator[str]:
    for metric in "sensitivity", "specificity":
        if (figure := lookup.figure(cohort, metric)).exists:
            yield f"{words.metric_label(metric)} {words.estimate(*figure)}"
    n, positives = (lookup.figure(cohort, metric).value for metric in ("n", "n_positive"))
    if lookup.diagnosis:
        yield f"{words.counted(positives, 'case')} and {words.counted(n - positives, 'control')}"
    else:
        yield f"{words.counted(n, 'patient')}, {words.counted(positives, 'event')} by {lookup.horizon}"


def _optimistic(lookup: Lookup) -> tuple[str, float, str]:
    ending = "so it tends to be too high. It is shown for comparison only."
    if isinstance(study := lookup.study, DiagnosisStudy) and not study.split:
        panel, classifier = lookup.headline.split("-")
        fraction = max(study.holdout.train_fractions)
        row = lookup.table("holdout", protocol="published", panel=panel, classifier=classifier, train_fraction=fraction)
        if len(row):
            return (
                "published protocol",
                row["auc"].iloc[0],
                f"Here the test patients helped to choose the panel, {ending}",
            )
    if study.split:
        return (
            "pooled",
            lookup.figure("pooled").value,
            f"This includes the patients that the model was fitted to, {ending}",
        )
    return "training", lookup.figure("training").value, f"These are the patients that the model was fitted to, {ending}"


def _replies(lookup: Lookup, evidence: Evidence, verdict: Verdict) -> Iterator[Reply]:
    if verdict in (Verdict.EMPTY, Verdict.UNJUDGED):
        return
    short = {
        Verdict.BEATS_CHANCE: "Yes.",
        Verdict.NOT_EVERYWHERE: "Not in every cohort.",
        Verdict.UNTESTED: "Not tested.",
        Verdict.MIXED: "Unclear.",
    }
    yield Reply("Better than chance?", short.get(verdict, "Not shown."), " ".join(_chance(lookup, evidence)))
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
    short = "Not shown." if not any(checks) else "Yes." if all(checks) else "Unclear."
    return Reply("More than a batch effect?", short, " ".join(reasons))


def _baseline(lookup: Lookup, evidence: Evidence) -> Reply:
    question, gain = "Better than the clinical baseline?", evidence.over_baseline
    if not gain.exists:
        fitted = BASELINE in lookup.results.frozen.models
        return Reply(
            question,
            "Not tested.",
            "They could not be compared." if fitted else "There is no model of clinical covariates.",
        )
    baseline = words.fixed(lookup.figure(evidence.basis, model=BASELINE).value)
    reason = (
        f"In {words.cohort_phrase(evidence.basis)} the covariates alone have a C-index of {baseline}, "
        f"and the panel differs from that by {gain.phrase(3)}."
    )
    for name in evidence.new:
        if (other := lookup.over_baseline(name)).exists:
            reason += f" In {words.cohort_phrase(name)} it differs by {other.phrase(3)}."
    return Reply(question, "Yes." if gain.low > 0 else "No, it is worse." if gain.high < 0 else "Not shown.", reason)
