"""The headline model over several cohorts together, and how far they differ."""

from collections.abc import Iterator

from panelsmith.report import words
from panelsmith.report.blocks import Section, section
from panelsmith.report.forest import Mark, forest
from panelsmith.report.inks import BLACK, GREY, MUTED, dots
from panelsmith.report.plots import Plot, Span
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import CHANCE, weigh


def sections(_: Results) -> Iterator[Section]:
    yield section("together", "The cohorts together", [cohort_forest])


def sentences(results: Results) -> Sentences:
    if pooled := weigh(results).pooled:
        text = (
            f"The {words.metric_label(results.metric)} was pooled over {pooled.cohorts} cohorts on the logit scale, "
            "with random effects (Paule-Mandel), a modified Hartung-Knapp interval and a 95% prediction interval."
        )
        yield Paragraph.STATISTICS, text


TOPIC = Topic(sections, sentences)


def cohort_forest(results: Results) -> Iterator[Plot]:
    grounds, metric = weigh(results), words.metric_label(results.metric)
    if not (pooled := grounds.pooled):
        return
    rows = [(cohort.label, estimate, dots(MUTED)) for cohort, estimate in grounds.poolable.items()]
    rows += [("Together", pooled.mean, dots(BLACK, "D")), ("Expected in another", pooled.next_cohort, dots(GREY, "D"))]
    marks = [Mark(estimate, words.estimate(*estimate), ink) for _, estimate, ink in rows]
    x = Span(metric, min(0.4, *(mark.estimate.low for mark in marks)), steps=6)
    figure, _ = forest([name for name, *_ in rows], [(results.label(results.headline), marks)], x, null=CHANCE)
    legend = (
        f"The {metric} in each cohort that the model had not seen, with its 95% interval. Together is their mean under "
        "random effects. The last row is where the true value of 95% of such cohorts is expected to lie. The standard "
        f"deviation between cohorts is {words.fixed(pooled.tau)} on the logit scale. Cohorts that are too small to "
        "decide, or whose units are in doubt, are left out."
    )
    if set(grounds.within) & set(grounds.poolable):
        legend += " Where batches go with the outcome, a cohort's estimate is the one within its batches."
    yield Plot("cohorts_together", f"The {metric} over cohorts", legend, figure)
