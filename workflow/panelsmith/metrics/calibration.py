"""How far a model's probabilities can be taken at their word. Unlike scores, they share one scale across splits."""

import math
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.metrics.estimates import Scored
from panelsmith.metrics.intervals import Interval, wald

PATIENTS_PER_GROUP = 20
MAX_GROUPS = 10
THRESHOLDS = np.arange(1, 100) / 100
# A probability that rounded to 0 or 1 must still have a logit.
LEAST_PROBABILITY = 1e-12
NEWTON_STEPS = 100
NEWTON_TOLERANCE = 1e-7


class RiskGroup(NamedTuple):
    predicted: float
    observed: float
    low: float
    high: float
    n: int


def calibration_slope(scored: Scored) -> Interval:
    """The slope of the outcome's logistic regression on the predicted logit: finite only if the classes overlap."""
    logit = _logits(scored)
    cases, controls = (logit[among & (scored.weight > 0)] for among in (scored.case, ~scored.case))
    if min(cases.max() - controls.min(), controls.max() - cases.min()) < NEWTON_TOLERANCE:
        return Interval()
    return _last_coefficient(scored, np.stack([np.ones(len(logit)), logit - logit.mean()]), np.zeros(len(logit)))


def calibration_intercept(scored: Scored) -> Interval:
    """Calibration in the large: the shift of the logit that makes the mean risk right. Above 0, risks are too low."""
    return _last_coefficient(scored, np.ones((1, len(scored.case))), _logits(scored))


def risk_groups(scored: Scored) -> list[RiskGroup]:
    """Predicted against observed risk, in groups of about equal size."""
    count = min(max(len(scored.outcomes.cohort) // PATIENTS_PER_GROUP, 2), MAX_GROUPS)
    group = np.quantile(scored.probability, np.arange(1, count) / count).searchsorted(scored.probability)
    return [
        RiskGroup(
            float(scored.probability[among].mean()),
            *scored.share(scored.case, among).interval,
            round(scored.part @ among),
        )
        for among in group == np.unique(group)[:, None]
    ]


def net_benefit(probability: Floats, case: Bools, weight: Floats) -> Floats:
    """At each of THRESHOLDS, for treating those whose probability is at least that."""
    passed = THRESHOLDS.searchsorted(probability, side="right")
    true, false = (np.bincount(passed, weight * y, len(THRESHOLDS) + 1)[::-1].cumsum()[-2::-1] for y in (case, ~case))
    return np.asarray((true - false * THRESHOLDS / (1 - THRESHOLDS)) / weight.sum())


def _logits(scored: Scored) -> Floats:
    probability = scored.probability.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.asarray(np.log(probability / (1 - probability)))


def _last_coefficient(scored: Scored, terms: Floats, offset: Floats) -> Interval:
    """Weighted logistic regression on (terms, entries) by damped Newton steps, with a sandwich variance."""
    coefficients = np.zeros(len(terms))
    for _ in range(NEWTON_STEPS):
        fitted = (1 + np.tanh((offset + coefficients @ terms) / 2)) / 2
        inverse = np.linalg.pinv((terms * (scored.weight * fitted * (1 - fitted))) @ terms.T)
        gradient = terms @ (scored.weight * (scored.case - fitted))
        step = inverse @ gradient
        reach = float(np.abs(step @ terms).max())
        if reach < NEWTON_TOLERANCE:
            influence = inverse[-1] @ terms * (scored.case - fitted)
            estimate = scored.estimate(float(coefficients[-1]), influence, len(scored.split_sizes))
            return wald(estimate.value, estimate.variance)
        # The curvature changes at most e-fold for each unit of logit moved, so a step of this length always gains.
        coefficients += step * math.log1p(reach) / reach
    return Interval()
