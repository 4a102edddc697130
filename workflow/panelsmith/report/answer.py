"""The first screen in plain words: the panel, its estimates, and what they do and do not show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from panelsmith.config.source import ClassOutcome
from panelsmith.evaluation_sets import BY_BATCH, NESTED, POOLED, TRAINING, EvaluationSet, Role
from panelsmith.messages import counted
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.replies import Reply, replies
from panelsmith.report.results import Results
from panelsmith.report.topics.comparison import published_auc
from panelsmith.report.topics.registry import topics
from panelsmith.report.verdict import Baseline, Grounds, Verdict, against_baseline, judge, weigh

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


def answer(results: Results) -> Answer:
    grounds = weigh(results)
    verdict = judge(grounds)
    unqualified = against_baseline(grounds) in (Baseline.BETTER, Baseline.UNTESTED) and not grounds.other_units
    doubts = [doubt for topic in topics() for doubt in topic.doubts(results, grounds)] if verdict.credible else []
    return Answer(
        verdict=verdict,
        aim=_aim(results),
        title=f"A panel was found, but {words.joined(doubts)}" if doubts else _title(results, grounds, verdict),
        tone="good"
        if verdict is Verdict.BEATS_CHANCE and unqualified and not doubts
        else "open"
        if verdict.credible
        else "none",
        headline=" ".join(_headline(results, grounds, verdict)),
        metric=words.metric_label(results.metric),
        panel_caption=_panel_caption(results, verdict),
        panel=results.panel,
        cards=tuple(_cards(results, grounds)),
        key=_key(results, grounds),
        replies=tuple(replies(results, grounds, verdict)),
        cautions=tuple(_cautions(results, grounds)),
    )


def _aim(results: Results) -> str:
    if isinstance(outcome := results.study.outcome, ClassOutcome):
        return f"Diagnosis: {words.joined(outcome.case)} against {words.joined(outcome.control)}"
    return f"Prognosis: the event by {results.horizon}"


def _title(results: Results, grounds: Grounds, verdict: Verdict) -> str:
    title = (_FROZEN_TITLES if results.study.model else _TITLES).get(verdict, _TITLES[verdict])
    if grounds.other_units and (verdict.credible or results.study.model):
        return (
            f"Check the units of {words.joined(each.phrase for each in grounds.other_units)} before "
            "trusting this result"
        )
    return title + _TITLE_ENDINGS[against_baseline(grounds)] if verdict is Verdict.BEATS_CHANCE else title


def _headline(results: Results, grounds: Grounds, verdict: Verdict) -> Iterator[str]:
    """Whole without the page, since the terminal and the index show it alone."""
    model, metric = results.label(results.headline), words.metric_label(results.metric)
    if verdict is Verdict.EMPTY:
        yield f"The headline method ({model}) selected nothing from the training patients, so it makes no call."
        return
    noun = "feature" if set(results.panel) & set(results.frozen.training.schema.covariates) else "marker"
    subject = f"{model} ({counted(len(results.panel), noun)})"
    if grounds.estimate.exists:
        estimate = f"{'an' if results.diagnosis else 'a'} {metric} of {words.phrase(grounds.estimate)}"
        yield f"{subject} had {estimate} on patients it had not seen, in {grounds.basis.phrase}."
    elif not results.study.model:
        yield f"{subject} has no {metric} in {grounds.basis.phrase}, which has too few of some outcome."
    else:
        yield f"{subject} scored the new patients. No cohort has the outcomes that its {metric} needs."
    for name, other in grounds.new.items():
        yield f"In {name.phrase} it was {words.phrase(other)}."
    for name, within in grounds.within.items():
        if within.exists:
            yield f"Among patients who share a batch in {name.phrase}, it was {words.phrase(within)}."
    if verdict is Verdict.BATCH:
        yield "But the outcome goes with the batch, and nothing shows that the panel works within a batch."
        if grounds.by_batch.exists:
            yield f"Within a batch left out of training, the {metric} was {words.phrase(grounds.by_batch)}."
    elif verdict is Verdict.CHANCE:
        yield f"That does not show it to be better than chance, which is {words.fixed(0.5)}."
    elif verdict is Verdict.MIXED and not results.study.model:
        yield "The checks against chance disagree, so it needs new patients before it can be trusted."
    if unjudged := [each.name for each in results.new_cohorts if each not in results.cohorts]:
        files = words.joined(f"cohorts/{name}/predictions.tsv" for name in unjudged)
        yield f"Scores that were not evaluated are in {files}."


def _panel_caption(results: Results, verdict: Verdict) -> str:
    if verdict.credible or verdict is Verdict.UNJUDGED or results.study.model:
        return "The panel"
    return "What the search returned, which is not a finding"


def _cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    yield from (note.text for note in results.findings.notes if note.level == "warning")
    yield from (caution for topic in topics() for caution in topic.cautions(results, grounds))


def _cards(results: Results, grounds: Grounds) -> Iterator[Card]:
    for cohort in results.cohorts:
        if cohort in (grounds.basis, *grounds.new, BY_BATCH) and (estimate := results.estimate(cohort)).exists:
            title = f"New cohort: {cohort.label}" if cohort.role is Role.NEW else cohort.label
            if cohort in grounds.within or (grounds.confounded and cohort not in (BY_BATCH, *grounds.new)):
                title += ", batch effect included"
            if cohort in grounds.other_units:
                title += ", units in doubt"
            role: Literal["headline", "honest"] = "headline" if cohort == grounds.basis else "honest"
            digits, details = words.digits(estimate), tuple(_details(results, cohort))
            span = words.interval(estimate.low, estimate.high, digits)
            yield Card(title, role, words.fixed(estimate.value, digits), span, details)
    title, value, reason = _optimistic(results)
    if not math.isnan(value) and results.panel:
        reason += ", so it tends to be too high. It is shown for comparison only."
        yield Card(
            f"Optimistic: {title}", "optimistic", words.fixed(value, words.digits(Interval(value))), "", (reason,)
        )


def _key(results: Results, grounds: Grounds) -> str:
    key = (
        f"The {words.metric_label(results.metric)} is 0.5 for chance and 1 for a perfect ranking. In brackets: 95% "
        "intervals."
    )
    if grounds.basis == NESTED and not results.study.model:
        key += (
            " Nested validation repeats the whole search without the test patients, so it judges the method, not "
            "this very panel."
        )
    return key


def _details(results: Results, cohort: EvaluationSet) -> Iterator[str]:
    for metric in f"{results.metric}_within_batch", "sensitivity", "specificity":
        if (estimate := results.estimate(cohort, metric)).exists:
            yield f"{words.metric_label(metric)} {words.estimate(*estimate)}"
    for metric in "ppv", "npv":
        if (estimate := results.estimate(cohort, f"{metric}_at_prevalence")).exists:
            prevalence = results.study.evidence.prevalence
            yield f"{words.metric_label(metric)} {words.estimate(*estimate)} at prevalence {prevalence:g}"
    n, positives = (results.estimate(cohort, metric).value for metric in ("n", "n_positive"))
    if results.diagnosis:
        yield f"{counted(positives, 'case')} and {counted(n - positives, 'control')}"
    else:
        yield f"{counted(n, 'patient')}, {counted(positives, 'event')} by {results.horizon}"


def _optimistic(results: Results) -> tuple[str, float, str]:
    if results.study.split:
        return POOLED.name, results.estimate(POOLED).value, "This includes the patients that the model was fitted to"
    if not math.isnan(auc := published_auc(results)):
        return "published protocol", auc, "Here the test patients helped to choose the panel"
    return TRAINING.name, results.estimate(TRAINING).value, "These are the patients that the model was fitted to"
