"""Three or more risk groups, at frozen bounds."""

import math
from collections.abc import Iterator

import pandas as pd

from panelsmith.evaluation_sets import NESTED
from panelsmith.metrics.intervals import Interval
from panelsmith.names import RISK_GROUPS
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, PATIENTS, numeric, text
from panelsmith.report.inks import BLUE, GREEN, ORANGE, PINK, REFERENCE, VERMILION, Ink
from panelsmith.report.plots import Margins, Plot, Span, frame, grid, note
from panelsmith.report.results import Results, matching
from panelsmith.report.steps import draw_at_risk, draw_steps, follow_up, oriented
from panelsmith.report.topic import Paragraph, Sentences, Topic

_BETWEEN = {3: (ORANGE,), 4: (GREEN, ORANGE), 5: (GREEN, ORANGE, PINK)}
_OUT_OF_FOLD = (
    " In nested validation, a patient's group is from the first split that tested them, among that split's test "
    "patients, and only describes."
)


def sections(results: Results) -> Iterator[Section]:
    if (rows := results.honest_first(results.table("risk_strata"))).empty:
        return
    against = f"{results.ratio.capitalize()} against the lowest (95% CI)"
    columns = [
        COHORT,
        text("Risk group", "group"),
        PATIENTS,
        numeric("Cases" if results.diagnosis else "Events", "positives", words.count),
        numeric(f"{_risk(results).capitalize()} (95% CI)", ("risk", "low", "high"), words.estimate),
        numeric(against, ("ratio", "ratio_low", "ratio_high"), words.ratio),
        numeric("p for trend", "trend_p", words.p_value),
    ]
    legend = f"The groups of {results.label(results.headline)}. {_bounds(results)}"
    legend += _OUT_OF_FOLD if NESTED in results.cohorts_in(rows) else ""
    blocks = [curves, table("risk_strata", "Outcome in each risk group", rows, columns, legend=legend)]
    yield section("strata", f"{results.study.risk_groups} risk groups", blocks, finding=_finding(results, rows))


def _risk(results: Results) -> str:
    return "share of cases" if results.diagnosis else f"risk by {results.horizon}"


def _bounds(results: Results) -> str:
    landmarks = results.frozen.training.landmarks
    assert landmarks is not None
    bounds = landmarks.bounds[results.headline][str(results.study.risk_groups)]
    return (
        f"Scores of {words.joined(words.number(bound, 6) for bound in bounds)} part the training patients into equal "
        "groups, and are the bounds for everyone else. A score at a bound is in the lower group."
    )


def _finding(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    for cohort in results.cohorts_in(rows := rows.dropna(subset="risk")):
        own = matching(rows, cohort=cohort)
        if not results.estimate(cohort).exists:
            continue
        each = (
            f"{words.phrase(Interval(*risk))} in the {group} group"
            for group, *risk in own[["group", "risk", "low", "high"]].to_numpy()
        )
        trend = "" if math.isnan(p := own["trend_p"].iloc[0]) else f" ({words.p_phrase(p)} for trend)"
        yield f"In {cohort.phrase}, the {_risk(results)} was {words.joined(each)}{trend}."


def sentences(results: Results) -> Sentences:
    if len(results.table("risk_strata")):
        text = (
            f"Patients were put in {results.study.risk_groups} risk groups, at quantiles of the training patients' "
            "scores that were then kept fixed."
        )
        yield Paragraph.STATISTICS, text


TOPIC = Topic(sections, sentences, shared=("risk_strata",))


def curves(results: Results) -> Iterator[Plot]:
    if (rows := results.table("strata_curves")).empty:
        return
    (rows, outcome, kind), count = oriented(results, rows), results.study.risk_groups
    colours = dict(zip(RISK_GROUPS[count], (BLUE, *_BETWEEN[count], VERMILION), strict=True))
    key = {f"{group.capitalize()} risk": Ink(color=colour) for group, colour in colours.items()}
    cohorts, margins = results.cohorts_in(rows), Margins(left=104, below=72 + 13 * count)
    figure, axes = grid(len(cohorts), 2, 175, key | {"Horizon": REFERENCE}, margins)
    for cohort, ax in zip(cohorts, axes, strict=True):
        own = matching(rows, cohort=cohort)
        frame(ax, follow_up(results, own["time"].max()), Span(outcome), cohort.title)
        ax.axvline(results.study.horizon or math.nan, **REFERENCE)
        for group, curve in own.groupby("group"):
            draw_steps(ax, curve, {"color": colours[str(group)]})
        draw_at_risk(ax, own, colours, -100, "")
        if not math.isnan(p := results.table("risk_strata", cohort=cohort)["trend_p"].iloc[0]):
            note(ax, f"Trend {words.p_phrase(p)}", (0, 0), (-100, -61 - 13 * count))
    legend = (
        f"How the patients in each risk group of {results.label(results.headline)} fared. Bands are 95% intervals, and "
        f"ticks mark censored patients. {_bounds(results)}{_OUT_OF_FOLD if NESTED in cohorts else ''}"
    )
    yield Plot("risk_strata", f"{kind} of {count} risk groups", legend, figure)
