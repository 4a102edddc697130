"""The frozen models' performance, and the evidence beyond the two papers."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from panelsmith.report import words
from panelsmith.report.blocks import Block, Bullets, Section, Table, flag, numeric, section, table, text
from panelsmith.report.figures.drawing import Drawn
from panelsmith.report.lookup import Estimate, Lookup
from panelsmith.report.sections.columns import FEATURE, MARKED_COHORT, MODEL, P, honest_first, marked_label

_CALLS = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
_SHOWN_ELSEWHERE = (*_CALLS, "logrank_p", "breslow_p")


def performance_section(lookup: Lookup, figures: Mapping[str, Drawn]) -> Section:
    intro = (
        f"{words.model_label(lookup.headline)} is the headline model because the settings list it first, not because "
        "it did best."
    )
    if "nested" in lookup.cohorts:
        intro += (
            " Nested validation repeats every fitted step without the patients who are tested, so it describes the "
            "method. Only other patients can test the saved model itself."
        )
    if not lookup.diagnosis:
        intro += f" The C-index covers all follow-up. The other measures are for the event by {lookup.horizon}."
    blocks = [_overview(lookup), figures.get("roc"), figures.get("time_auc"), _differences(lookup), _calls(lookup)]
    return section("performance", "Performance", [*blocks, *_details(lookup)], intro)


def evidence_sections(lookup: Lookup, figures: Mapping[str, Drawn]) -> list[Section]:
    notes = tuple(note.text for note in lookup.results.findings.notes if note.level == "info")
    return [
        section("chance", "Against chance", [figures.get("permutation")]),
        section(
            "steadiness",
            "Panel size and stability",
            [*map(figures.get, ("panel_size", "stability")), _stability(lookup)],
        ),
        section("usefulness", "Calibration and net benefit", map(figures.get, ("calibration", "decision_curve"))),
        section("notes", "Notes from the run", [Bullets(notes)] if notes else []),
    ]


def _by_model(lookup: Lookup, metrics: tuple[str, ...]) -> pd.DataFrame:
    """A row for each cohort and model that has the first metric, with three columns for each metric."""
    rows = [
        {"cohort": cohort, "model": model}
        | {
            f"{metric} {part}": value
            for metric in metrics
            for part, value in lookup.figure(cohort, metric, model)._asdict().items()
        }
        for cohort in lookup.cohorts
        for model in lookup.results.frozen.models
        if lookup.figure(cohort, metrics[0], model).exists
    ]
    return honest_first(lookup, pd.DataFrame(rows))


def _overview(lookup: Lookup) -> Table | None:
    metrics = tuple(dict.fromkeys((lookup.metric, "auc", "sensitivity", "specificity")))
    columns = [
        MARKED_COHORT,
        MODEL,
        *(
            numeric(words.metric_label(m), tuple(f"{m} {part}" for part in Estimate._fields), partial(_shown, m))
            for m in metrics
        ),
        numeric("Permutation p", "permutation_p value", words.p_value),
    ]
    rows = _by_model(lookup, ("n", *metrics, "permutation_p"))
    return table("overview", "The saved models", rows, columns, legend="With 95% intervals.", source="performance")


def _calls(lookup: Lookup) -> Table | None:
    columns = [MARKED_COHORT, MODEL, *(numeric(label, f"{key} value", words.count) for key, label in _CALLS.items())]
    legend = (
        "" if lookup.diagnosis else f"Plain counts, without the patients who were censored before {lookup.horizon}."
    )
    rows = _by_model(lookup, tuple(_CALLS))
    return table(
        "calls", "Calls against the true outcome", rows, columns, legend=legend, source="performance", folded=True
    )


def _differences(lookup: Lookup) -> Table | None:
    columns = [
        MARKED_COHORT,
        MODEL,
        text("Against", "reference", words.model_label),
        numeric("Difference (95% CI)", Estimate._fields, partial(words.estimate, digits=3)),
        P,
    ]
    rows = honest_first(lookup, lookup.table("differences", metric=lookup.metric))
    title = f"Differences in {words.metric_label(lookup.metric)} between models"
    legend = "Paired, on the same patients, and not corrected for the number of pairs."
    return table("differences", title, rows, columns, legend=legend, folded=True)


def _details(lookup: Lookup) -> Iterator[Block | None]:
    models = lookup.results.frozen.models
    columns = [text("Measure", "metric"), *(numeric(words.model_label(model), model, str) for model in models)]
    for cohort in lookup.cohorts:
        source = lookup.table("performance", cohort=cohort)
        rows = [
            {"metric": _label(lookup, metric)}
            | {model: _shown(metric, *lookup.figure(cohort, metric, model)) for model in models}
            for metric in dict.fromkeys(source["metric"])
            if metric not in _SHOWN_ELSEWHERE
        ]
        reasons = sorted(set(source["note"].dropna()) - {""}) if "note" in source else []
        legend = "With 95% intervals." + (f" Some are absent because {'; '.join(reasons)}." if reasons else "")
        title = f"{marked_label(cohort)}: every measure"
        yield table(
            f"figures-{cohort}", title, pd.DataFrame(rows), columns, legend=legend, source="performance", folded=True
        )


def _label(lookup: Lookup, metric: str) -> str:
    settings = lookup.study.evidence
    if metric == "n_positive":
        return "Cases" if lookup.diagnosis else f"Events by {lookup.horizon}"
    if metric == "sensitivity_at_specificity":
        return f"Sensitivity at specificity {settings.specificity:g}"
    if metric.endswith("_at_prevalence"):
        return f"{words.metric_label(metric.removesuffix('_at_prevalence'))} at prevalence {settings.prevalence:g}"
    return words.metric_label(metric)


def _shown(metric: str, *values: float) -> str:
    figure = Estimate(*values)
    if metric in ("n", "n_positive"):
        return words.count(figure.value)
    if metric.endswith("_fraction"):
        return words.percent(figure.value)
    if metric == "permutation_p":
        return words.p_value(figure.value)
    digits = {"auc": figure.digits, "c_index": figure.digits, "panel_size": 1, "brier": 3}
    return words.estimate(*figure, digits=digits.get(metric, 2))


def _stability(lookup: Lookup) -> Table | None:
    if (rows := lookup.table("stability", cohort="nested", model=lookup.headline)).empty:
        return None
    columns = [FEATURE, numeric("Share of splits", "frequency", words.percent), flag("In the saved panel", "saved")]
    title = f"How often {words.model_label(lookup.headline)} chose each feature"
    return table("stability", title, rows.assign(saved=rows["marker"].isin(lookup.panel)), columns, folded=True)
