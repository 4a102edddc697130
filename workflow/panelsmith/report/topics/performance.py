"""How well the saved models do in each cohort."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from panelsmith.evaluation_sets import NESTED
from panelsmith.messages import counted
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.blocks import Block, Section, Table, section, table
from panelsmith.report.columns import MARKED_COHORT, P, model_column, numeric, parts_of, text
from panelsmith.report.inks import REFERENCE, UNMARKED, drawn_models, model_curves, model_key, optimism, unshown_models
from panelsmith.report.lettering import fitted
from panelsmith.report.plots import SMALL, Margins, Plot, Span, frame, grid, squares
from panelsmith.report.results import Results
from panelsmith.report.steps import follow_up
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds

FEW_PATIENTS, WIDE_INTERVAL, USEFUL = 30, 0.2, 0.7
_CALLS = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
_SHOWN_ELSEWHERE = (*_CALLS, "logrank_p", "breslow_p")


def sections(results: Results) -> Iterator[Section]:
    intro = (
        f"{results.label(results.headline)} is the headline model because the settings list it first, not because "
        "it did best."
    )
    if NESTED in results.cohorts:
        intro += (
            " Nested validation repeats every fitted step without the patients who are tested. Its estimate is the "
            "mean over the splits, and its interval is for the saved model in new patients from the same source. Only "
            "other patients can test that model directly."
        )
    if not results.diagnosis:
        intro += f" The C-index covers all follow-up. The other measures are for {results.event} by {results.horizon}."
    blocks = [_overview(results), roc, time_auc, _differences(results), _calls(results), *_details(results)]
    yield section("performance", "Performance", blocks, intro, finding=_finding(results))


def _finding(results: Results) -> Iterator[str]:
    model, metric = results.label(results.headline), words.metric_label(results.metric)
    for cohort in results.cohorts:
        if cohort.optimistic or not (estimate := results.estimate(cohort)).exists:
            continue
        yield f"In {cohort.phrase}, the {metric} of {model} was {words.phrase(estimate)}."
        if (sensitivity := results.estimate(cohort, "sensitivity")).exists:
            yield (
                f"{'At its threshold' if results.diagnosis else f'By {results.horizon}'}, its sensitivity was "
                f"{words.estimate(*sensitivity)} and its specificity "
                f"{words.estimate(*results.estimate(cohort, 'specificity'))}."
            )


def sentences(results: Results) -> Sentences:
    if not results.cohorts:
        return
    if results.diagnosis:
        text = (
            "Discrimination was measured by the area under the ROC curve (AUC). On a single cohort, 95% intervals "
            "are DeLong's for the AUC and Wilson's for proportions."
        )
    else:
        text = (
            "Discrimination was measured by Harrell's C-index, with a jackknife 95% interval. Estimates at the horizon "
            "used inverse-probability-of-censoring weights and, under censoring, variances from "
            f"{results.study.evidence.bootstrap:,} bootstrap resamples."
        )
    if NESTED in results.cohorts:
        text += (
            " Nested estimates are means over the splits. Their intervals are score intervals for the model fitted to "
            "all training patients, from the variance within splits, widened for the reuse of patients by factors that "
            "were checked in simulation. They do not allow for differences between sites."
        )
    yield Paragraph.STATISTICS, text


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    n, positives = (results.estimate(grounds.basis, metric).value for metric in ("n", "n_positive"))
    sizes = {f"{counted(positives, 'event')} by {results.horizon}": positives}
    if results.diagnosis:
        sizes = {counted(positives, "case"): positives, counted(n - positives, "control"): n - positives}
    _, low, high = grounds.fair(grounds.basis)
    # Without a finding, the width matters where it leaves room for a useful panel. A confounded interval cannot say.
    matters = grounds.credible or (high >= USEFUL and not grounds.confounded and not grounds.empty)
    wide = matters and high - low > WIDE_INTERVAL
    span = f"the true {words.metric_label(results.metric)} could be anywhere from {words.interval(low, high)}"
    if few := [group for group, size in sizes.items() if size < FEW_PATIENTS]:
        yield f"The result rests on only {' and '.join(few)}{f', and {span}' if wide else ''}."
    elif wide:
        yield f"The interval is wide: {span}."


TOPIC = Topic(sections, sentences, cautions, shared=("performance", "differences", "roc", "time_auc"))


def by_model(results: Results, metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each cohort and model that has the first metric, with three columns for each metric."""
    rows = [
        {"cohort": cohort.name, "optimistic": cohort.optimistic, "model": model}
        | {k: v for m in metrics for k, v in zip(parts_of(m), results.estimate(cohort, m, model), strict=True)}
        for cohort in results.cohorts
        for model in results.models
        if results.estimate(cohort, metrics[0], model).exists
    ]
    return pd.DataFrame(rows)


def _overview(results: Results) -> Table | None:
    metrics = tuple(dict.fromkeys((results.metric, "auc", "sensitivity", "specificity")))
    columns = [
        MARKED_COHORT,
        model_column(results),
        *(numeric(words.metric_label(metric), parts_of(metric), partial(_shown, metric)) for metric in metrics),
        numeric("Permutation p", "permutation_p value", words.p_value),
    ]
    rows = by_model(results, ("n", *metrics, "permutation_p"))
    if len(rows):
        rows = rows[~rows["optimistic"] | (rows["model"] == results.headline)]
    return table("overview", "The saved models", rows, columns, legend="With 95% intervals.", source="performance")


