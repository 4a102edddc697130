"""Odds or hazard ratios of each model's calls and score, alone and adjusted, and of the panel's members together."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import NESTED
from panelsmith.names import ADJUSTED, ALL_FEATURES, BASELINE, COMPLETE, GROUP, PANEL, RATIOS, SCORE, UNADJUSTED
from panelsmith.regression.limits import FEW_EVENTS_PER_VARIABLE
from panelsmith.regression.rows import ALONE
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, Table, section, table
from panelsmith.report.columns import COHORT, NOTE, PATIENTS, Column, P, model_column, numeric, text
from panelsmith.report.forest import ARROWS, NAMES_ROOM, forest, ratio_marks, ratio_span
from panelsmith.report.inks import drawn_models, model_ink, optimism
from panelsmith.report.lettering import fitted
from panelsmith.report.plots import TEXT, Plot, note
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic

_ADJUSTED = " An adjusted fit also holds {}. Its score's ratio is for one SD of the part independent of those."
_IMPUTED = " Missing covariates are multiply imputed. Complete cases leave out the patients who lack any value."
_NESTED = (
    " These are the out-of-fold scores of one cross-validation. The usual tests would overstate them, so "
    "p-values and intervals come from repeating it on permuted data, and no p can be below 1 / (permutations + 1)."
)


def sections(results: Results) -> Iterator[Section]:
    if results.diagnosis:
        yield section("odds", "Odds ratios", _models(results), finding=_finding(results))
    else:
        yield section("cox", "Cox models", [cox_forest, *_models(results)], finding=_finding(results))
    intro = (
        "One fit of the headline's markers and the covariates. It describes the markers, and is not the saved model."
    )
    yield section("multivariable", "The panel's members together", _multivariable(results), intro)


def _adjusters(results: Results) -> str:
    return "the covariates" + (" and the clinical model's score" if BASELINE in results.frozen.models else "")


def sentences(results: Results) -> Sentences:
    if (rows := _rows(results)).empty:
        return
    if isinstance(study := results.study, PrognosisStudy):
        curves = "cumulative incidence" if study.survival.competing else "Kaplan-Meier"
        said = [
            f"Risk groups were compared by {curves} curves, log-rank and Breslow tests, and Cox regression "
            f"({study.cox.ties.capitalize()}'s rule for ties), with score tests of proportional hazards."
        ]
    else:
        said = ["Odds ratios were estimated by logistic regression."]
    if results.frozen.training.schema.covariates:
        said.append(
            f"A model's {results.ratio}s were adjusted for {_adjusters(results)}. A skewed "
            "or plainly non-linear covariate also entered through its logarithm or normal scores."
        )
    if most := rows["imputations"].max():
        outcome = "the class" if results.diagnosis else "the outcome, through the Cox model's own likelihood"
        said.append(
            f"Missing covariates were imputed up to {most:g} times by chained equations that held the markers and "
            f"{outcome}, and estimates were pooled by Rubin's rules. A model's calls were those made without the "
            "missing values, and were also adjusted for lacking each covariate, unless few patients did. Complete "
            "cases were analysed beside them."
        )
    if matching(rows, cohort=NESTED)["p"].notna().any():
        said.append(
            f"For out-of-fold {results.ratio}s, Wald's statistic was referred to its distribution over the "
            "permutations, which also gave the intervals' critical value where that exceeded 1.96."
        )
    if rows["strata"].max() > 1:
        said.append(f"Tests and regressions were {'adjusted for' if results.diagnosis else 'stratified by'} batch.")
    yield from ((Paragraph.STATISTICS, sentence) for sentence in said)


TOPIC = Topic(sections, sentences, shared=("cox", "logistic", "proportional_hazards"))


def _rows(results: Results) -> pd.DataFrame:
    """Of either analysis, with the ratio under `hr`."""
    name, column = RATIOS[results.study.analysis]
    rows = results.table(name).rename(columns={column: "hr"})
    return rows if len(rows) else pd.DataFrame(columns=["model", "cohort", "term", "hr"])


def _term(results: Results) -> Column:
    call, score = ("Called a case", "Score") if results.diagnosis else ("High risk", "Risk score")
    terms = {GROUP: call, SCORE: f"{score} (per SD)", "GLOBAL": "All terms together"}
    return text("Term", "term", lambda term: terms.get(term, term))


def _table(
    results: Results, name: str, title: str, rows: pd.DataFrame, legend: str = "", *, folded: bool = True
) -> Table | None:
    if rows.empty:
        return None
    columns = [
        *([model_column(results)] if rows["model"].nunique() > 1 or name.startswith("others") else []),
        text("Fit", "analysis"),
        _term(results),
        numeric(f"{results.ratio.capitalize()} (95% CI)", ("hr", "low", "high"), words.ratio),
        P,
        PATIENTS,
        numeric("Cases" if results.diagnosis else "Events", "events", words.count),
        text("Penalty", "method", lambda method: method if method == "Firth" else ""),
        NOTE,
    ]
    legend += _IMPUTED if rows["imputations"].any() else ""
    fitted = rows[rows["analysis"] != COMPLETE].dropna(subset="hr")
    if (least := fitted["events_per_variable"].min()) < FEW_EVENTS_PER_VARIABLE:
        title += " (too few patients for its terms)" if 2 * least < FEW_EVENTS_PER_VARIABLE else ""
        events = "patients of the smaller class" if results.diagnosis else "events"
        legend = (
            f"There are as few as {least:.1f} {events} for each term, where about {FEW_EVENTS_PER_VARIABLE} are "
            f"needed. So these ratios may be unstable and too far from 1, with p too small. {legend}"
        )
    source = RATIOS[results.study.analysis][0]
    return table(name, title, rows.drop(columns="optimistic"), columns, legend=legend, source=source, folded=folded)


def _models(results: Results) -> Iterator[Block | None]:
    every = _rows(results)
    lead = next((each for each in results.cohorts_in(every) if not each.optimistic), None)
    for cohort in results.cohorts_in(every):
        rows, name = matching(every, cohort=cohort), cohort.name
        own, subject = rows["model"] == results.headline, rows["term"].isin([GROUP, SCORE])
        odds = "The odds of being a case in those called one, against the others"
        legend = f"{odds if results.diagnosis else 'High against low risk'}, and its score in a fit of its own."
        legend += _ADJUSTED.format(_adjusters(results)) if (rows[own]["analysis"] != UNADJUSTED).any() else ""
        legend += _NESTED if cohort == NESTED else ""
        title = f"{cohort.title}: {results.ratio}s of {results.label(results.headline)}"
        yield _table(results, f"cox-{name}", title, rows[own & subject], legend, folded=cohort != lead)
        title = f"{cohort.label}: the covariates together, without markers"
        yield _table(results, f"covariates-{name}", title, rows[own & ~subject].assign(note=_own_notes))
        yield _table(results, f"others-{name}", f"{cohort.title}: the other models", rows[~own & subject])
    named = {ALL_FEATURES: "All features", PANEL: "The panel's members"}
    model = text("Model", "model", lambda name: named.get(name) or results.label(name))
    checks = [COHORT, model, _term(results), numeric("Chi-square", "chi2"), numeric("df", "df", words.count), P]
    rows = results.table("proportional_hazards", "term")
    legend = "A small p means that the hazard ratio changes over follow-up. The full table has every term."
    title, rows = "Tests of proportional hazards", rows[rows["term"].isin([GROUP, "GLOBAL"])]
    yield table("proportional_hazards", title, rows, checks, legend=legend, folded=True)


def _finding(results: Results) -> Iterator[str]:
    """The headline's ratios, alone and then adjusted."""
    every = matching(_rows(results), model=results.headline).dropna(subset="hr")
    call = "a positive against a negative call" if results.diagnosis else "high against low risk"
    for cohort in (each for each in results.cohorts_in(every) if not each.optimistic):
        rows = matching(every, cohort=cohort)
        for alone in True, False:
            own = matching(rows, analysis=UNADJUSTED if alone else ADJUSTED).drop_duplicates("term").set_index("term")
            whose = "the score" if alone else "the score's independent part"
            ratios = [
                f"{words.tested_ratio(*own.loc[term, ['hr', 'low', 'high', 'p']])} for {what}"
                for term, what in ((GROUP, call), (SCORE, f"one SD of {whose}"))
                if term in own.index
            ]
            if ratios:
                start = f"In {cohort.phrase}" if alone else "Adjusted for the covariates"
                yield f"{start}, the {results.ratio} was {', and '.join(ratios)}."


