"""Whether the probabilities can be taken at their word, and whether acting on them would help."""

from collections.abc import Iterator

from panelsmith.evaluation_sets import EvaluationSet
from panelsmith.metrics.intervals import Interval
from panelsmith.names import TREAT_ALL
from panelsmith.report import inks, words
from panelsmith.report.blocks import Section, section
from panelsmith.report.inks import Ink
from panelsmith.report.plots import Plot, Span, frame, squares
from panelsmith.report.results import Results, matching
from panelsmith.report.topic import Paragraph, Sentences, Topic
from panelsmith.report.verdict import Grounds

# Calibration is poor when it is outside this range and its interval excludes the ideal.
FAIR_SLOPE, FAIR_INTERCEPT = (2 / 3, 1.5), 0.5
_TREAT_ALL, _TREAT_NONE = Ink(color=inks.PALE, lw=3), Ink(color=inks.BLACK, lw=1.2, ls=":")


def sections(results: Results) -> Iterator[Section]:
    yield section("usefulness", "Calibration and net benefit", [calibration, decision_curve], finding=_finding(results))


def _finding(results: Results) -> Iterator[str]:
    for cohort in results.cohorts:
        slope, intercept = _line(results, cohort)
        if not cohort.optimistic and slope.exists and intercept.exists:
            brier = words.estimate(*results.estimate(cohort, "brier"), digits=3)
            yield (
                f"In {cohort.phrase}, the calibration slope was {words.estimate(*slope)}, the intercept "
                f"{words.estimate(*intercept)}, and the Brier score {brier}."
            )


def sentences(results: Results) -> Sentences:
    if len(results.table("calibration")):
        text = "Probabilities were judged by the Brier score, the calibration slope and intercept, and decision curves."
        yield Paragraph.STATISTICS, text


def _line(results: Results, cohort: EvaluationSet) -> tuple[Interval, Interval]:
    return results.estimate(cohort, "calibration_slope"), results.estimate(cohort, "calibration_intercept")


def faults(results: Results, cohort: EvaluationSet) -> str:
    """What is wrong with the headline model's probabilities, if anything."""
    slope, intercept = _line(results, cohort)
    found = {
        "too extreme": slope.value < FAIR_SLOPE[0] and slope.high < 1,
        "too moderate": slope.value > FAIR_SLOPE[1] and slope.low > 1,
        "too low on the whole": intercept.value > FAIR_INTERCEPT and intercept.low > 0,
        "too high on the whole": intercept.value < -FAIR_INTERCEPT and intercept.high < 0,
    }
    return " and ".join(fault for fault, present in found.items() if present)


def cautions(results: Results, grounds: Grounds) -> Iterator[str]:
    for cohort in grounds.working:
        if found := faults(results, cohort):
            slope, intercept = _line(results, cohort)
            yield (
                f"In {cohort.phrase} the probabilities are {found} (calibration slope {words.fixed(slope.value)}, "
                f"intercept {words.fixed(intercept.value)}). Recalibrate them before quoting a patient's risk."
            )


TOPIC = Topic(sections, sentences, cautions, shared=("calibration", "decision_curve"))


def calibration(results: Results) -> Iterator[Plot]:
    table = results.table("calibration", "model", "cohort", "predicted", "observed")
    if not (models := inks.drawn_models(results, table)):
        return
    cohorts = results.cohorts_in(table)
    figure, axes = squares(len(cohorts), inks.model_key(results, models) | {"Perfect": inks.REFERENCE})
    predicted, observed = ("probability of a case", "share of cases") if results.diagnosis else ("risk", "risk")
    for cohort, ax in zip(cohorts, axes, strict=True):
        frame(ax, Span(f"Predicted {predicted}"), Span(f"Observed {observed}"), cohort.title)
        ax.plot([0, 1], [0, 1], **inks.REFERENCE)
        for model, groups, ink in inks.model_curves(results, table, cohort):
            if model == models[0]:
                ax.vlines(groups["predicted"], groups["low"], groups["high"], ink["color"], lw=0.8, zorder=1)
            ax.plot(groups["predicted"], groups["observed"], **ink | {"lw": 0.7 * ink["lw"]})
    risk = "probability of being a case" if results.diagnosis else f"risk of {results.event} by {results.horizon}"
    legend = (
        f"Patients are put in groups of about equal size by their predicted {risk}, and each mark sets that against "
        f"what happened. Above the diagonal the model predicts too little, and below it too much. The bars are 95% "
        f"intervals for {results.label(models[0])}; with few patients they are wide, and agreement proves little."
    )
    if results.diagnosis:
        legend += " Probabilities hold only where cases are as common as in training."
    yield Plot("calibration", "Calibration", legend + inks.optimism(cohorts) + inks.unshown_models(results), figure)


def decision_curve(results: Results) -> Iterator[Plot]:
    table = results.table("decision_curve", "model", "cohort", "threshold", "net_benefit")
    if not (models := inks.drawn_models(results, table)):
        return
    cohorts, most = results.cohorts_in(table), max(table["net_benefit"].max(), 0.01)
    key = inks.model_key(results, models, marker="") | {"Treat all": _TREAT_ALL, "Treat none": _TREAT_NONE}
    figure, axes = squares(len(cohorts), key)
    for cohort, ax in zip(cohorts, axes, strict=True):
        frame(ax, Span("Threshold probability"), Span("Net benefit per patient", -most / 5, most, 6), cohort.title)
        ax.axhline(0, **_TREAT_NONE)
        everyone = matching(table, cohort=cohort, model=TREAT_ALL)
        ax.plot(everyone["threshold"], everyone["net_benefit"], **_TREAT_ALL)
        for _, curve, ink in inks.model_curves(results, table, cohort):
            ax.plot(curve["threshold"], curve["net_benefit"], **ink | inks.UNMARKED)
    legend = (
        "The net benefit of acting on every patient whose predicted probability reaches a threshold: true positives "
        "per patient, less false positives weighted by the odds of that threshold. A model helps only where its curve "
        "is above both treating all and treating none, so read it at thresholds that a clinician would use. The curves "
        "have no intervals, and hold only where the outcome is as common as in that cohort."
    )
    yield Plot(
        "decision_curve", "Decision curves", legend + inks.optimism(cohorts) + inks.unshown_models(results), figure
    )