def _calls(results: Results) -> Table | None:
    counts = [numeric(label, f"{key} value", words.count) for key, label in _CALLS.items()]
    columns, rows = [MARKED_COHORT, model_column(results), *counts], by_model(results, tuple(_CALLS))
    censored = f"Plain counts, without the patients who were censored before {results.horizon}."
    title, legend = "Calls against the true outcome", "" if results.diagnosis else censored
    return table("calls", title, rows, columns, legend=legend, source="performance", folded=True)


def _differences(results: Results) -> Table | None:
    columns = [
        MARKED_COHORT,
        model_column(results),
        model_column(results, "Against", "reference"),
        numeric("Difference (95% CI)", Interval._fields, partial(words.estimate, digits=3)),
        P,
    ]
    rows = results.honest_first(results.table("differences", metric=results.metric))
    title = f"Differences in {words.metric_label(results.metric)} between models"
    legend = "Paired, on the same patients, and not corrected for the number of pairs."
    return table("differences", title, rows, columns, legend=legend, folded=True)


def _details(results: Results) -> Iterator[Block | None]:
    models = results.frozen.models
    columns = [text("Measure", "metric"), *(numeric(results.label(model), model, str) for model in models)]
    for cohort in results.cohorts:
        source = results.table("performance", cohort=cohort)
        rows = [
            {"metric": _label(results, metric)}
            | {model: _shown(metric, *results.estimate(cohort, metric, model)) for model in models}
            for metric in dict.fromkeys(source["metric"])
            if metric not in _SHOWN_ELSEWHERE
        ]
        reasons = sorted(set(source["note"].dropna()) - {""}) if "note" in source else []
        legend = "With 95% intervals." + (f" Some are absent because {'; '.join(reasons)}." if reasons else "")
        name, title = f"measures-{cohort.name}", f"{cohort.title}: every measure"
        yield table(name, title, pd.DataFrame(rows), columns, legend=legend, source="performance", folded=True)


def _label(results: Results, metric: str) -> str:
    settings = results.study.evidence
    if metric == "n_positive":
        return "Cases" if results.diagnosis else f"Events by {results.horizon}"
    if metric == "sensitivity_at_specificity":
        return f"Sensitivity at specificity {settings.specificity:g}"
    if metric.endswith("_at_prevalence"):
        return f"{words.metric_label(metric.removesuffix('_at_prevalence'))} at prevalence {settings.prevalence:g}"
    return words.metric_label(metric)


def _shown(metric: str, *values: float) -> str:
    estimate = Interval(*values)
    if metric in ("n", "n_positive", "n_effective"):
        return words.count(estimate.value)
    if metric.endswith("_fraction"):
        return words.percent(estimate.value)
    if metric.endswith("_p"):
        return words.p_value(estimate.value)
    if metric in ("auc", "c_index"):
        return words.concordance(*estimate)
    return words.estimate(*estimate, digits={"panel_size": 1, "brier": 3}.get(metric, 2))


def roc(results: Results) -> Iterator[Plot]:
    table = results.table("roc", "model", "cohort", "fpr", "tpr")
    if not (models := drawn_models(results, table)):
        return
    cohorts, key = results.cohorts_in(table), model_key(results, models, marker="") | {"Chance": REFERENCE}
    figure, axes = grid(len(cohorts), 2, 240, key, Margins(below=44 + 13.5 * len(models)))
    for cohort, ax in zip(cohorts, axes, strict=True):
        frame(ax, Span("1 − specificity"), Span("Sensitivity"), cohort.title)
        ax.plot([0, 1], [0, 1], **REFERENCE)
        for model, curve, ink in model_curves(results, table, cohort):
            label = f"{results.label(model)}: AUC {words.estimate(*results.estimate(cohort, 'auc', model))}"
            ax.plot(curve["fpr"], curve["tpr"], label=fitted(label, SMALL, 280), **ink | UNMARKED)
        ax.legend(loc="upper left", bbox_to_anchor=(0, -0.15), fontsize=SMALL, reverse=True)
    outcome = "who are cases" if results.diagnosis else f"who had {results.event} by {results.horizon}"
    legend = (
        f"How well each model picks out the patients {outcome}, at every threshold. A curve nearer the top left is "
        "better, and the diagonal is chance. AUCs have 95% intervals. A threshold chosen from a curve would need "
        "testing on new patients."
    )
    if NESTED in cohorts:
        legend += (
            " A nested curve has the shape of all held-out scores together, and is shifted so that its area is the "
            "mean AUC of the splits."
        )
    yield Plot("roc", "ROC curves", legend + optimism(cohorts) + unshown_models(results), figure)


def time_auc(results: Results) -> Iterator[Plot]:
    table, horizon = results.table("time_auc", "model", "cohort", "time", "auc"), results.study.horizon
    if not (models := drawn_models(results, table)) or horizon is None:
        return
    cohorts = results.cohorts_in(table)
    figure, axes = squares(len(cohorts), model_key(results, models) | {"Chance, and the horizon": REFERENCE})
    x, y = follow_up(results, max(table["time"].max(), horizon), 5), Span("AUC", min(table["auc"].min(), 0.4), steps=6)
    for cohort, ax in zip(cohorts, axes, strict=True):
        frame(ax, x, y, cohort.title)
        ax.axhline(0.5, **REFERENCE)
        ax.axvline(horizon, **REFERENCE)
        for _, curve, ink in model_curves(results, table, cohort):
            ax.plot(curve["time"], curve["auc"], **ink, ms=4.5)
    legend = (
        f"How well each model's score tells the patients who have had {results.event} by each time from those who "
        f"have not, allowing for censoring. The horizon, {results.horizon}, was set beforehand: do not quote the best "
        "time in its place. Early points rest on few events and late ones on few patients, and none has an interval."
    )
    yield Plot("time_auc", "AUC over time", legend + optimism(cohorts), figure, folded=True)
