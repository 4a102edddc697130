"""How well the frozen models do: a panel for each cohort, and a colour for each model."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from panelsmith.metrics.evaluation import TREAT_ALL
from panelsmith.report.figures.material import Material, Plate, cohort_title, optimism, plain
from panelsmith.report.figures.panels import Panel, grid, squares
from panelsmith.report.figures.scales import linear, unit
from panelsmith.report.figures.sheet import Sheet
from panelsmith.report.figures.style import BLACK, DOTTED, PALE, REFERENCE, SMALL, Ink
from panelsmith.report.words import estimate, model_label

_TREAT_ALL, _TREAT_NONE = Ink(PALE, 3.0), Ink(BLACK, 1.2, DOTTED)
_NESTED_ROC = " A nested curve joins the few points that small test sets give, so its area is a little below the AUC."


def roc(material: Material) -> Iterator[Plate]:
    table = material.table("roc", "model", "cohort", "fpr", "tpr")
    if not (models := material.models_in(table)):
        return
    sheet, cohorts = Sheet(), material.cohorts_in(table)
    sheet.key([*((model_label(model), plain(material.model_ink(model))) for model in models), ("Chance", REFERENCE)])
    for cohort, box in zip(cohorts, grid(sheet, len(cohorts), columns=2, height=240, notes=len(models)), strict=True):
        panel = Panel(sheet, box, unit("1 − specificity"), unit("Sensitivity")).frame(cohort_title(cohort))
        panel.line([0, 1], [0, 1], REFERENCE)
        for model, curve in _by_model(table, cohort, models):
            ink, y = material.model_ink(model, cohort), panel.footnote(models.index(model))
            panel.line(curve["fpr"], curve["tpr"], plain(ink))
            sheet.draw([box.left, box.left + 14], [y, y], Ink(ink.colour, 4))
            sheet.text(box.left + 19, y, model_label(model), size=SMALL)
            sheet.text(box.right, y, f"AUC {estimate(*material.figure(model, cohort, 'auc'))}", "right", size=SMALL)
    outcome = f"who had the event by {material.horizon_phrase}" if material.horizon else "who are cases"
    legend = (
        f"How well each model picks out the patients {outcome}, at every threshold. A curve nearer the top left is "
        "better, and the diagonal is chance. AUCs have 95% intervals. A threshold chosen from a curve would need "
        "testing on new patients."
    )
    nested = _NESTED_ROC if "nested" in cohorts else ""
    yield Plate("roc", "ROC curves", legend + nested + optimism(cohorts) + material.unshown_models, sheet)


def calibration(material: Material) -> Iterator[Plate]:
    table = material.table("calibration", "model", "cohort", "predicted", "observed")
    if not (models := material.models_in(table)):
        return
    sheet, cohorts = Sheet(), material.cohorts_in(table)
    sheet.key([*((model_label(model), material.model_ink(model)) for model in models), ("Perfect", REFERENCE)])
    predicted, observed = ("risk", "risk") if material.horizon else ("probability of a case", "share of cases")
    for cohort, box in zip(cohorts, squares(sheet, len(cohorts)), strict=True):
        panel = Panel(sheet, box, unit(f"Predicted {predicted}"), unit(f"Observed {observed}"))
        panel.frame(cohort_title(cohort)).line([0, 1], [0, 1], REFERENCE)
        for model, groups in _by_model(table, cohort, models):
            ink, x = material.model_ink(model, cohort), groups["predicted"]
            if model == models[0]:
                panel.segments((x, x), (groups["low"], groups["high"]), Ink(ink.colour, 0.8))
            panel.line(x, groups["observed"], replace(ink, width=ink.width * 0.7))
    risk = f"risk of the event by {material.horizon_phrase}" if material.horizon else "probability of being a case"
    legend = (
        f"Patients are put in groups of about equal size by their predicted {risk}, and each mark sets that against "
        f"what happened. Above the diagonal the model predicts too little, and below it too much. The bars are 95% "
        f"intervals for {model_label(models[0])}; with few patients they are wide, and agreement proves little."
    )
    setting = "" if material.horizon else " Probabilities hold only where cases are as common as in training."
    yield Plate("calibration", "Calibration", legend + setting + optimism(cohorts) + material.unshown_models, sheet)


def decision_curve(material: Material) -> Iterator[Plate]:
    table = material.table("decision_curve", "model", "cohort", "threshold", "net_benefit")
    if not (models := material.models_in(table)):
        return
    sheet, cohorts = Sheet(), material.cohorts_in(table)
    own = [(model_label(model), plain(material.model_ink(model))) for model in models]
    sheet.key([*own, ("Treat all", _TREAT_ALL), ("Treat none", _TREAT_NONE)])
    most = max(table["net_benefit"].max(), 0.01)
    x, y = unit("Threshold probability"), linear(-most / 5, most, "Net benefit per patient")
    for cohort, box in zip(cohorts, squares(sheet, len(cohorts)), strict=True):
        panel = Panel(sheet, box, x, y).frame(cohort_title(cohort))
        panel.level(0, _TREAT_NONE)
        for model, curve in _by_model(table, cohort, [*models, TREAT_ALL]):
            ink = _TREAT_ALL if model == TREAT_ALL else plain(material.model_ink(model, cohort))
            panel.line(curve["threshold"], curve["net_benefit"], ink)
    legend = (
        "The net benefit of acting on every patient whose predicted probability reaches a threshold: true positives "
        "per patient, less false positives weighted by the odds of that threshold. A model helps only where its curve "
        "is above both treating all and treating none, so read it at thresholds that a clinician would use. The curves "
        "have no intervals, and hold only where the outcome is as common as in that cohort."
    )
    yield Plate("decision_curve", "Decision curves", legend + optimism(cohorts) + material.unshown_models, sheet)


def time_auc(material: Material) -> Iterator[Plate]:
    table = material.table("time_auc", "model", "cohort", "time", "auc")
    if not (models := material.models_in(table)) or material.horizon is None:
        return
    sheet, cohorts = Sheet(), material.cohorts_in(table)
    sheet.key([*((model_label(m), material.model_ink(m)) for m in models), ("Chance, and the horizon", REFERENCE)])
    x = linear(0, max(table["time"].max(), material.horizon), material.time_label, steps=5)
    y = linear(min(table["auc"].min(), 0.4), 1, "AUC")
    for cohort, box in zip(cohorts, squares(sheet, len(cohorts)), strict=True):
        panel = Panel(sheet, box, x, y).frame(cohort_title(cohort))
        panel.level(0.5, REFERENCE)
        panel.upright(material.horizon, REFERENCE)
        for model, curve in _by_model(table, cohort, models):
            panel.line(curve["time"], curve["auc"], replace(material.model_ink(model, cohort), size=4.5))
    legend = (
        "How well each model's score tells the patients who have had the event by each time from those who have not, "
        f"allowing for censoring. The horizon, {material.horizon_phrase}, was set beforehand: do not quote the best "
        "time in its place. Early points rest on few events and late ones on few patients, and none has an interval."
    )
    yield Plate("time_auc", "AUC over time", legend + optimism(cohorts), sheet)


def _by_model(table: pd.DataFrame, cohort: str, models: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The headline comes last, to be drawn on top."""
    own = dict(list(table[table["cohort"] == cohort].groupby("model")))
    return ((model, own[model]) for model in reversed(models) if model in own)
