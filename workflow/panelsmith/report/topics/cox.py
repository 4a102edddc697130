"""Cox models of each model's risk groups and score, alone and beside the covariates."""

from collections.abc import Iterator
from itertools import product

from panelsmith.config.study import PrognosisStudy
from panelsmith.names import ALL_FEATURES, GROUP, SCORE
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, section, table
from panelsmith.report.columns import COHORT, EVENTS, HAZARD_RATIO, NOTE, PATIENTS, P, model_column, numeric, text
from panelsmith.report.forest import ARROWS, NAMES_ROOM, forest, ratio_marks, ratio_span
from panelsmith.report.inks import drawn_models, model_ink, optimism
from panelsmith.report.lettering import fitted
from panelsmith.report.plots import TEXT, Plot, note
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic

_TERMS = {GROUP: "High risk", SCORE: "Risk score (per SD)", "GLOBAL": "All terms together"}
_TERM = text("Term", "term", lambda term: _TERMS.get(term, term))


def sections(results: Results) -> Iterator[Section]:
    yield section("cox", "Cox models", [cox_forest, *_cox(results)])


def sentences(results: Results) -> Sentences:
    if isinstance(study := results.study, PrognosisStudy) and len(cox := results.table("cox")):
        adjusted = ", adjusted for the covariates" if study.covariates else ""
        curves = "cumulative incidence" if study.survival.competing else "Kaplan-Meier"
        text = (
            f"Risk groups were compared by {curves} curves, log-rank and Breslow tests, and Cox regression "
            f"({study.cox.ties.capitalize()}'s rule for ties{adjusted}), with score tests of proportional hazards."
        )
        yield Paragraph.STATISTICS, text
        if cox["strata"].max() > 1:
            yield Paragraph.STATISTICS, "Tests and regressions were stratified by batch."


TOPIC = Topic(sections, sentences, shared=("cox", "proportional_hazards"))


def _cox(results: Results) -> Iterator[Block | None]:
    penalty = text("Penalty", "method", lambda method: method if method == "Firth" else "")
    columns = [text("Fit", "analysis"), _TERM, HAZARD_RATIO, P, PATIENTS, EVENTS, penalty, NOTE]
    legend = (
        "An adjusted fit holds the risk group with the covariates, whose rows follow it. The risk score has a fit of "
        "its own, and a likelihood-ratio p. Complete cases leave out the patients with an imputed value."
    )
    for cohort in results.cohorts_in(results.table("cox")):
        rows, name = results.table("cox", cohort=cohort).drop(columns="optimistic"), cohort.name
        own, every = rows["model"] == results.headline, rows["model"] == ALL_FEATURES
        title = f"{cohort.title}: {results.label(results.headline)}"
        yield table(f"cox-{name}", title, rows[own], columns, legend=legend, source="cox", folded=cohort.optimistic)
        title, others = f"{cohort.title}: the other models", rows[~own & ~every]
        yield table(f"others-{name}", title, others, [model_column(results), *columns], source="cox", folded=True)
        title = f"{cohort.label}: all features in one model"
        yield table(f"all-{name}", title, rows[every], columns, source="cox", folded=True)
    model = text("Model", "model", lambda name: "All features" if name == ALL_FEATURES else results.label(name))
    checks = [COHORT, model, _TERM, numeric("Chi-square", "chi2"), numeric("df", "df", words.count), P]
    rows = results.table("proportional_hazards", "term")
    legend = "A small p means that the hazard ratio changes over follow-up. The full table has every term."
    title, rows = "Tests of proportional hazards", rows[rows["term"].isin(_TERMS)]
    yield table("proportional_hazards", title, rows, checks, legend=legend, folded=True)


def cox_forest(results: Results) -> Iterator[Plot]:
    table = results.table("cox", "model", "cohort", term=GROUP)
    if not (models := drawn_models(results, table)) or table["hr"].isna().all():
        return
    cohorts, fits, columns = results.cohorts_in(table), {"unadjusted": "Unadjusted"}, []
    if matching(table, analysis="adjusted")["hr"].notna().any():
        fits["adjusted"] = "Adjusted for the covariates"
    for cohort, fit in product(cohorts, fits):
        rows = matching(table, cohort=cohort, analysis=fit).drop_duplicates("model").set_index("model").reindex(models)
        columns.append((fits[fit], ratio_marks(rows, (model_ink(results, model, cohort) for model in models))))
    figure, axes = forest([results.label(model) for model in models], columns, ratio_span(table), len(fits))
    for cohort, ax in zip(cohorts, axes[:: len(fits)], strict=True):
        note(ax, fitted(cohort.title, TEXT, NAMES_ROOM - 8), (0, 1), (-NAMES_ROOM, 7), size=TEXT, weight="bold")
    legend = (
        "The hazard of the event in the patients that each model calls high risk, against those it calls low risk, "
        "with 95% intervals. An adjusted interval clear of 1 in held-out patients says that the call adds to the "
        "covariates. A large ratio does not by itself mean accurate calls for single patients. A dash stands where "
        "there is no estimate, and the table says why."
    )
    yield Plot("cox_forest", "Hazard ratio of each model's risk groups", legend + optimism(cohorts) + ARROWS, figure)
