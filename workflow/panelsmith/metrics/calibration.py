"""How far a model's probabilities can be taken at their word. Unlike scores, they share one scale across splits."""

from typing import NamedTuple

import numpy as np
import scipy

from panelsmith.arrays import Bools, Floats
from panelsmith.metrics.estimates import SplitScores
from panelsmith.metrics.intervals import Interval, wald

PATIENTS_PER_GROUP = 20
MAX_GROUPS = 10
THRESHOLDS = np.arange(1, 100) / 100
# A probability that rounded to 0 or 1 must still have a logit.
LEAST_PROBABILITY = 1e-12
# Classes whose logits overlap by less than this are separate.
LEAST_OVERLAP = 1e-7
CONVERGED = 1e-3


class RiskGroup(NamedTuple):
    predicted: float
    observed: float
    low: float
    high: float
    n: int


def calibration_slope(scored: SplitScores) -> Interval:
    """The slope of the outcome's logistic regression on the predicted logit: finite only if the classes overlap."""
    logit = _logits(scored)
    cases, controls = (logit[among & (scored.weight > 0)] for among in (scored.case, ~scored.case))
    if min(cases.max() - controls.min(), controls.max() - cases.min()) < LEAST_OVERLAP:
        return Interval()
    return _last_coefficient(scored, np.stack([np.ones(len(logit)), logit - logit.mean()]), np.zeros(len(logit)))


def calibration_intercept(scored: SplitScores) -> Interval:
    """Calibration in the large: the shift of the logit that makes the mean risk right. Above 0, risks are too low."""
    return _last_coefficient(scored, np.ones((1, len(scored.case))), _logits(scored))


def risk_groups(scored: SplitScores) -> list[RiskGroup]:
    """Predicted against observed risk, in groups of about equal size."""
    count = min(max(len(scored.outcomes.cohort) // PATIENTS_PER_GROUP, 2), MAX_GROUPS)
    group = np.quantile(scored.probability, np.arange(1, count) / count).searchsorted(scored.probability)
    groups = []
    for among in group == np.unique(group)[:, None]:
        predicted, observed = float(scored.probability[among].mean()), scored.share(scored.case, among).interval
        groups.append(RiskGroup(predicted, *observed, round(scored.part @ among)))
    return groups


def net_benefit(probability: Floats, case: Bools, weight: Floats) -> Floats:
    """At each of THRESHOLDS, for treating those whose probability is at least that."""
    passed = THRESHOLDS.searchsorted(probability, side="right")
    true, false = (np.bincount(passed, weight * y, len(THRESHOLDS) + 1)[::-1].cumsum()[-2::-1] for y in (case, ~case))
    return np.asarray((true - false * THRESHOLDS / (1 - THRESHOLDS)) / weight.sum())


def _logits(scored: SplitScores) -> Floats:
    probability = scored.probability.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.asarray(np.log(probability / (1 - probability)))


def _last_coefficient(scored: SplitScores, terms: Floats, offset: Floats) -> Interval:
    """Weighted logistic regression on (terms, entries), with a sandwich variance.

    A trust region copes with offsets that are far out, where the undamped steps of a GLM diverge.
    """
    weight, sign = scored.weight, np.where(scored.case, 1.0, -1.0)

    def residuals(b: Floats) -> Floats:
        return np.asarray(sign * scipy.special.expit(-sign * (offset + b @ terms)))

    def information(b: Floats) -> Floats:
        linear = offset + b @ terms
        return np.asarray((terms * (weight * scipy.special.expit(linear) * scipy.special.expit(-linear))) @ terms.T)

    found = scipy.optimize.minimize(  # type: ignore[call-overload]
        lambda b: -weight @ scipy.special.log_expit(sign * (offset + b @ terms)),
        np.zeros(len(terms)),
        method="trust-exact",
        jac=lambda b: -terms @ (weight * residuals(b)),
        hess=information,
        tol=1e-12,
    )
    influence = np.linalg.pinv(information(found.x))[-1] @ terms * residuals(found.x)
    estimate = scored.estimate(float(found.x[-1]), influence, len(scored.split_sizes))
    # The weighted influences sum to the Newton step that is left.
    return wald(estimate.value, estimate.variance) if abs(weight @ influence) < CONVERGED else Interval()
