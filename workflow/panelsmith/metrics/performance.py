"""One model's measures, each with its interval or with the reason why it does not exist."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelsmith.cohort import NEGATIVE, POSITIVE
from panelsmith.config.methods import Evidence
from panelsmith.metrics.calibration import calibration_intercept, calibration_slope
from panelsmith.metrics.estimates import Outcomes, Share, SplitScores
from panelsmith.metrics.intervals import Interval, first_share, logit_wald
from panelsmith.metrics.roc import Concordance, JoinedRoc, harrell
from panelsmith.metrics.variables import batch_codes
from panelsmith.predictions import NO_CALL

NESTED_METHOD = "nested"
NO_MODEL = "the saved panel is empty, so there is no model for an interval to describe"
FEWEST_PAIRS = 3


class Measure(NamedTuple):
    """`method` names the interval. `note` says why the value or the interval is missing."""

    metric: str
    value: float
    low: float = math.nan
    high: float = math.nan
    method: str = ""
    note: str = ""


def as_nested(measure: Measure, *, empty: bool) -> Measure:
    """A nested interval is for the frozen model, so there is none where that model is `empty`."""
    if not measure.method:
        return measure
    return Measure(measure.metric, measure.value, note=NO_MODEL) if empty else measure._replace(method=NESTED_METHOD)


def has_probabilities(scored: SplitScores) -> bool:
    return not np.isnan(scored.probability).any()


def class_shortfall(scored: SplitScores) -> str:
    """Why the cohort cannot give the measures that need both classes; empty if it can."""
    outcomes, followed = scored.outcomes, scored.outcomes.cohort.time is not None
    if not outcomes.weight.any():
        return "nobody was followed to the horizon"
    if not outcomes.cases:
        return "nobody had the event by the horizon" if followed else "there are no cases"
    if not outcomes.controls:
        return "everyone had the event by the horizon" if followed else "there are no controls"
    return ""


def measures(
    scored: SplitScores, concordances: Mapping[str, Concordance], roc: JoinedRoc | None, evidence: Evidence
) -> Iterator[Measure]:
    yield Measure("n", len(scored.outcomes.cohort))
    yield Measure("n_positive", int(scored.outcomes.case.sum()))
    yield Measure("n_effective", _scarcer_side(scored.outcomes))
    yield from _ranking_measures(scored, concordances, roc, evidence.specificity)
    yield from _call_measures(scored, evidence.prevalence)
    if has_probabilities(scored):
        yield from _probability_measures(scored)
    yield Measure("no_call_fraction", float(np.mean(scored.call == NO_CALL)))
    if not scored.reuse:
        for metric, call, label in (("tp", 1, POSITIVE), ("tn", 0, NEGATIVE), ("fp", 1, NEGATIVE), ("fn", 0, POSITIVE)):
            yield Measure(metric, int(np.sum((scored.call == call) & (scored.outcomes.labels == label))))


def within(scored: SplitScores, *, batches: bool) -> Iterator[Measure]:
    """The concordance within `batches`, and within pairs where enough groups hold rows whose outcomes differ.

    The second is a share of sets, and has the interval of one.
    """
    cohort = scored.outcomes.cohort
    if batches:
        interval, why = harrell(scored, batch_codes(cohort)).interval, "no batch holds patients who can be compared"
        yield _measure(f"{cohort.metric}_within_batch", interval, "jackknife", why)
    if cohort.groups is not None:
        paired = harrell(scored, scored.outcomes.unit)
        if (sets := min(paired.cases, paired.controls)) > FEWEST_PAIRS - 0.5:
            # Both rows of every comparison are in one group, whose error would count it twice.
            estimate = replace(paired.estimate, sampling=paired.estimate.sampling / 2)
            yield _measure(f"{cohort.metric}_within_pair", Share(estimate, sets).interval, "Wilson", "")


def _scarcer_side(outcomes: Outcomes) -> int:
    """What the AUC or C-index rests on: the cases or the controls, whichever are fewer, or the events."""
    cohort = outcomes.cohort
    return min(outcomes.cases, outcomes.controls) if cohort.time is None else outcomes.count(cohort.case)


def _measure(metric: str, interval: Interval, method: str, if_no_value: str, if_no_interval: str = "") -> Measure:
    if math.isnan(interval.value):
        return Measure(metric, math.nan, note=if_no_value)
    if math.isnan(interval.low):
        return Measure(metric, interval.value, note=if_no_interval or "there are too few patients for an interval")
    return Measure(metric, *interval, method)


def _method(scored: SplitScores, uncensored: str) -> str:
    return uncensored if scored.outcomes.resampled is None else "bootstrap"


def _ranking_measures(
    scored: SplitScores, concordances: Mapping[str, Concordance], roc: JoinedRoc | None, specificity: float
) -> Iterator[Measure]:
    constant = "every patient has the same score" if len(scored.score) > 1 and np.ptp(scored.score) == 0 else ""
    why = class_shortfall(scored) or "no split tests both classes"
    auc = concordances["auc"]
    yield _measure("auc", auc.interval, _method(scored, "DeLong"), why, constant)
    if "c_index" in concordances:
        interval = concordances["c_index"].interval
        yield _measure("c_index", interval, "jackknife", "no event comes before another patient's exit", constant)
    if not math.isnan(auc.estimate.value):
        few = round(scored.outcomes.controls * (1 - specificity), 9) < 1
        why = constant or (f"too few patients are negative to fix a specificity of {specificity:g}" if few else "")
    interval = Interval() if why or roc is None else roc.sensitivity_at_specificity()
    yield _measure("sensitivity_at_specificity", interval, _method(scored, "Wilson"), why)


def _call_measures(scored: SplitScores, prevalence: float | None) -> Iterator[Measure]:
    called, right = scored.call != NO_CALL, scored.call == scored.case
    shortfall, method = class_shortfall(scored), _method(scored, "Wilson")
    no_calls = "" if called.any() else "the model made no call"

    def measure(metric: str, interval: Interval, why: str) -> Measure:
        return _measure(metric, interval, method, no_calls or shortfall or why)

    sensitivity, specificity = scored.share(right, called & scored.case), scored.share(right, called & ~scored.case)
    one_class = "the patients with a call lack one of the outcomes"
    yield measure("sensitivity", sensitivity.interval, one_class)
    yield measure("specificity", specificity.interval, one_class)
    yield measure("accuracy", scored.share(right, called).interval, one_class)
    balanced = sensitivity.averaged_with(specificity).interval
    yield measure("balanced_accuracy", balanced, one_class)
    for metric, call, side, hit, other in (
        ("ppv", 1, "positive", sensitivity, specificity),
        ("npv", 0, "negative", specificity, sensitivity),
    ):
        # With one class, a predictive value is 0 or 1 whatever the model does.
        defined = not math.isnan(balanced.value)
        why = f"nobody with a known outcome was called {side}" if defined else one_class
        yield measure(metric, scored.share(right, scored.call == call).interval if defined else Interval(), why)
        if prevalence is not None:
            interval = first_share(hit.interval, other.interval.taken_from(1), prevalence if call else 1 - prevalence)
            yield measure(f"{metric}_at_prevalence", interval, why)


def _probability_measures(scored: SplitScores) -> Iterator[Measure]:
    shortfall, method = class_shortfall(scored), _method(scored, "sandwich")
    brier = scored.mean((scored.case - scored.probability) ** 2)
    constant = "the probabilities do not vary" if np.allclose(scored.probability, scored.probability[0], atol=0) else ""
    yield _measure("brier", logit_wald(brier.value, brier.variance), method, shortfall, constant)
    why = shortfall or constant or "the probabilities separate the outcomes"
    yield _measure("calibration_slope", Interval() if shortfall or constant else calibration_slope(scored), method, why)
    yield _measure("calibration_intercept", Interval() if shortfall else calibration_intercept(scored), method, why)
