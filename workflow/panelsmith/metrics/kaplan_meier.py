"""Survival curves, as the tables give them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import COMPETING, NEGATIVE, POSITIVE, Cohort
from panelsmith.metrics.intervals import Interval, Z

ROUNDING = 1e-10
# So that a curve on which everyone has had the event ends at exactly 0.
DECIMALS = 12


@dataclass(frozen=True, eq=False)
class Curve:
    """A step function: a first row for time 0, then one for each time at which somebody's follow-up ended.

    `at_risk` counts the patients followed to at least `time`. `survival` and its 95% band hold from `time` on.
    """

    time: Floats
    survival: Floats
    low: Floats
    high: Floats
    at_risk: Ints
    events: Ints
    censored: Ints
    competing: Ints

    def at(self, time: float) -> Interval:
        """NaN where the curve ends in a censoring before `time`. At a survival of 0 or 1 there is no interval."""
        if not self.at_risk[0] or (time > self.time[-1] and self.censored[-1]):
            return Interval()
        row = np.searchsorted(self.time, time, side="right") - 1
        low, high = (self.low[row], self.high[row]) if self.low[row] < self.high[row] else (np.nan, np.nan)
        return Interval(float(self.survival[row]), float(low), float(high))

    def time_to(self, survival: float) -> float:
        """The first time at which the curve is at or below `survival`; NaN if it never is."""
        reached = self.time[self.survival <= survival + ROUNDING]
        return float(reached[0]) if len(reached) else np.nan

    def thinned(self, most: int) -> "Curve":
        """At most `most` of the rows. Each then counts the follow-ups that ended since the row before."""
        rows = spread(len(self.time), most)
        time, survival, low, high = (column[rows] for column in (self.time, self.survival, self.low, self.high))
        ended = (self.events, self.censored, self.competing)
        events, censored, competing = (np.diff(np.cumsum(column)[rows], prepend=0) for column in ended)
        return Curve(time, survival, low, high, self.at_risk[rows], events, censored, competing)


def spread(count: int, most: int) -> Ints:
    """At most `most` evenly spaced indices below `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def kaplan_meier(time: Floats, status: Ints) -> Curve:
    """With Greenwood's variance on the log-log scale. Competing events call for `aalen_johansen` instead."""
    if (status == COMPETING).any() or not len(time):
        return aalen_johansen(time, status)
    # Only the job that makes the risk groups' curves should pay for loading lifelines.
    from lifelines import KaplanMeierFitter

    fitter = KaplanMeierFitter().fit(time, status == POSITIVE, timeline=np.unique(time))
    return _curve(time, status, fitter.survival_function_.join(fitter.confidence_interval_).to_numpy().T)


def aalen_johansen(time: Floats, status: Ints) -> Curve:
    """One minus the cumulative incidence, whose delta-method variance generalises Greenwood's.

    Without competing events it is the Kaplan-Meier curve, in a fiftieth of lifelines' time. So it also serves where
    each of thousands of features has its curves.
    """
    survival, power = np.ones((2, len(np.unique(time))))
    if (status == POSITIVE).any():
        # A diagnosis describes its patients with this module, and should not pay for loading statsmodels.
        from statsmodels.duration.survfunc import CumIncidenceRight

        # There is no standard error once nobody is left.
        with np.errstate(divide="ignore", invalid="ignore"):
            incidence = CumIncidenceRight(time, status)
        survival, error = 1 - incidence.cinc[0].round(DECIMALS), incidence.cinc_se[0]
        inside = (survival > 0) & (survival < 1)
        power[inside] = np.exp(-Z * error[inside] / (survival[inside] * np.log(survival[inside])))
    return _curve(time, status, np.array([survival, survival**power, survival ** (1 / power)]))


def _curve(time: Floats, status: Ints, steps: Floats) -> Curve:
    """`steps` has a row each for the survival, and its lower and upper limit, at the distinct times."""
    times, row = np.unique(time, return_inverse=True)
    events, censored, competing = (
        np.bincount(row[status == kind] + 1, minlength=len(times) + 1) for kind in (POSITIVE, NEGATIVE, COMPETING)
    )
    ended, (survival, low, high) = events + censored + competing, np.c_[np.ones(3), steps]
    at_risk = len(time) - np.cumsum(ended) + ended
    return Curve(np.append(0.0, times), survival, low, high, at_risk, events, censored, competing)


def group_curves(
    cohort: Cohort, high: Bools, estimator: Callable[[Floats, Ints], Curve] = kaplan_meier
) -> dict[str, Curve]:
    """The curves of the groups "high" and "low". An empty group has only its first row, with nobody at risk."""
    groups = {"high": high, "low": ~high}
    return {name: estimator(cohort.follow_up[members], cohort.status[members]) for name, members in groups.items()}


def curve_table(curves: Mapping[tuple[str, str, str], Curve], subject: str) -> pd.DataFrame:
    """Columns `subject`, cohort and group from the keys, then those of `Curve`. Empty groups are left out."""
    drawn = {key: curve for key, curve in curves.items() if curve.at_risk[0]}
    keys = np.repeat(np.array(list(drawn), dtype=object).reshape(-1, 3), [len(c.time) for c in drawn.values()], axis=0)
    table = pd.DataFrame(keys, columns=[subject, "cohort", "group"])
    for column in fields(Curve):
        table[column.name] = np.concatenate([getattr(curve, column.name) for curve in drawn.values()] or [[]])
    return table
