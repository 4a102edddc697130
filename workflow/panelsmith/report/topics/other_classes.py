"""What the models make of patients who are neither cases nor controls."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import WHOLE_STUDY
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, PATIENTS, model_column, numeric, text
from panelsmith.report.forest import MOST_FEATURES, Mark, forest
from panelsmith.report.inks import BLUE, MUTED, dots
from panelsmith.report.plots import Plot, Span
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds, weigh

# So many of a class must be called cases, as a share and as a count, before the first screen says so.
MANY, FEWEST = 0.2, 3


def sections(results: Results) -> Iterator[Section]:
    if (rows := results.honest_first(results.table("other_classes"))).empty:
        return
    columns = [
        COHORT,
        text("Class", "class"),
        model_column(results),
        PATIENTS,
        numeric("With a call", "called", words.count),
        numeric("Called cases", "cases", words.count),
        numeric("Share (95% CI)", ("share", "low", "high"), words.estimate),
        numeric("Probability: median (quartiles)", ("median", "q1", "q3"), words.estimate),
    ]
    intro = "These patients took no part in fitting, and count in no AUC, sensitivity or specificity."
    blocks = [called_cases, table("other_classes", "Patients of other classes", rows, columns, folded=True)]
    finding = [_called([text for _, text in _calls(results)])] if len(_leading(results)) else []
    yield section("other-classes", "Other classes", blocks, intro, finding=finding)


def _leading(results: Results) -> pd.DataFrame:
    return results.table("other_classes", "share", model=results.headline)


def _calls(results: Results) -> Iterator[tuple[bool, str]]:
    """Whether many were called cases, and in words."""
    for cohort in results.cohorts_in(rows := _leading(results)):
        where = "" if cohort == WHOLE_STUDY else f" in {cohort.phrase}"
        for row in matching(rows, cohort=cohort).to_dict("records"):
            share = words.percent(row["share"])
            text = f"{row['cases']:,} of {row['called']:,} patients of the class '{row['class']}'{where} ({share})"
            yield row["share"] >= MANY and row["cases"] >= FEWEST, text


def _called(classes: list[str]) -> str:
    return f"The panel took for cases {words.joined(classes)}."


def sentences(results: Results) -> Sentences:
    if len(rows := results.table("other_classes")):
        classes = words.joined(dict.fromkeys(rows["class"]))
        text = f"Patients of other classes ({classes}) were scored by the saved models, and used for nothing else."
        yield Paragraph.VALIDATION, text


def cautions(results: Results, _: Grounds) -> Iterator[str]:
    if many := [text for many, text in _calls(results) if many]:
        yield f"{_called(many)} It never saw such patients, and its specificity says nothing of them."


TOPIC = Topic(sections, sentences, cautions, shared=("other_classes",))


def called_cases(results: Results) -> Iterator[Plot]:
    if (rows := _leading(results).head(MOST_FEATURES)).empty:
        return
    basis = weigh(results).basis
    sensitivity, specificity = (results.estimate(basis, metric) for metric in ("sensitivity", "specificity"))
    known = {"Cases": sensitivity, "Controls": specificity.taken_from(1)}
    names = [name for name, share in known.items() if share.exists]
    marks = [Mark(known[name], words.estimate(*known[name]), dots(MUTED, "D")) for name in names]
    for cohort, label, n, *share in rows[["cohort", "class", "called", "share", "low", "high"]].to_numpy():
        names.append(f"{label}{'' if cohort == WHOLE_STUDY.name else f', {cohort}'} (n = {n:,})")
        marks.append(Mark(Interval(*share), words.estimate(*share), dots(BLUE, "s")))
    figure, _ = forest(names, [(results.label(results.headline), marks)], Span("Share called cases"))
    legend = "The share of each class that the saved model calls cases, with 95% intervals."
    if known["Cases"].exists:
        legend += f" Those of cases and controls are from {basis.phrase}."
    yield Plot("other_classes", "Who is called a case", legend, figure)
