"""The first screen in plain words: the panel, its estimates, and what they do and do not show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from panelsmith.config.source import ClassOutcome
from panelsmith.evaluation_sets import BY_BATCH, NESTED, POOLED, TRAINING, EvaluationSet, Role
from panelsmith.messages import counted
from panelsmith.metrics.intervals import Interval
from panelsmith.names import BASELINE, FULL, MARKERS_ALONE
from panelsmith.report import words
from panelsmith.report.replies import Reply, replies
from panelsmith.report.results import Results
from panelsmith.report.topics.comparison import published_auc
from panelsmith.report.topics.registry import topics
from panelsmith.report.verdict import Baseline, Grounds, Verdict, against_baseline, judge, weigh

# More cohorts than this stand on the first screen only together.
MOST_COHORTS = 4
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
_ADDED_TITLES = {
    Baseline.BETTER: "The markers add to {}",
    Baseline.SOMETIMES: "The markers add to {}, but not in every cohort",
    Baseline.UNCLEAR: "The markers were not shown to add to {}",
    Baseline.WORSE: "The panel is worse than {} alone",
}
_NO_ADDED_VALUE = (Baseline.UNCLEAR, Baseline.WORSE)
MOST_NAMED = 3


CardRole = Literal["headline", "honest", "optimistic"]


class Card(NamedTuple):
    """One cohort's AUC or C-index, with the `details` under it."""

    title: str
    role: CardRole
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
    found = verdict.credible and against_baseline(grounds) not in _NO_ADDED_VALUE
    doubts = [doubt for topic in topics() for doubt in topic.doubts(results, grounds)] if found else []
    return Answer(
        verdict=verdict,
        aim=_aim(results),
        title=f"A panel was found, but {words.joined(doubts)}" if doubts else _title(results, grounds, verdict),
        tone="good" if verdict is Verdict.BEATS_CHANCE and unqualified and not doubts else "open" if found else "none",
        headline=" ".join(_headline(results, grounds, verdict)),
        metric=words.metric_label(results.metric),
        panel_caption=_panel_caption(results, verdict, found=found),
        panel=() if results.headline == FULL else results.panel,
        cards=tuple(_cards(results, grounds)),
        key=_key(results, grounds),
        replies=tuple(replies(results, grounds, verdict)),
        cautions=tuple(_cautions(results, grounds)),
    )


def _aim(results: Results) -> str:
    if isinstance(outcome := results.study.outcome, ClassOutcome):
        disease = f" of {outcome.name}" if outcome.name else ""
        return f"Diagnosis{disease}: {words.joined(outcome.case)} against {words.joined(outcome.control)}"
    return f"Prognosis: {f'{outcome.name} at' if outcome and outcome.name else 'the event by'} {results.horizon}"


def _title(results: Results, grounds: Grounds, verdict: Verdict) -> str:
    title = (_FROZEN_TITLES if results.study.model else _TITLES).get(verdict, _TITLES[verdict])
    if grounds.other_units and (verdict.credible or verdict is Verdict.UNJUDGED):
        return f"Check the units of {words.cohorts(grounds.other_units)} before trusting this result"
    # The covariates alone may beat chance, so that says nothing for the markers.
    baseline = against_baseline(grounds)
    if verdict.credible and baseline in (_ADDED_TITLES if verdict is Verdict.BEATS_CHANCE else _NO_ADDED_VALUE):
        return _ADDED_TITLES[baseline].format(_covariates(results))
    return title


def _covariates(results: Results) -> str:
    # A file of one model has no baseline.
    model = results.frozen.models.get(BASELINE) or results.frozen.models[results.headline]
    names = [name for name in model.names if name in results.frozen.training.schema.covariates]
    return words.joined(names) if 0 < len(names) <= MOST_NAMED else "the clinical covariates"


def _members(results: Results) -> str:
    """'10 markers and 2 covariates'."""
    names = set(results.frozen.models[results.headline].names)
    covariates = names & set(results.frozen.training.schema.covariates)
    kinds = {"marker": names - covariates, "covariate": covariates}
    return words.joined(counted(len(own), kind) for kind, own in kinds.items() if own)


