"""The second paper's results: risk groups, Cox models, each feature alone, and the SVM's elimination."""

from collections.abc import Iterator, Mapping

import pandas as pd

from panelsmith.config.study import PrognosisStudy
from panelsmith.names import OPTIMISTIC_COHORTS
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, Table, flag, numeric, section, table, text
from panelsmith.report.figures.drawing import Drawn
from panelsmith.report.lookup import Lookup
from panelsmith.report.sections import columns as shared
from panelsmith.report.sections.columns import COHORT, FEATURE, MODEL, NOTE, PATIENTS, P, Q

_EVENTS = numeric("Events", "events", words.count)
_TERMS = {"high risk": "High risk", "risk score": "Risk score (per SD)", "GLOBAL": "All terms together"}
_TERM = text("Term", "term", lambda term: _TERMS.get(term, term))


def _ratio(hr: float, low: float, high: float) -> str:
    def show(ratio: float) -> str:
        return words.fixed(ratio) if 0.1 <= ratio < 10 else words.number(ratio, 3 if ratio >= 10 else 2)

    return show(hr) if pd.isna(low) or pd.isna(high) else f"{show(hr)} ({show(low)} to {show(high)})"


_HAZARD_RATIO = numeric("Hazard ratio (95% CI)", ("hr", "low", "high"), _ratio)


def prognosis_sections(lookup: Lookup, study: PrognosisStudy, figures: Mapping[str, Drawn]) -> list[Section]:
    curves = [figures.get(f"kaplan_meier_{model}") for model in lookup.results.frozen.models]
    single = [
        figures.get("cutoff_forest"),
        *_cutoffs(lookup, study),
        *map(figures.get, ("marker_roc", "marker_survival")),
    ]
    search = "The lowest leave-one-out loss picks the model. As the best of many, it is no estimate of performance."
    return [
        section("groups", "Survival by risk group", [*curves, _risk_groups(lookup), _group_tests(lookup)]),
        section("cox", "Cox models", [figures.get("cox_forest"), *_cox(lookup)]),
        section("univariate", "Each feature alone", single),
        section("search", "SVM elimination", [figures.get("elimination"), *_elimination(lookup)], search),
    ]


def _risk_groups(lookup: Lookup) -> Table | None:
    columns = [
        shared.MARKED_COHORT,
        MODEL,
        text("Risk group", "group"),
        PATIENTS,
        _EVENTS,
        numeric(f"Survival at {lookup.horizon} (95% CI)", ("survival", "low", "high"), words.estimate),
        numeric("Median survival", "median", words.number),
    ]
    legend = "A dash marks a value that follow-up does not reach. Nested groups only describe, and have no interval."
    if isinstance(lookup.study, PrognosisStudy) and lookup.study.survival.competing:
        legend += " Survival is 1 minus the cumulative incidence: it includes the patients with a competing event."
    rows = shared.honest_first(lookup, lookup.table("risk_groups"))
    return table("risk_groups", "Risk groups", rows, columns, legend=legend)


def _group_tests(lookup: Lookup) -> Table | None:
    metrics = ("logrank_p", "breslow_p")
    rows = [
        {"cohort": cohort, "model": model, **{metric: lookup.figure(cohort, metric, model).value for metric in metrics}}
        for cohort in lookup.cohorts
        for model in lookup.results.frozen.models
        if lookup.figure(cohort, metrics[0], model).exists
    ]
    columns = [shared.MARKED_COHORT, MODEL, *(numeric(words.metric_label(m), m, words.p_value) for m in metrics)]
    frame = shared.honest_first(lookup, pd.DataFrame(rows))
    return table("group-tests", "High against low risk", frame, columns, source="performance", folded=True)


def _cox(lookup: Lookup) -> Iterator[Block | None]:
    fit = text("Fit", "analysis")
    results = [
        _TERM,
        _HAZARD_RATIO,
        P,
        PATIENTS,
        _EVENTS,
        text("Penalty", "method", lambda m: m * (m == "Firth")),
        NOTE,
    ]
    legend = (
        "An adjusted fit holds the risk group with the covariates, whose rows follow it. The risk score has a fit of "
        "its own, and a likelihood-ratio p. Complete cases leave out the patients with an imputed value."
    )
    for cohort in lookup.cohorts:
        if (rows := lookup.table("cox", cohort=cohort).drop(columns="optimistic", errors="ignore")).empty:
            continue
        own, every = rows["model"] == lookup.headline, rows["model"] == "all"
        marked, folded = shared.marked_label(cohort), cohort in OPTIMISTIC_COHORTS
        title = f"{marked}: {words.model_label(lookup.headline)}"
        yield table(f"cox-{cohort}", title, rows[own], [fit, *results], legend=legend, source="cox", folded=folded)
        title, others = f"{marked}: the other models", rows[~own & ~every]
        yield table(f"others-{cohort}", title, others, [MODEL, fit, *results], source="cox", folded=True)
        title = f"{words.cohort_label(cohort)}: all features in one model"
        yield table(f"all-{cohort}", title, rows[every], [fit, *results], source="cox", folded=True)
    checks = [COHORT, MODEL, _TERM, numeric("Chi-square", "chi2"), numeric("df", "df", words.count), P]
    rows = lookup.table("proportional_hazards")
    rows = rows[rows["term"].isin(_TERMS)] if len(rows) else rows
    legend = "A small p means that the hazard ratio changes over follow-up. The full table has every term."
    yield table("proportional_hazards", "Tests of proportional hazards", rows, checks, legend=legend, folded=True)


def _cutoffs(lookup: Lookup, study: PrognosisStudy) -> Iterator[Block | None]:
    columns = [
        FEATURE,
        numeric("High from", "cutoff", words.number),
        text("High is", "level"),
        numeric("High / low", ("n_high", "n_low"), lambda high, low: f"{words.count(high)} / {words.count(low)}"),
        numeric("AUC", "auc"),
        _HAZARD_RATIO,
        P,
        numeric("Corrected p", "p_corrected", words.p_value),
        Q,
        flag(f"q ≤ {study.cutoffs.alpha:g}", "significant"),
        NOTE,
    ]
    for cohort in lookup.cohorts:
        if len(rows := lookup.table("cutoffs", cohort=cohort)):
            legend = "Hazard ratios are for high against low values, and p is the log-rank test. " + (
                "The cutoffs were chosen on the training outcomes, which inflates both. Only a corrected p allows "
                "for that."
                if cohort in OPTIMISTIC_COHORTS
                else "The cutoffs were fixed before these patients were seen."
            )
            rows = rows.drop(columns="optimistic").sort_values("p", kind="stable")
            title = f"{shared.marked_label(cohort)}: cutoffs, by rising p"
            yield table(f"cutoffs-{cohort}", title, rows, columns, legend=legend, source="cutoffs", folded=True)


def _elimination(lookup: Lookup) -> Iterator[Block | None]:
    columns = [
        numeric("Features left", "size", words.count),
        text("Dropped", "dropped"),
        numeric("log₂ σ", "log2_sigma", lambda value: words.fixed(value, 1)),
        numeric("log₂ C", "log2_c", lambda value: words.fixed(value, 1)),
        numeric("Leave-one-out loss", "loo_loss", words.count),
        flag("Chosen", "chosen"),
    ]
    for model in "svm1", "svm2":
        title, rows = f"Elimination path of {words.model_label(model)}", lookup.table("elimination", model=model)
        yield table(f"elimination-{model}", title, rows, columns, source="elimination", folded=True)
