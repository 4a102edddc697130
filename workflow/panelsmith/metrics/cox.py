"""Hazard ratios from Cox's model. A competing event censors."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.metrics.association import SMALLEST_EXPECTED, ChiSquare
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.partial_likelihood import Likelihood, RiskSets, Ties
from panelsmith.metrics.variables import batch_codes

FEWEST_PATIENTS = 3
MAX_STEPS, MAX_HALVINGS = 100, 25
# Newton's method stops when it expects to gain less than this in twice the log-likelihood.
GAIN_TOLERANCE = 1e-10
# A coefficient runs off to infinity if at that point it still moves some log hazard ratio by this much.
DRIFT = 0.01
# A hazard ratio beyond this, for one unit or one standard deviation, is separation in all but name.
LARGEST_RATIO = 1e4
ALIASED = 1e-9
BOUND_TOLERANCE = 1e-5


class HazardRatio(NamedTuple):
    """With its 95% interval. Where it is NaN, `note` says why."""

    hr: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    note: str = ""


def not_estimable(reason: str) -> HazardRatio:
    return HazardRatio(note=f"not estimable: {reason}")


@dataclass(frozen=True, eq=False)
class CoxFit:
    """A ratio for each column. `optimum` is over the standardised `fitted` columns, and None without a fit."""

    ratios: tuple[HazardRatio, ...]
    fitted: Ints
    optimum: Likelihood | None = None

    @property
    def method(self) -> str:
        return "" if self.optimum is None else "Firth" if self.optimum.firth else "Cox"


def fit_cox(cohort: Cohort, x: Floats, ties: Ties, *, likelihood_ratio: Collection[int] = ()) -> CoxFit:
    """The hazard ratio for one unit of each column of `x`, stratified by batch. A unit should not dwarf the spread.

    Intervals and p-values are Wald's, but for the p of the columns in `likelihood_ratio`. Under separation the fit is
    Firth's, and the columns that separate take both from the penalised profile likelihood. A column that marks a small
    group takes the more cautious of the two. One that cannot be estimated is left out; of columns that determine each
    other, the last.
    """
    events = int(cohort.case.sum())
    obstacles = [_obstacle(column) if events else "no events" for column in x.T]
    ratios = [
        not_estimable(reason or "the other terms, or the batch, leave it nothing to explain") for reason in obstacles
    ]
    fitted = np.flatnonzero([not reason for reason in obstacles])

    def without_fit(reason: str) -> CoxFit:
        return CoxFit(tuple(not_estimable(reason) if j in fitted else r for j, r in enumerate(ratios)), fitted)

    if not 0 < len(fitted) <= events:
        return without_fit(f"more terms ({len(fitted)}) than events ({events})")
    sets = RiskSets(cohort.follow_up, cohort.case, batch_codes(cohort), ties)
    scale = x.std(axis=0)
    z = (x - x.mean(axis=0))[np.ix_(sets.order, fitted)] / scale[fitted]
    independent = independent_columns(Likelihood(sets, z, np.zeros(len(fitted))).information, ALIASED * events)
    fitted = fitted[independent]
    if not len(fitted):
        return CoxFit(tuple(ratios), fitted)

    start = Likelihood(sets, z[:, independent], np.zeros(len(fitted)))
    # Trial steps may leave the range of floating point. They are then refused for their value.
    with np.errstate(all="ignore"):
        optimum, step = _maximise(start)
        separating = ~(np.abs(step) * np.ptp(start.x, axis=0) < DRIFT) | _extreme(optimum.beta, scale[fitted])
        if separating.any():
            optimum, step = _maximise(replace(start, firth=True))
            if not np.abs(step).max() < DRIFT:
                return without_fit("the terms predict the order of events perfectly")
        errors = np.sqrt(np.diag(np.linalg.inv(optimum.information)))
        for k, column in enumerate(fitted):
            small = is_small_group(_set_apart(x[:, column]), cohort)
            ratios[column] = _hazard_ratio(optimum, k, errors[k], scale[column], separating=separating[k], small=small)
            if column in likelihood_ratio:
                ratios[column] = ratios[column]._replace(p=_likelihood_ratio_p(optimum, k))
    return CoxFit(tuple(ratios), fitted, optimum)


def is_small_group(patients: int, cohort: Cohort) -> bool:
    """Whether their share of the events is so small that Wald's and the log-rank test make too much of an early one."""
    return bool(patients * cohort.case.mean() < SMALLEST_EXPECTED)