def _own_notes(rows: pd.DataFrame) -> "pd.Series[str]":
    """Without the one that the table's title says."""
    return rows["note"].replace(ALONE, "")


def _multivariable(results: Results) -> Iterator[Block | None]:
    every = _rows(results)
    for place, cohort in enumerate(results.cohorts_in(matching(every, model=PANEL))):
        rows = matching(every, cohort=cohort, model=PANEL)
        legend = f"A marker's ratio is for one SD in {results.scaled_in}. " + (
            "These patients chose the panel, so its ratios are too far from 1 and its p-values too small."
            if cohort.optimistic
            else "The panel was chosen before these patients were seen."
        )
        title = f"{cohort.title}: {results.ratio}s of the panel's members"
        yield _table(results, f"panel-{cohort.name}", title, rows, legend, folded=place > 0)
    for cohort in results.cohorts_in(fits := matching(every, model=ALL_FEATURES)):
        rows = matching(fits, cohort=cohort)
        yield _table(results, f"all-{cohort.name}", f"{cohort.label}: all features in one model", rows)


def cox_forest(results: Results) -> Iterator[Plot]:
    table = matching(_rows(results), term=GROUP)
    if not (models := drawn_models(results, table)) or table["hr"].isna().all():
        return
    cohorts, fits, columns = results.cohorts_in(table), {UNADJUSTED: "Unadjusted"}, []
    if matching(table, analysis=ADJUSTED)["hr"].notna().any():
        fits[ADJUSTED] = "Adjusted for the covariates"
    for cohort, fit in product(cohorts, fits):
        rows = matching(table, cohort=cohort, analysis=fit).drop_duplicates("model").set_index("model").reindex(models)
        columns.append((fits[fit], ratio_marks(rows, (model_ink(results, model, cohort) for model in models))))
    figure, axes = forest([results.label(model) for model in models], columns, ratio_span(table), len(fits))
    for cohort, ax in zip(cohorts, axes[:: len(fits)], strict=True):
        note(ax, fitted(cohort.title, TEXT, NAMES_ROOM - 8), (0, 1), (-NAMES_ROOM, 7), size=TEXT, weight="bold")
    legend = (
        f"The hazard of {results.event} in the patients that each model calls high risk, against those it calls low "
        "risk, with 95% intervals. An adjusted interval clear of 1 in held-out patients says that the call adds to the "
        "covariates. A large ratio does not by itself mean accurate calls for single patients. A dash stands where "
        "there is no estimate, and the table says why."
    )
    legend += " Only the headline has a nested estimate." if NESTED in cohorts and len(models) > 1 else ""
    legend += optimism(cohorts) + ARROWS
    yield Plot("cox_forest", "Hazard ratio of each model's risk groups", legend, figure, folded=True)
