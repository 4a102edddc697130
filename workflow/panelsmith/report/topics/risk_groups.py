"""How the patients that each model calls high and low risk fared."""

import math
from collections.abc import Iterator

import pandas as pd

from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import NESTED, EvaluationSet, Role
from panelsmith.report import words
from panelsmith.report.blocks import Section, Table, section, table
from panelsmith.report.columns import EVENTS, MARKED_COHORT, PATIENTS, model_column, numeric, text
from panelsmith.report.inks import REFERENCE, Ink, drawn_models, flagged, optimism
from panelsmith.report.plots import Margins, Plot, Span, frame, grid, note
from panelsmith.report.results import Results, matching
from panelsmith.report.steps import RISK_COLOURS, draw_at_risk, draw_steps, follow_up, oriented, time_unit
from panelsmith.report.topic import Topic
from panelsmith.report.topics.performance import by_model

_TESTS = ("logrank_p", "breslow_p")


def sections(results: Results) -> Iterator[Section]:
    blocks = [kaplan_meier, *_risk_groups(results), _group_tests(results)]
    yield section("groups", "Survival by risk group", blocks, finding=_finding(results))


# A row of `kaplan_meier` is mostly one patient's follow-up.
TOPIC = Topic(sections, shared=("risk_groups",))


def _finding(results: Results) -> Iterator[str]:
    rows = results.table("risk_groups", "survival", model=results.headline)
    for cohort in (each for each in results.cohorts_in(rows) if not each.optimistic):
        groups = (
            f"{words.estimate(row['survival'], row['low'], row['high'])} in the "
            f"{words.count(row['n'])} called {row['group']} risk"
            for row in matching(rows, cohort=cohort).to_dict("records")
        )
        p = results.estimate(cohort, "logrank_p")
        test = f" (log-rank {words.p_phrase(p.value)})" if p.exists else ""
        yield f"In {cohort.phrase}, survival at {results.horizon} was {words.joined(groups)}{test}."


def _risk_groups(results: Results) -> Iterator[Table | None]:
    columns = [
        MARKED_COHORT,
        model_column(results),
        text("Risk group", "group"),
        PATIENTS,
        EVENTS,
        numeric(f"Survival at {results.horizon} (95% CI)", ("survival", "low", "high"), words.estimate),
        numeric(f"Median survival ({time_unit(results)})", "median", words.number),
    ]
    legend = "A dash marks a value that follow-up does not reach. Nested groups have no interval."
    if isinstance(results.study, PrognosisStudy) and results.study.survival.competing:
        legend += " Survival is 1 minus the cumulative incidence: it includes the patients with a competing event."
    rows = results.honest_first(results.table("risk_groups", "model"))
    own = rows["model"] == results.headline
    yield table("risk_groups", "Risk groups", rows[own], columns, legend=legend)
    title = "Risk groups of the other models"
    yield table("other-groups", title, rows[~own], columns, legend=legend, source="risk_groups", folded=True)


def _group_tests(results: Results) -> Table | None:
    columns = [MARKED_COHORT, model_column(results)]
    columns += [numeric(words.metric_label(test), f"{test} value", words.p_value) for test in _TESTS]
    rows = by_model(results, _TESTS)
    return table("group-tests", "High against low risk", rows, columns, source="performance", folded=True)


def kaplan_meier(results: Results) -> Iterator[Plot]:
    table = results.table("kaplan_meier", "model", "time")
    return (_plot(results, model, matching(table, model=model)) for model in drawn_models(results, table))


def _plot(results: Results, model: str, table: pd.DataFrame) -> Plot:
    table, outcome, kind = oriented(results, table)
    cohorts, longest = results.cohorts_in(table), table.groupby("cohort")["time"].max()
    key = {f"Called {group} risk": Ink(color=colour) for group, colour in RISK_COLOURS.items()}
    figure, axes = grid(len(cohorts), 2, 175, key | {"Horizon": REFERENCE}, Margins(left=76, below=98))
    for cohort, ax in zip(cohorts, axes, strict=True):
        frame(ax, follow_up(results, longest[cohort.name]), Span(outcome), cohort.title)
        ax.axvline(results.study.horizon or math.nan, **REFERENCE)
        for group, colour in RISK_COLOURS.items():
            if len(curve := matching(table, cohort=cohort, group=group)):
                draw_steps(ax, curve, {"color": colour} | flagged(cohort))
        draw_at_risk(ax, matching(table, cohort=cohort), RISK_COLOURS, -72)
        note(ax, _tests(results, model, cohort), (0, 0), (-72, -87))
    legend = (
        f"How the patients that {results.label(model)} called high and low risk fared. Bands are 95% intervals and "
        "ticks mark censored patients. The log-rank test weighs all times alike, and Breslow's stresses early ones. "
        "The right end of a curve rests on few patients, and a gap between groups does not show that the model adds to "
        "what is already known of them."
    )
    if len(set(longest)) > 1:
        legend += " Each panel has its own time axis."
    if table["competing"].any():
        legend += (
            " There are competing events, so the curves are Aalen-Johansen cumulative incidences, while the tests "
            f"compare the hazard of {results.event} among those still free of any."
        )
    if NESTED in cohorts and results.estimate(NESTED, "logrank_p", model).exists:
        legend += (
            " The nested panel has the out-of-fold calls of one cross-validation. Its test repeats that whole "
            "cross-validation on shuffled outcomes, and it has no bands."
        )
    elif NESTED in cohorts:
        legend += " The nested panel groups each training patient by their commoner held-out call, and only describes."
    title, folded = f"{kind}: {results.label(model)}", model != results.headline
    return Plot(f"kaplan_meier_{model}", title, legend + optimism(cohorts), figure, folded)


def _tests(results: Results, model: str, cohort: EvaluationSet) -> str:
    if cohort.role is Role.RESAMPLED:
        p = results.estimate(cohort, "logrank_p", model).value
        return (
            "Descriptive only: no bands or tests" if math.isnan(p) else f"Log-rank {words.p_phrase(p)}, by permutation"
        )
    logrank, breslow = (results.estimate(cohort, test, model).value for test in _TESTS)
    if math.isnan(logrank) or math.isnan(breslow):
        return "Too few patients or events to compare the groups"
    return f"Log-rank {words.p_phrase(logrank)}; Breslow {words.p_phrase(breslow)}"
