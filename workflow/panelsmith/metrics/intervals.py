"""95% confidence intervals, from an estimate and its variance or sample size."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
# A score limit is found to within one part in this many of the way from the estimate to 0 or 1.
STEPS = 2**40


class Interval(NamedTuple):
    """An estimate with its limits. NaN for what does not exist, so that it passes no comparison."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def exists(self) -> bool:
        return not math.isnan(self.value)

    def taken_from(self, whole: float) -> "Interval":
        return Interval(whole - self.value, whole - self.high, whole - self.low)


def wald(value: float, variance: float) -> Interval:
    """Without a variance there is no interval, rather than one of no width."""
    margin = Z * math.sqrt(variance) if variance > 0 else math.nan
    return Interval(value, value - margin, value + margin)


def logit_wald(value: float, variance: float) -> Interval:
    if not (0 < value < 1 and variance > 0):
        return Interval(value)
    _, low, high = wald(math.log(value / (1 - value)), variance / (value * (1 - value)) ** 2)
    return Interval(value, (1 + math.tanh(low / 2)) / 2, (1 + math.tanh(high / 2)) / 2)


def wilson(share: float, size: float) -> Interval:
    spread = Z * Z / size
    root = math.sqrt(spread * share * (1 - share) + spread * spread / 4)
    # Written so that a share of 0 or 1 is its own limit, with no rounding error.
    return Interval(
        share, share**2 / (share + spread / 2 + root), 1 - (1 - share) ** 2 / (1 - share + spread / 2 + root)
    )


def hanley_mcneil(auc: float, cases: float, controls: float) -> float:
    """The variance of an AUC, in Newcombe's form, which treats the two classes alike."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return auc * (1 - auc) * (1 + ((cases + controls) / 2 - 1) * shape) / (cases * controls)


def concordance_limit(value: float, end: float, variance: Callable[[float], float]) -> float:
    """Wilson's limit for an AUC or a C-index: the furthest truth towards `end` that is within Z of its own errors."""

    def too_far(steps: int) -> bool:
        gap = (end - value) * steps / STEPS
        return not gap**2 <= Z * Z * variance(value + gap)

    return value + (end - value) * (bisect_left(range(STEPS), True, lo=1, key=too_far) - 1) / STEPS


@lru_cache(maxsize=16)
def _perfect_limit(cases: float, controls: float) -> float:
    return concordance_limit(1, 0, lambda truth: hanley_mcneil(truth, cases, controls))


def concordance_logit(value: float, variance: float, cases: float, controls: float) -> Interval:
    """For an AUC or a C-index, on the logit scale.

    The variance estimated from a sample vanishes as its ranking nears perfection, however small the sample. So the
    lower limit is never above the score limit of a perfect ranking of that size, and likewise at the other end.
    """
    perfect = _perfect_limit(cases, controls)
    _, low, high = Interval(value, value, value) if value in (0, 1) else logit_wald(value, variance)
    return Interval(value, min(low, perfect), max(high, 1 - perfect))


def first_share(first: Interval, second: Interval, weight: float) -> Interval:
    """weight × first / (weight × first + (1 − weight) × second), as in Bayes' rule, for two independent shares.

    The limits come from theirs by Donner and Zou's method for a ratio, which holds when either share is 0.
    """
    total = weight * first.value + (1 - weight) * second.value
    if not total > 0:
        return Interval()
    low, inverse_high = weight * _lowest_ratio(first, second), (1 - weight) * _lowest_ratio(second, first)
    return Interval(weight * first.value / total, low / (low + 1 - weight), weight / (weight + inverse_high))


def _lowest_ratio(top: Interval, bottom: Interval) -> float:
    if top.value == 0:
        return 0.0
    product, lowered = top.value * bottom.value, top.low * (2 * top.value - top.low)
    return lowered / (product + math.sqrt(product**2 - lowered * bottom.high * (2 * bottom.value - bottom.high)))
