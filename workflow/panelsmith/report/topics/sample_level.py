"""What the samples' overall level alone achieves, and what was done to take it out."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import set_named
from panelsmith.metrics.intervals import Interval
from panelsmith.names import LEVEL
from panelsmith.report import words
from panelsmith.report.blocks import Block, Prose, Section, section, table
from panelsmith.report.columns import COHORT, numeric
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds, beats_chance

# With fewer markers, their overall level is little but the panel itself.
MANY_MARKERS = 10
# The level does as well as the panel when it is no further behind than this.
AS_WELL = 0.03
_DIVISORS = {"total": "sum", "median": "median", "quotient": "median ratio to their medians in training"}
_SUBTRAHENDS = {"total": "mean", "median": "median", "quotient": "median difference from their medians in training"}


def sections(results: Results) -> Iterator[Section]:
    metric = words.metric_label(results.metric)
    if len(rows := results.honest_first(results.table("alternatives", "value", alternative=LEVEL))):
        rows["panel"] = [results.estimate(cohort).value for cohort in results.cohorts_in(rows)]
        columns = [
            COHORT,
            numeric(f"{metric} of the level alone (95% CI)", ("value", "low", "high"), words.estimate),
            numeric(f"{metric} of {results.label(results.headline)}", "panel"),
        ]
        text = (
            "A sample's overall level is the mean of its markers' percentiles, before any normalisation. Dilution, "
            "loading and handling move it, so a panel that does no better may measure only those."
        )
        blocks: list[Block | None] = [Prose(text), table("alternatives", "Overall level alone", rows, columns)]
        yield section("level", "Overall level", blocks, finding=_finding(results, rows), folded=True)


def _finding(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    for row in rows.to_dict("records"):
        alone = words.phrase(Interval(row["value"], row["low"], row["high"]))
        yield (
            f"In {set_named(row['cohort']).phrase}, the {words.metric_label(results.metric)} of the samples' overall "
            f"level alone was {alone}, against {words.fixed(row['panel'])} for the panel."
        )


def sentences(results: Results) -> Sentences:
    if normaliser := results.frozen.normaliser:
        subtracted = "The markers were taken to be logarithms, and each sample's had subtracted their"
        done = subtracted if normaliser.logarithms else "Each sample's markers were divided by their"
        yield Paragraph.DATA, f"{done} {(_SUBTRAHENDS if normaliser.logarithms else _DIVISORS)[normaliser.kind]}."


def doubts(results: Results, grounds: Grounds) -> Iterator[str]:
    level = results.alternative(grounds.basis, LEVEL)
    suspect = not results.frozen.normaliser and len(results.frozen.training.schema.markers) >= MANY_MARKERS
    if suspect and beats_chance(level) and level.value > grounds.estimate.value - AS_WELL:
        yield "the samples' overall level does as well"


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    if grounds.credible and any(doubts(results, grounds)):
        level, metric = results.alternative(grounds.basis, LEVEL), words.metric_label(results.metric)
        yield (
            f"The samples' overall level alone gives {'an' if results.diagnosis else 'a'} {metric} of "
            f"{words.phrase(level)}. The panel may measure only how concentrated a sample is. If that is no part of "
            "the biology, set `normalise: quotient`."
        )
    if grounds.credible and results.frozen.normaliser:
        markers = words.count(len(results.frozen.training.schema.markers))
        yield f"Samples are normalised, so a new patient needs all {markers} markers measured, and not only the panel."


TOPIC = Topic(sections, sentences, cautions, doubts=doubts, shared=("alternatives",))
