"""How well the models do in each subgroup."""

import math
from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import NESTED
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, PATIENTS, model_column, numeric, text
from panelsmith.report.forest import Mark, forest
from panelsmith.report.inks import BLACK, BLUE, dots
from panelsmith.report.plots import Plot, Span
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import ALPHA, CHANCE, Grounds


def sections(results: Results) -> Iterator[Section]:
    rows = results.honest_first(results.table("subgroups"))
    columns = [
        COHORT,
        model_column(results),
        text("Variable", "variable"),
        text("Level", "level"),
        PATIENTS,
        numeric("Cases" if results.diagnosis else "Events", "positives", words.count),
        text("Measure", "metric", words.metric_label),
        numeric("Estimate (95% CI)", Interval._fields, words.concordance),
        numeric("p for interaction", "interaction_p", words.p_value),
    ]
    blocks = [subgroup_forest, table("subgroups", "Every measure in each subgroup", rows, columns, folded=True)]
    if len(rows):
        yield section("subgroups", "Subgroups", blocks, finding=_finding(results))


def _leading(results: Results) -> pd.DataFrame:
    return results.table("subgroups", model=results.headline, metric=results.metric)


def _tests(results: Results) -> pd.DataFrame:
    rows = _leading(results).reindex(columns=["cohort", "variable", "interaction_p"])
    return rows.drop_duplicates().dropna()


def _finding(results: Results) -> Iterator[str]:
    tests, metric = _tests(results), words.metric_label(results.metric)
    for cohort in results.cohorts_in(tests):
        each = (f"{words.p_phrase(p)} for {name}" for _, name, p in matching(tests, cohort=cohort).to_numpy())
        yield f"In {cohort.phrase}, tests of whether the {metric} differs between subgroups gave {words.joined(each)}."


def sentences(results: Results) -> Sentences:
    if len(rows := results.table("subgroups")):
        text = (
            f"Performance was estimated within levels of {words.joined(dict.fromkeys(rows['variable']))}, without "
            "refitting. Interaction was tested by Cochran's Q, from the levels' estimates and confidence limits, with "
            "no correction for the number of tests."
        )
        yield Paragraph.STATISTICS, text


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    tests = _tests(results)
    clear = tests[tests["interaction_p"] * len(tests) < ALPHA]
    for cohort in results.cohorts_in(clear) if grounds.credible else ():
        names = words.joined(matching(clear, cohort=cohort)["variable"])
        yield f"In {cohort.phrase}, the {words.metric_label(results.metric)} differs by {names}. See Subgroups."


TOPIC = Topic(sections, sentences, cautions, shared=("subgroups",))


def subgroup_forest(results: Results) -> Iterator[Plot]:
    rows, metric = _leading(results), words.metric_label(results.metric)
    for cohort in results.cohorts_in(rows[rows["value"].notna()] if len(rows) else rows):
        own, overall = matching(rows, cohort=cohort), results.estimate(cohort)
        names = [f"All patients (n = {words.count(results.estimate(cohort, 'n').value)})"]
        marks, headings = [Mark(overall, words.concordance(*overall), dots(BLACK, "D"))], [0]
        for variable, levels in own.groupby("variable", sort=False):
            p = levels["interaction_p"].iloc[0]
            headings.append(len(names))
            names.append(str(variable))
            marks.append(Mark(Interval(), "" if math.isnan(p) else f"Interaction {words.p_phrase(p)}", dots(BLUE)))
            for level, n, *estimate in levels[["level", "n", *Interval._fields]].to_numpy():
                names.append(f"{level} (n = {words.count(n)})")
                marks.append(Mark(Interval(*estimate), words.concordance(*estimate), dots(BLUE, "s")))
        lowest = min([0.4, *own["low"].dropna(), *own["value"].dropna()])
        figure, [ax] = forest(
            names, [(cohort.title, marks)], Span(metric, lowest, 1, 6), null=CHANCE, headings=headings
        )
        ax.axvline(overall.value, color=BLACK, lw=0.7, ls="--")
        legend = (
            f"The {metric} of {results.label(results.headline)} within each subgroup, with 95% intervals. The dashed "
            "line is that of all patients, and the dotted one chance. Judge a difference by its test of interaction, "
            "not by whose interval reaches chance; such tests miss much, and a large p does not show subgroups to be "
            f"alike. A variable that itself predicts the outcome lowers the {metric} within its levels."
        )
        if cohort == NESTED:
            legend += (
                " The test compares each patient's mean out-of-fold rank, as the intervals share the luck of training."
            )
        yield Plot(f"subgroups_{cohort.name}", f"Subgroups in {cohort.phrase}", legend, figure)
