"""The first screen in plain words: the panel, its figures, and what they do and do not show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from panelsmith.config.source import ClassOutcome
from panelsmith.config.study import DiagnosisStudy
from panelsmith.names import BY_BATCH
from panelsmith.report import words
from panelsmith.report.cautions import cautions
from panelsmith.report.lookup import Estimate, Lookup
from panelsmith.report.replies import Reply, replies
from panelsmith.report.verdict import Baseline, Evidence, Verdict, against_baseline, judge, weigh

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
    Verdict.BATCH: "In new patients, the panel's signal may be only a batch effect",
    Verdict.CHANCE: "The panel did not beat chance in new patients",
    Verdict.UNJUDGED: "New patients were scored, but the panel could not be judged on them",
}
_TITLE_ENDINGS = {
    Baseline.BETTER: " and the clinical baseline",
    Baseline.SOMETIMES: ", but not always the clinical baseline",
    Baseline.UNCLEAR: ", but not clearly the clinical baseline",
    Baseline.WORSE: ", but is worse than the clinical baseline",
    Baseline.UNTESTED: "",
}


class Card(NamedTuple):
    """One cohort's AUC or C-index, with the `details` under it."""

    title: str
    role: Literal["headline", "honest", "optimistic"]
    value: str
    interval: str
    details: tuple[str, ...]


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    aim: str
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
    unqualified = against_baseline(evidence) in (Baseline.BETTER, Baseline.UNTESTED) and not evidence.other_units
    return Answer(
        verdict=verdict,
        aim=_aim(lookup),
        title=_title(lookup, evidence, verdict),
        tone="good" if verdict is Verdict.BEATS_CHANCE and unqualified else "open" if verdict.credible else "none",
        headline=" ".join(_headline(lookup, evidence, verdict)),
        metric=words.metric_label(lookup.metric),
        panel_caption=_panel_caption(lookup, verdict),
        panel=lookup.panel,
        cards=tuple(_cards(lookup, evidence)),
        key=_key(lookup, evidence),
        replies=tuple(replies(lookup, evidence, verdict)),
        cautions=cautions(lookup, evidence, verdict),
    )


def _aim(lookup: Lookup) -> str:
    if isinstance(outcome := lookup.study.outcome, ClassOutcome):
        return f"Diagnosis: {words.joined(outcome.case)} against {words.joined(outcome.control)}"
    return f"Prognosis: the event by {lookup.horizon}"


def _title(lookup: Lookup, evidence: Evidence, verdict: Verdict) -> str:
    title = (_FROZEN_TITLES if lookup.study.model else _TITLES).get(verdict, _TITLES[verdict])
    if evidence.other_units and (verdict.credible or lookup.study.model):
        return (
            f"Check the units of {words.joined(map(words.cohort_phrase, sorted(evidence.other_units)))} before "
            "trusting this result"
        )
    return title + _TITLE_ENDINGS[against_baseline(evidence)] if verdict is Verdict.BEATS_CHANCE else title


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
    for name, within in evidence.within.items():
        if within.exists:
            yield f"Among patients who share a batch in {words.cohort_phrase(name)}, it was {within.phrase()}."
    if verdict is Verdict.BATCH:
        yield "But the outcome goes with the batch, and nothing shows that the panel works within a batch."
        if evidence.by_batch.exists:
            yield f"Within a batch left out of training, the {metric} was {evidence.by_batch.phrase()}."
    elif verdict is Verdict.CHANCE:
        yield f"That does not show it to be better than chance, which is {words.fixed(0.5)}."
    elif verdict is Verdict.MIXED and not lookup.study.model:
        yield "The checks against chance disagree, so it needs new patients before it can be trusted."
    if unjudged := [name for name in lookup.study.cohorts if name not in lookup.cohorts]:
        files = words.joined(f"cohorts/{name}/predictions.tsv" for name in unjudged)
        yield f"Scores that were not evaluated are in {files}."


def _panel_caption(lookup: Lookup, verdict: Verdict) -> str:
    if verdict.credible or verdict is Verdict.UNJUDGED or lookup.study.model:
        return "The panel"
    return "What the search returned, which is not a finding"


def _cards(lookup: Lookup, evidence: Evidence) -> Iterator[Card]:
    for cohort in lookup.cohorts:
        if cohort in (evidence.basis, *evidence.new, BY_BATCH) and lookup.figure(cohort).exists:
            title = f"New cohort: {cohort}" if cohort in lookup.study.cohorts else words.cohort_label(cohort)
            own = evidence.confounded and cohort not in (BY_BATCH, *evidence.new)
            title += ", batch effect included" * (own or cohort in evidence.within)
            title += ", units in doubt" * (cohort in evidence.other_units)
            figure, details = lookup.figure(cohort), tuple(_details(lookup, cohort))
            role: Literal["headline", "honest"] = "headline" if cohort == evidence.basis else "honest"
            span = words.interval(figure.low, figure.high, figure.digits)
            yield Card(title, role, words.fixed(figure.value, figure.digits), span, details)
    title, value, reason = _optimistic(lookup)
    if Estimate(value).exists and lookup.panel:
        yield Card(f"Optimistic: {title}", "optimistic", words.fixed(value, Estimate(value).digits), "", (reason,))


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
    for metric in f"{lookup.metric}_within_batch", "sensitivity", "specificity":
        if (figure := lookup.figure(cohort, metric)).exists:
            yield f"{words.metric_label(metric)} {words.estimate(*figure)}"
    for metric in "ppv", "npv":
        if (figure := lookup.figure(cohort, f"{metric}_at_prevalence")).exists:
            prevalence = lookup.study.evidence.prevalence
            yield f"{words.metric_label(metric)} {words.estimate(*figure)} at prevalence {prevalence:g}"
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