def _hazard_ratio(
    optimum: Likelihood, column: int, error: float, scale: float, *, separating: bool, small: bool
) -> HazardRatio:
    beta, margins = optimum.beta[column], [-Z * error, Z * error]
    p_values, bounds = [], []
    if not separating:
        p_values.append(ChiSquare.of((beta / error) ** 2, 1).p)
        bounds += [beta + margin for margin in margins]
    if separating or small:
        p_values.append(_likelihood_ratio_p(optimum, column))
    p = max(p_values)
    if not _extreme(beta, scale):
        if separating or small:
            bounds += [_profile_bound(optimum, column, margin) for margin in margins]
        hr, low, high = np.exp(np.array([beta, np.min(bounds), np.max(bounds)]) / scale).tolist()
        if low > 0 and high < np.inf:
            note = "this term separates patients with events from the others, so its size is uncertain"
            return HazardRatio(hr, low, high, p, note if separating else "")
    return not_estimable("the data put no useful limit on it")._replace(p=p)


def _extreme(beta: Floats | float, scale: Floats | float) -> Bools:
    return np.asarray(np.abs(beta) / np.minimum(scale, 1) > np.log(LARGEST_RATIO))


def _likelihood_ratio_p(optimum: Likelihood, column: int) -> float:
    return ChiSquare.of(2 * (optimum.value - _profile(optimum, column, 0.0).value), 1).p


def _set_apart(column: Floats) -> int:
    """How many patients lack the commonest value."""
    return len(column) - int(np.unique_counts(column).counts.max())


def _obstacle(column: Floats) -> str:
    others = _set_apart(column)
    if not others:
        return "the same in every patient"
    return f"fewer than {FEWEST_PATIENTS} patients differ from the rest" if others < FEWEST_PATIENTS else ""


def independent_columns(information: Floats, tolerance: float) -> Bools:
    """The columns that hold information beyond those before them."""
    left, keep = information.copy(), np.zeros(len(information), dtype=np.bool_)
    for j in range(len(left)):
        keep[j] = left[j, j] > tolerance
        if keep[j]:
            left[j:, j:] -= np.outer(left[j:, j], left[j, j:] / left[j, j])
    return keep


def _maximise(point: Likelihood, held: int | None = None) -> tuple[Likelihood, Floats]:
    """Newton's method with step halving, over all coefficients but `held`. Also gives the last step proposed."""
    free = np.flatnonzero(np.arange(len(point.beta)) != held)
    step = np.zeros(len(point.beta))
    for _ in range(MAX_STEPS if len(free) else 0):
        try:
            step[free] = np.linalg.solve(point.information[np.ix_(free, free)], point.gradient[free])
        except np.linalg.LinAlgError:
            break
        gain = step @ point.gradient
        if not gain > GAIN_TOLERANCE:
            return (replace(point, beta=point.beta + step) if np.abs(step).max() < DRIFT else point), step
        for halvings in range(MAX_HALVINGS):
            trial = replace(point, beta=point.beta + step / 2**halvings)
            # Asking for a fair part of the gain stops Firth's steps, which lack the penalty's curvature, from swinging.
            if np.isfinite(trial.value) and trial.value > point.value + gain / 2**halvings / 4:
                break
        else:
            break
        point = trial
    return point, step


def _profile(near: Likelihood, column: int, value: float) -> Likelihood:
    """The best fit with one coefficient held at `value`."""
    beta = near.beta.copy()
    beta[column] = value
    starts = [replace(near, beta=beta), replace(near, beta=np.where(np.arange(len(beta)) == column, value, 0.0))]
    return _maximise(max(starts, key=lambda start: np.nan_to_num(start.value, nan=-np.inf)), held=column)[0]


def _profile_bound(optimum: Likelihood, column: int, guess: float) -> float:
    """Where the profile likelihood has fallen to its 95% limit, on the side of `guess`; NaN if that is not found."""
    inside, outside, reach, near = 0.0, np.inf, 1.0, optimum
    for _ in range(MAX_STEPS):
        value = float(optimum.beta[column] + reach * guess)
        point = _profile(near, column, value)
        excess = point.value - optimum.value + Z**2 / 2
        if abs(excess) < BOUND_TOLERANCE:
            return value
        inside, outside = (reach, outside) if excess > 0 else (inside, reach)
        if outside - inside < BOUND_TOLERANCE:
            break
        if np.isfinite(excess):
            near, reach = point, reach - excess / (point.gradient[column] * guess)
        if not inside < reach < min(outside, 4 * max(inside, 1)):
            reach = min((inside + outside) / 2, 2 * max(inside, 1))
    return np.nan
