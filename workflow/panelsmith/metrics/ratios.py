"""Odds ratios from logistic regression, and hazard ratios from Cox's model, in which a competing event censors."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.metrics.association import SMALLEST_EXPECTED
from panelsmith.metrics.intervals import Z
from panelsmith.metrics.likelihoods import Frame, Point, count_events, penalised
from panelsmith.metrics.partial_likelihood import Ties

FEWEST_PATIENTS = 3
MAX_STEPS, MAX_HALVINGS = 100, 25
# Newton's method stops when it expects to gain less than this in twice the log-likelihood.
GAIN_TOLERANCE = 1e-10
# A coefficient runs off to infinity if at that point it still moves some log ratio by this much.
DRIFT = 0.01
# A ratio beyond this, for one unit or one standard deviation, is separation in all but name.
LARGEST_RATIO = 1e4
ALIASED = 1e-9
BOUND_TOLERANCE = 1e-5
EXPLAINED = "the other terms, or the batch, leave it nothing to explain"
SEPARATES = "alone or with other terms it separates the outcomes, so its size is uncertain"
UNLIMITED = "the data put no useful limit on it"


class Ratio(NamedTuple):
    """With its 95% interval. Where it is NaN, `note` says why."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    note: str = ""


class LogRatio(NamedTuple):
    value: float = np.nan
    variance: float = np.nan


def not_estimable(reason: str) -> Ratio:
    return Ratio(note=f"not estimable: {reason}")


def chi2_p(chi2: float) -> float:
    """With one degree of freedom."""
    return math.erfc(math.sqrt(max(chi2, 0.0) / 2))


class _Column(NamedTuple):
    """A fitted column: its `place` among the coefficients, and its `error` in units of its `scale`.

    `inflation` is how many times larger the variance is for rows that come in groups.
    """

    place: int
    scale: float
    error: float
    inflation: float
    separating: bool
    small: bool


@dataclass(frozen=True, eq=False)
class Fit:
    """`obstacles` says why each column was left out, if it was. `optimum` is over the others, standardised."""

    obstacles: tuple[str, ...]
    optimum: Point | None = None
    columns: dict[int, _Column] = field(default_factory=dict)

    @property
    def fitted(self) -> Ints:
        return np.array(list(self.columns), dtype=np.int64)

    @property
    def method(self) -> str:
        return "" if self.optimum is None else "Firth" if self.optimum.firth else self.optimum.name

    @property
    def ratios(self) -> list[Ratio]:
        return [self.ratio(column) for column in range(len(self.obstacles))]

    def ratio(self, column: int) -> Ratio:
        """Wald's. A column that separates takes the profile likelihood's, and a small group the more cautious."""
        if self.optimum is None or self.obstacles[column]:
            return not_estimable(self.obstacles[column])
        own = self.columns[column]
        beta, p, bounds = self.optimum.beta[own.place], chi2_p(self._chi2(self.optimum, own)), []
        if not _extreme(beta, own.scale):
            for margin in -Z * own.error, Z * own.error:
                reaches = [] if own.separating else [margin]
                if own.separating or own.small:
                    reaches.append(_profile_bound(self.optimum, own.place, margin) - beta)
                bounds += [beta + reach * math.sqrt(own.inflation) for reach in reaches]
            with np.errstate(over="ignore"):
                value, low, high = np.exp(np.array([beta, np.min(bounds), np.max(bounds)]) / own.scale).tolist()
            if low > 0 and high < np.inf:
                return Ratio(value, low, high, p, SEPARATES if own.separating else "")
        return not_estimable(UNLIMITED)._replace(p=p)

    def log_ratio(self, column: int) -> LogRatio:
        """With the variance at which Wald's test gives the p-value of `ratio`."""
        if self.optimum is None or self.obstacles[column]:
            return LogRatio()
        own = self.columns[column]
        beta, chi2 = float(self.optimum.beta[own.place]), self._chi2(self.optimum, own)
        variance = beta**2 / chi2 if chi2 > BOUND_TOLERANCE else own.inflation * own.error**2
        return LogRatio(beta / own.scale, variance / own.scale**2)

    @staticmethod
    def _chi2(optimum: Point, own: _Column) -> float:
        tests = [] if own.separating else [float(optimum.beta[own.place] / own.error) ** 2]
        if own.separating or own.small:
            with np.errstate(all="ignore"):
                tests.append(2 * (penalised(optimum) - penalised(_profile(optimum, own.place, 0.0))))
        return min(tests) / own.inflation


