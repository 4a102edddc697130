"""Published formulas beside the headline model."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import pandas as pd

from panelsmith.evaluation_sets import NESTED, EvaluationSet
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, PATIENTS, P, numeric, text
from panelsmith.report.inks import COHORT_COLOURS, REFERENCE, UNMARKED, Ink, model_ink
from panelsmith.report.plots import Plot, Span, frame, squares
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds


def sections(results: Results) -> Iterator[Section]:
    metric, ours = words.metric_label(results.metric), results.label(results.headline)
    shown = dict.fromkeys((results.metric, "sensitivity", "specificity", "calibration_slope"))
    rows = [
        {"cohort": cohort.name, "signature": name, "n": results.estimate(cohort, "n", name).value}
        | {key: words.estimate(*results.estimate(cohort, key, name)) for key in shown}
        | results.gain(cohort, name)._asdict()
        | {"p": _p(results, cohort, name)}
        for cohort, name in _judged(results)
    ]
    columns = [
        COHORT,
        text("Signature", "signature"),
        PATIENTS,
        *(numeric(words.metric_label(key), key, str) for key in shown),
        numeric(f"Gain in {metric} of {ours}", Interval._fields, partial(words.estimate, digits=3)),
        P,
    ]
    legend = (
        "With 95% intervals. Each formula was applied as given, to the patients who have all its terms, and the "
        "difference is paired on those. A formula that was developed on any of these patients is flattered."
    )
    if any(cohort == NESTED for cohort, _ in _judged(results)):
        legend += " A nested difference is a mean over the splits, so it is not quite that of the two estimates."
    title, finding = "Published signatures", (_comparison(results, *each) for each in _judged(results))
    if listed := table("signatures", title, pd.DataFrame(rows), columns, legend=legend, source="performance"):
        yield section("signatures", title, [listed, curves], finding=finding)


def _judged(results: Results) -> list[tuple[EvaluationSet, str]]:
    pairs = ((cohort, name) for cohort in results.cohorts if not cohort.optimistic for name in results.study.signatures)
    return [(cohort, name) for cohort, name in pairs if results.estimate(cohort, model=name).exists]


def _p(results: Results, cohort: EvaluationSet, name: str) -> float:
    rows = results.table(
        "differences", "p", cohort=cohort, model=results.headline, reference=name, metric=results.metric
    )
    return float(rows["p"].max())


def _comparison(results: Results, cohort: EvaluationSet, name: str) -> str:
    gain = words.estimate(*results.gain(cohort, name), digits=3).replace("(", "(95% CI ")
    return (
        f"In {cohort.phrase}, the {words.metric_label(results.metric)} of the signature '{name}' was "
        f"{words.phrase(results.estimate(cohort, model=name))}, and the panel's gain over it was {gain}."
    )


def sentences(results: Results) -> Sentences:
    if names := list(dict.fromkeys(f"'{name}'" for _, name in _judged(results))):
        text = (
            f"The published {'formula' if len(names) == 1 else 'formulas'} {words.joined(names)} had no coefficient "
            "refitted, and each model was compared with "
            f"{'it' if len(names) == 1 else 'them'} in pairs, on the patients who had every term."
        )
        yield Paragraph.VALIDATION, text


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    for cohort, name in _judged(results):
        if grounds.credible and cohort == grounds.basis and not results.gain(cohort, name).low > 0:
            yield f"The panel is not shown to beat a published signature. {_comparison(results, cohort, name)}"


TOPIC = Topic(sections, sentences, cautions)


def curves(results: Results) -> Iterator[Plot]:
    rows = results.table("roc", "model", "cohort", "fpr", "tpr")
    inks = {results.headline: model_ink(results, results.headline) | UNMARKED}
    colours = zip(results.study.signatures, cycle(reversed(COHORT_COLOURS)))
    inks |= {name: Ink(color=colour, lw=1.4, ls="--") for name, colour in colours}
    cohorts = list(dict.fromkeys(cohort for cohort, _ in _judged(results)))
    figure, axes = squares(
        len(cohorts), {results.label(name): ink for name, ink in inks.items()} | {"Chance": REFERENCE}
    )
    for cohort, ax in zip(cohorts, axes, strict=True):
        frame(ax, Span("1 − specificity"), Span("Sensitivity"), cohort.title)
        ax.plot([0, 1], [0, 1], **REFERENCE)
        for name, ink in inks.items():
            ax.plot(*matching(rows, cohort=cohort, model=name)[["fpr", "tpr"]].to_numpy().T, **ink)
    outcome = "cases" if results.diagnosis else f"{results.event} by {results.horizon}"
    legend = (
        f"ROC curves for {outcome}. The panel's is of all patients, and a signature's of those who have all its terms."
    )
    yield Plot("signatures", "The panel and published signatures", legend, figure)