def _headline(results: Results, grounds: Grounds, verdict: Verdict) -> Iterator[str]:
    """Whole without the page, since the terminal and the index show it alone."""
    model, metric = results.label(results.headline), words.metric_label(results.metric)
    if verdict is Verdict.EMPTY:
        yield f"The headline method ({model}) selected nothing from the training patients, so it makes no call."
        return
    if gain := grounds.over_baseline.get(grounds.basis):
        change = words.estimate(*gain, digits=3).replace("(", "(95% CI ")
        test = words.added_test(grounds.added_p.get(grounds.basis, math.nan))
        yield f"Over {_covariates(results)} alone, the gain in {metric} was {change}{test}."
    subject = f"{model} ({_members(results)})"
    if grounds.estimate.exists:
        estimate = f"{'an' if results.diagnosis else 'a'} {metric} of {_phrase(grounds, grounds.basis)}"
        yield f"{subject} had {estimate} on patients it had not seen, in {grounds.basis.phrase}."
    elif not results.study.model:
        yield f"{subject} has no {metric} in {grounds.basis.phrase}, which has too few of some outcome."
    elif grounds.other_units:
        yield f"{subject} has no {metric} in the new patients."
    else:
        yield f"{subject} scored the new patients. No cohort has the outcomes that its {metric} needs."
    if _differs_within(grounds, grounds.basis):
        yield f"With the batch effect included, it was {words.phrase(grounds.estimate)}."
    if alone := [f"{words.fixed(each.value)} for the {who}" for who, each in _alone(results, grounds.basis).items()]:
        yield f"That compares with {words.joined(f'{each} alone' for each in alone)}."
    yield from _other_cohorts(grounds, "the panel had" if alone else "it was")
    yield from _small_cohorts(results, grounds)
    if verdict is Verdict.BATCH:
        yield "But the outcome goes with the batch, and nothing shows that the panel works within a batch."
        if grounds.by_batch.exists:
            yield f"Within a batch left out of training, the {metric} was {words.phrase(grounds.by_batch)}."
    elif verdict is Verdict.CHANCE:
        yield f"That does not show it to be better than chance, which is {words.fixed(0.5)}."
    elif verdict is Verdict.MIXED and not results.study.model:
        yield "The checks against chance disagree, so it needs new patients before it can be trusted."
    if doubted := [each for each in grounds.other_units if each not in results.cohorts]:
        yield f"The units of {words.cohorts(doubted)} are in doubt, so nothing was evaluated there."
    if unjudged := [each.name for each in results.new_cohorts if each not in (*results.cohorts, *doubted)]:
        files = words.joined(f"cohorts/{name}/predictions.tsv" for name in unjudged)
        yield f"Scores that were not evaluated are in {files}."


def _other_cohorts(grounds: Grounds, had: str) -> Iterator[str]:
    alone = _shown_alone(grounds)
    for each in alone:
        if each not in grounds.too_small:
            doubt = ", whose units are in doubt," if each in grounds.other_units else ""
            yield f"In {each.phrase}{doubt} {had} {_phrase(grounds, each)}."
    if pooled := grounds.pooled:
        values = [each.value for each in grounds.poolable.values()]
        yield (
            f"Over {pooled.cohorts} cohorts together {had} {words.phrase(pooled.mean)}, and singly from "
            f"{words.interval(min(values), max(values))}."
        )


def _small_cohorts(results: Results, grounds: Grounds) -> Iterator[str]:
    """Controls alone have no AUC, but do test the specificity."""
    small = []
    for each in grounds.too_small:
        size, cases = (results.estimate(each, count).value for count in ("n", "n_positive"))
        kind, measure = ("cases", "sensitivity") if cases else ("controls", "specificity")
        if results.diagnosis and cases in (0, size) and (estimate := results.estimate(each, measure)).exists:
            yield f"In {each.phrase}, which has only {kind}, the {measure} was {words.phrase(estimate)}."
        else:
            small.append(each)
    if small:
        yield f"There are too few of some outcome in {words.cohorts(small)} to show anything."


def _shown_alone(grounds: Grounds) -> list[EvaluationSet]:
    return [] if grounds.pooled and len(grounds.new) > MOST_COHORTS else list(grounds.new)


