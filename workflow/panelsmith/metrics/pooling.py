"""One AUC or C-index from those of several cohorts, by a random-effects meta-analysis on the logit scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.metrics.intervals import Interval, Z

# Two cohorts show nothing of how cohorts vary.
FEWEST_COHORTS = 3
# A perfect ranking has no logit. It counts as this share of the way from 1 to its lower limit.
NEAR_PERFECT = 0.1
# The variance between small cohorts is often estimated as 0. Its limit at this tail is one standard error up.
VARIANCE_TAIL = 0.16


class Pooled(NamedTuple):
    """`mean` is the estimate in a typical cohort, and `next_cohort` the same with a 95% prediction interval.

    `tau` is the standard deviation between cohorts, in logits.
    """

    cohorts: int
    mean: Interval
    next_cohort: Interval
    tau: float


def pool(estimates: Sequence[Interval]) -> Pooled | None:
    """Paule and Mandel's variance between cohorts, and Hartung and Knapp's interval where that is the wider.

    Each cohort's error is read off its own interval, on the side of chance, so that it allows for groups too.
    """
    usable = [each for each in estimates if each.low < each.high]
    if (count := len(usable)) < FEWEST_COHORTS:
        return None
    from scipy.special import expit, logit, stdtrit
    from statsmodels.stats.meta_analysis import combine_effects

    value, low, high = np.array(usable).T
    effect = logit(value.clip(NEAR_PERFECT * high, 1 - NEAR_PERFECT * (1 - low)))
    error = (effect - logit(np.where(value >= 0.5, low, high))) / Z
    with np.errstate(divide="ignore", invalid="ignore"):  # its I² of cohorts that agree exactly
        fit = combine_effects(effect, error**2, method_re="pm")
    variance, t = max(fit.var_eff_w_re, fit.var_hksj_re), float(stdtrit(count - 1, 0.975))

    def around(reach: float) -> Interval:
        return Interval(*expit(fit.mean_effect_re + reach * np.array([0, -1, 1])).tolist())

    another = max(t * math.sqrt(variance + fit.tau2), Z * math.sqrt(variance + _upper_tau2(effect, error**2)))
    return Pooled(count, around(t * math.sqrt(variance)), around(another), math.sqrt(fit.tau2))


def _upper_tau2(effect: Floats, within: Floats) -> float:
    """The Q-profile limit of the variance between cohorts: where Cochran's Q falls to that tail of its chi-square."""
    from scipy.optimize import brentq
    from scipy.special import chdtri

    bound = chdtri(len(effect) - 1, 1 - VARIANCE_TAIL)

    def excess(tau2: float) -> float:
        weights = 1 / (within + tau2)
        return float(weights @ (effect - np.average(effect, weights=weights)) ** 2 - bound)

    return float(brentq(excess, 0, len(effect) * effect.var() / bound)) if excess(0) > 0 else 0.0
