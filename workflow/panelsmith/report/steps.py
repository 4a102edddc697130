"""Survival curves on an axes, from the rows of `kaplan_meier` or `marker_survival`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from panelsmith.arrays import Bools, Ints
from panelsmith.config.source import SurvivalOutcome
from panelsmith.report.inks import BLUE, VERMILION, Ink, dots
from panelsmith.report.plots import Span
from panelsmith.report.results import Results

RISK_COLOURS = {"high": VERMILION, "low": BLUE}
# What lies nearer together than this many points cannot be told apart: in a curve, and in its band or censor marks.
_FINE, _COARSE = 0.5, 2.0


def oriented(table: pd.DataFrame) -> tuple[pd.DataFrame, str, str]:
    """The table to draw, the label of its axis, and the name of its curves. Competing events call for incidences."""
    if not table["competing"].any():
        return table, "Share free of the event", "Kaplan-Meier curves"
    turned = table.assign(survival=1 - table["survival"], low=1 - table["high"], high=1 - table["low"])
    return turned, "Cumulative incidence of the event", "Cumulative incidence"


def follow_up(results: Results, longest: float, steps: int = 6) -> Span:
    """In the unit of follow-up or, where none is set, by the name of its column."""
    outcome = results.study.outcome
    assert isinstance(outcome, SurvivalOutcome)
    return Span(
        f"Follow-up ({outcome.unit or (f'units of {outcome.time}' if outcome.time else 'months')})", 0, longest, steps
    )


def draw_steps(ax: Axes, curve: pd.DataFrame, ink: Ink) -> None:
    """With its band, and a tick for each censored patient."""
    time, value = curve["time"].to_numpy(), curve["survival"].to_numpy()
    points = ax.bbox.width * time / np.ptp(ax.get_xlim())

    def apart(rows: Bools, grain: float) -> Ints:
        return np.compress(np.diff(points[rows] // grain, append=np.inf) > 0, np.flatnonzero(rows))

    drops = np.diff(value, prepend=value[0]) != 0
    fine, coarse = (np.unique(np.r_[0, apart(drops, grain), len(time) - 1]) for grain in (_FINE, _COARSE))
    ax.step(time[fine], value[fine], where="post", **ink)
    low, high = curve[["low", "high"]].to_numpy()[coarse].T
    ax.fill_between(time[coarse], low, high, step="post", color=ink["color"], alpha=0.16, lw=0)
    marked = apart(curve["censored"].to_numpy() > 0, _COARSE)
    ax.plot(time[marked], value[marked], **dots(ink["color"], "|", 6), mew=0.8)
