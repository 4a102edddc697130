"""Survival curves on an axes, from the rows of `kaplan_meier` or `marker_survival`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from panelsmith.arrays import Bools, Ints
from panelsmith.config.source import SurvivalOutcome
from panelsmith.report import words
from panelsmith.report.inks import BLUE, MUTED, VERMILION, Ink, dots
from panelsmith.report.plots import Span, note
from panelsmith.report.results import Results, matching

RISK_COLOURS = {"high": VERMILION, "low": BLUE}
# What lies nearer together than this many points cannot be told apart: in a curve, and in its band or censor marks.
_FINE, _COARSE = 0.5, 2.0


def oriented(results: Results, table: pd.DataFrame) -> tuple[pd.DataFrame, str, str]:
    """The table to draw, the label of its axis, and the name of its curves. Competing events call for incidences."""
    name = (results.study.outcome and results.study.outcome.name) or "the event"
    survival = "survival" in name.casefold()
    if not table["competing"].any():
        return table, name[0].upper() + name[1:] if survival else f"Share free of {name}", "Kaplan-Meier curves"
    turned = table.assign(survival=1 - table["survival"], low=1 - table["high"], high=1 - table["low"])
    return turned, f"Cumulative incidence of {results.event if survival else name}", "Cumulative incidence"


def follow_up(results: Results, longest: float, steps: int = 6) -> Span:
    return Span(f"Follow-up ({time_unit(results)})", 0, longest, steps)


def time_unit(results: Results) -> str:
    """Where none is set, by the name of the column of follow-up."""
    outcome = results.study.outcome
    return (outcome.known_unit or f"units of {outcome.time}") if isinstance(outcome, SurvivalOutcome) else ""


def draw_at_risk(ax: Axes, curves: pd.DataFrame, colours: Mapping[str, str], left: float, noun: str = " risk") -> None:
    """A row under the axes for each group, whose name starts `left` of them."""
    note(ax, "Number at risk", (0, 0), (left, -46), color=MUTED)
    # Counted at 0.6000000000000001, the patients followed to 0.6 would be missed.
    ticks = [float(f"{tick:.12g}") for tick in ax.get_xticks() if 0 <= tick <= ax.get_xlim()[1]]
    for row, (group, colour) in enumerate(colours.items()):
        curve, down = matching(curves, group=group), -59 - 13 * row
        note(ax, group.capitalize() + noun, (0, 0), (left, down), color=colour)
        at_risk = np.append(curve["at_risk"], 0)[np.searchsorted(curve["time"], ticks)]
        for tick, patients in zip(ticks, at_risk, strict=True):
            note(ax, words.count(patients), (tick, 0), (0, down), xycoords=ax.get_xaxis_transform(), ha="center")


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
