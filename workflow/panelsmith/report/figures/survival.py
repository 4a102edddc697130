"""Kaplan-Meier curves of each model's risk groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from panelsmith.arrays import Floats, Ints
from panelsmith.report.figures.material import Material, Plate, cohort_title, optimism
from panelsmith.report.figures.panels import Panel, grid
from panelsmith.report.figures.scales import linear, unit
from panelsmith.report.figures.sheet import Sheet
from panelsmith.report.figures.style import MUTED, REFERENCE, RISK_COLOURS, SMALL, Ink
from panelsmith.report.words import count, model_label, p_phrase

# What lies nearer together than this many points cannot be told apart: in a curve, and in its band or censor marks.
_FINE, _COARSE = 0.5, 1.5
_COLUMNS = ["time", "survival", "low", "high", "at_risk", "censored"]


@dataclass(frozen=True, eq=False)
class Steps:
    """One group's curve: survival or, with `incidence`, its complement."""

    time: Floats
    value: Floats
    low: Floats
    high: Floats
    at_risk: Floats
    censored: Floats

    @classmethod
    def of(cls, rows: Floats, *, incidence: bool) -> "Steps":
        time, value, low, high, at_risk, censored = rows.T
        return cls(time, *((1 - value, 1 - high, 1 - low) if incidence else (value, low, high)), at_risk, censored)

    def at_risk_at(self, times: ArrayLike) -> Floats:
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    def draw(self, panel: Panel, ink: Ink) -> None:
        kept = self._visible(panel, _FINE)
        panel.line(self.time[kept].repeat(2)[1:], self.value[kept].repeat(2)[:-1], ink)

    def draw_band(self, panel: Panel, colour: str) -> None:
        kept = self._visible(panel, _COARSE)
        low, high = (edge[kept].repeat(2)[:-1] for edge in (self.low, self.high))
        panel.band(self.time[kept].repeat(2)[1:], low, high, colour)

    def draw_censored(self, panel: Panel, colour: str) -> None:
        marked = np.flatnonzero(self.censored)
        marked = marked[_last_in_each_place(panel, self.time[marked], _COARSE)]
        time, value = self.time[marked], self.value[marked]
        panel.segments((time, time), (value - 0.017, value + 0.017), Ink(colour, 0.8))

    def _visible(self, panel: Panel, grain: float) -> Ints:
        drops = np.flatnonzero(np.diff(self.value)) + 1
        return np.unique(np.r_[0, drops[_last_in_each_place(panel, self.time[drops], grain)], len(self.time) - 1])


def curves_of(table: pd.DataFrame, subject: str) -> dict[tuple[str, str, str], Steps]:
    """By subject, cohort and group."""
    numbers, incidence = table[_COLUMNS].to_numpy(dtype=np.float64), has_competing(table)
    places: dict[tuple[str, str, str], Ints] = table.groupby([subject, "cohort", "group"]).indices  # type: ignore[assignment]
    return {key: Steps.of(numbers[rows], incidence=incidence) for key, rows in places.items()}


def has_competing(table: pd.DataFrame) -> bool:
    return bool(table["competing"].any())


def outcome_label(table: pd.DataFrame) -> str:
    return "Cumulative incidence of the event" if has_competing(table) else "Share free of the event"


def kaplan_meier(material: Material) -> Iterator[Plate]:
    table = material.table("kaplan_meier", "model", "time")
    for model in material.models_in(table):
        yield _plate(material, model, table[table["model"] == model])


def _plate(material: Material, model: str, table: pd.DataFrame) -> Plate:
    sheet, cohorts, curves = Sheet(), material.cohorts_in(table), curves_of(table, "model")
    groups = [(f"Called {group} risk", Ink(colour)) for group, colour in RISK_COLOURS.items()]
    sheet.key([*groups, ("Horizon", REFERENCE)])
    longest, y = table.groupby("cohort")["time"].max(), unit(outcome_label(table))
    for cohort, box in zip(cohorts, grid(sheet, len(cohorts), columns=2, height=175, notes=4, left=76), strict=True):
        x = linear(0, longest[cohort], material.time_label)
        panel = Panel(sheet, box, x, y).frame(cohort_title(cohort))
        panel.upright(material.horizon or math.nan, REFERENCE)
        sheet.text(box.left - 72, panel.footnote(0), "Number at risk", size=SMALL, colour=MUTED)
        for row, (group, colour) in enumerate(RISK_COLOURS.items(), start=1):
            sheet.text(box.left - 72, panel.footnote(row), f"{group.capitalize()} risk", size=SMALL, colour=colour)
            at_risk = np.zeros(len(x.ticks))
            if curve := curves.get((model, cohort, group)):
                curve.draw_band(panel, colour)
                curve.draw(panel, Ink(colour, dashes=material.cohort_ink(cohort).dashes))
                curve.draw_censored(panel, colour)
                at_risk = curve.at_risk_at(x.ticks)
            for place, patients in zip(panel.across(x.ticks), at_risk, strict=True):
                sheet.text(place, panel.footnote(row), count(patients), "center", size=SMALL)
        sheet.text(box.left - 72, panel.footnote(3) + 2, _tests(material, model, cohort), size=SMALL)
    competing = has_competing(table)
    legend = (
        f"How the patients that {model_label(model)} called high and low risk fared. Bands are 95% intervals and ticks "
        "mark censored patients. The log-rank test weighs all times alike, and Breslow's stresses early ones. The "
        "right end of a curve rests on few patients, and a gap between groups does not show that the model adds to "
        "what is already known of them."
    )
    if len(set(longest)) > 1:
        legend += " Each panel has its own time axis."
    if competing:
        legend += (
            " There are competing events, so the curves are Aalen-Johansen cumulative incidences, while the tests "
            "compare the hazard of the event among those still free of any."
        )
    if "nested" in cohorts:
        legend += " The nested panel groups each training patient by their commoner held-out call, and only describes."
    title = f"{'Cumulative incidence' if competing else 'Kaplan-Meier curves'}: {model_label(model)}"
    return Plate(f"kaplan_meier_{model}", title, legend + optimism(cohorts), sheet)


def _tests(material: Material, model: str, cohort: str) -> str:
    if cohort == "nested":
        return "Descriptive only: no bands or tests"
    logrank, breslow = (material.figure(model, cohort, metric)[0] for metric in ("logrank_p", "breslow_p"))
    if math.isnan(logrank) or math.isnan(breslow):
        return "Too few patients or events to compare the groups"
    return f"Log-rank {p_phrase(logrank)}; Breslow {p_phrase(breslow)}"


def _last_in_each_place(panel: Panel, times: Floats, grain: float) -> Ints:
    return np.flatnonzero(np.diff(panel.across(times) // grain, append=np.inf))
