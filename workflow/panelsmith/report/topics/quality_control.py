"""How precisely each marker was measured, by the quality-control samples."""

from collections.abc import Iterator

from panelsmith.evaluation_sets import WHOLE_STUDY
from panelsmith.messages import counted
from panelsmith.report import words
from panelsmith.report.blocks import Block, Prose, Section, section, table
from panelsmith.report.columns import COHORT, MARKER, flag, numeric
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic


def sections(results: Results) -> Iterator[Section]:
    yield section("quality-control", "Quality control", _precision(results), folded=True)


def sentences(results: Results) -> Sentences:
    if (qc := results.fitted_study.qc) and qc.max_cv:
        limit = f"{100 * qc.max_cv:g}%"
        yield (
            Paragraph.DATA,
            f"Markers whose coefficient of variation in quality control was above {limit} were left out.",
        )


TOPIC = Topic(sections, sentences, shared=("qc",))


def _precision(results: Results) -> Iterator[Block | None]:
    if (rows := results.table("qc")).empty:
        return
    for cohort in results.cohorts_in(rows):
        own = results.table("qc", "cv", cohort=cohort)
        where = "" if cohort == WHOLE_STUDY else f" of {cohort.label}"
        text = (
            f"In {counted(own['n'].max(), 'quality-control sample')}{where}, the median coefficient of variation (CV) "
        )
        text += f"of {counted(len(own), 'marker')} was {words.percent(own['cv'].median())}."
        if len(panel := own[own["marker"].isin(results.panel)]):
            text += f" The highest in the panel was {words.percent(panel['cv'].max())}."
        yield Prose(text)
    rows = rows.assign(in_panel=rows["marker"].isin(results.panel), left_out=~rows["kept"].astype(bool))
    rows = rows.sort_values(["in_panel", "cv"], ascending=False, kind="stable")
    columns = [
        *([COHORT] if results.new_cohorts else []),
        MARKER,
        numeric("Controls with a value", "n", words.count),
        numeric("Mean", "mean", words.number),
        numeric("CV", "cv", words.percent),
        flag("In the panel", "in_panel"),
        flag("Left out", "left_out"),
    ]
    legend = "The CV is the standard deviation over the mean, of the values as given. It means little for logarithms."
    yield table("qc", "The panel's markers, then the least precise", rows, columns, legend=legend, folded=True)