def fit_ratios(cohort: Cohort, x: Floats, ties: Ties = "efron") -> Fit:
    """The ratio for one unit of each column of `x`, within batches. A unit should not dwarf the spread.

    Under separation the fit is Firth's. A column that cannot be estimated is left out; of columns that determine each
    other, the last.
    """
    frame, apart = Frame(cohort, ties), [set_apart(column) for column in x.T]
    obstacles = [frame.obstacle or obstacle(others) for others in apart]
    fitted = np.flatnonzero([not reason for reason in obstacles])

    def reasons(reason: str, columns: Ints) -> tuple[str, ...]:
        return tuple(reason if j in columns else own for j, own in enumerate(obstacles))

    if not 0 < len(fitted) <= frame.events:
        return Fit(reasons(f"more terms ({len(fitted)}) than {frame.counted} ({frame.events})", fitted))
    scale = x.std(axis=0)
    z = (x - x.mean(axis=0))[:, fitted] / scale[fitted]
    independent = independent_columns(frame.start(z).information, ALIASED * frame.events)[frame.intercepts :]
    obstacles, fitted = list(reasons(EXPLAINED, fitted[~independent])), fitted[independent]
    if not len(fitted):
        return Fit(tuple(obstacles))

    start, own = frame.start(z[:, independent]), slice(frame.intercepts, None)
    # Trial steps may leave the range of floating point. They are then refused for their value.
    with np.errstate(all="ignore"):
        optimum, step = _maximise(start)
        separating = ~(np.abs(step) * np.ptp(start.x, axis=0) < DRIFT)[own] | _extreme(optimum.beta[own], scale[fitted])
        if separating.any():
            optimum, step = _maximise(replace(start, firth=True))
            if not np.abs(step).max() < DRIFT:
                return Fit(reasons("the terms predict the outcomes perfectly", fitted))
        covariance = np.asarray(np.linalg.inv(optimum.information), dtype=np.float64)
        errors, inflation = np.sqrt(covariance.diagonal()), frame.inflation(optimum, covariance)
    columns = {
        j: _Column(k, scale[j], errors[k], inflation[k], separates, is_small_group(apart[j], cohort))
        for k, (j, separates) in enumerate(zip(fitted.tolist(), separating, strict=True), start=frame.intercepts)
    }
    return Fit(tuple(obstacles), optimum, columns)


def is_small_group(patients: int, cohort: Cohort) -> bool:
    """Whether their share of the events is so small that Wald's and the log-rank test make too much of an early one."""
    return bool(patients * count_events(cohort) < SMALLEST_EXPECTED * len(cohort))


def _extreme(beta: Floats | float, scale: Floats | float) -> Bools:
    return np.asarray(np.abs(beta) / np.minimum(scale, 1) > np.log(LARGEST_RATIO))


def set_apart(column: Floats) -> int:
    """How many patients lack the commonest value."""
    return len(column) - int(np.unique_counts(column).counts.max(initial=0))


def obstacle(others: int) -> str:
    """To estimating a column that sets so many patients apart."""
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


def _maximise(point: Point, held: int | None = None) -> tuple[Point, Floats]:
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
            if np.isfinite(value := penalised(trial)) and value > penalised(point) + gain / 2**halvings / 4:
                break
        else:
            break
        point = trial
    return point, step


def _profile(near: Point, column: int, value: float) -> Point:
    """The best fit with one coefficient held at `value`."""
    beta = near.beta.copy()
    beta[column] = value
    starts = [replace(near, beta=beta), replace(near, beta=np.where(np.arange(len(beta)) == column, value, 0.0))]
    return _maximise(max(starts, key=lambda start: np.nan_to_num(penalised(start), nan=-np.inf)), held=column)[0]


@np.errstate(all="ignore")
def _profile_bound(optimum: Point, column: int, guess: float) -> float:
    """Where the profile likelihood has fallen to its 95% limit, on the side of `guess`; NaN if that is not found."""
    inside, outside, reach, near = 0.0, np.inf, 1.0, optimum
    for _ in range(MAX_STEPS):
        value = float(optimum.beta[column] + reach * guess)
        point = _profile(near, column, value)
        excess = penalised(point) - penalised(optimum) + Z**2 / 2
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