def _differs_within(grounds: Grounds, cohort: EvaluationSet) -> bool:
    """A cohort of one batch, such as one external site, has no other estimate within it."""
    fair = grounds.fair(cohort)
    return fair.exists and not math.isclose(fair.value, grounds.across(cohort).value)


def _phrase(grounds: Grounds, cohort: EvaluationSet) -> str:
    if _differs_within(grounds, cohort):
        return f"{words.phrase(grounds.fair(cohort))} within batches"
    return words.phrase(grounds.across(cohort))


def _alone(results: Results, cohort: EvaluationSet) -> dict[str, Interval]:
    models = {"covariates": BASELINE, "markers": MARKERS_ALONE}
    others = {who: results.estimate(cohort, model=model) for who, model in models.items() if model != results.headline}
    return {who: estimate for who, estimate in others.items() if estimate.exists}


def _panel_caption(results: Results, verdict: Verdict, *, found: bool) -> str:
    if found or verdict is Verdict.UNJUDGED or results.study.model:
        on_top = results.panel != results.frozen.models[results.headline].names
        return f"The panel, on top of {_covariates(results)}" if on_top else "The panel"
    return "What the search returned, which is not a finding"


def _cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    yield from (note.text for note in results.findings.notes if note.level == "warning")
    yield from (caution for topic in topics() for caution in topic.cautions(results, grounds))


def _cards(results: Results, grounds: Grounds) -> Iterator[Card]:
    for cohort in dict.fromkeys([grounds.basis, *_shown_alone(grounds), BY_BATCH]):
        if not (estimate := results.estimate(cohort)).exists:
            continue
        title = f"New cohort: {cohort.label}" if cohort.role is Role.NEW else cohort.label
        details = tuple(_details(results, cohort))
        if cohort != BY_BATCH and _differs_within(grounds, cohort):
            title += ", within batches"
            details = (f"With the batch effect: {words.estimate(*estimate)}", *details)
            estimate = grounds.fair(cohort)
        elif cohort in grounds.within and not grounds.fair(cohort).exists:
            title += ", batch effect included"
        if cohort.role is Role.NEW and results.study.cohorts[cohort.name].rescale:
            title += ", rescaled"
        if cohort in grounds.other_units:
            title, details = f"{title}, units in doubt", ()
        if cohort in grounds.too_small:
            title += ", too small to decide"
        yield _card(title, "headline" if cohort == grounds.basis else "honest", estimate, details)
    if pooled := grounds.pooled:
        spread = f"Expected in another cohort: {words.interval(pooled.next_cohort.low, pooled.next_cohort.high)}"
        yield _card(f"{pooled.cohorts} cohorts together", "honest", pooled.mean, (spread,))
    title, value, reason = _optimistic(results)
    if not math.isnan(value) and results.panel:
        reason += ", so it tends to be too high. It is shown for comparison only."
        yield _card(f"Optimistic: {title}", "optimistic", Interval(value), (reason,))


def _card(title: str, role: CardRole, estimate: Interval, details: tuple[str, ...]) -> Card:
    digits = words.digits(estimate)
    span = words.interval(estimate.low, estimate.high, digits)
    return Card(title, role, words.fixed(estimate.value, digits), span, details)


def _key(results: Results, grounds: Grounds) -> str:
    key = (
        f"The {words.metric_label(results.metric)} is 0.5 for chance and 1 for a perfect ranking. In brackets: 95% "
        "intervals."
    )
    if grounds.basis == NESTED and not results.study.model:
        key += (
            " Nested validation repeats the whole search without the test patients, and gives the mean. Its interval "
            "is for how the saved panel will do in new patients from the same source; another site may differ."
        )
    return key


def _details(results: Results, cohort: EvaluationSet) -> Iterator[str]:
    if (gain := results.gain(cohort)).exists:
        yield f"Gain over the covariates {words.estimate(*gain, digits=3)}"
    for who, alone in _alone(results, cohort).items():
        yield f"{who.capitalize()} alone {words.estimate(*alone)}"
    for metric in f"{results.metric}_within_pair", "sensitivity", "specificity":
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
        return "not nested", auc, "Here the test patients helped to choose the panel"
    return TRAINING.name, results.estimate(TRAINING).value, "These are the patients that the model was fitted to"
