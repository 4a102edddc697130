"""Figures with a row for each feature or model: hazard ratios, and drift."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelsmith.prognosis.cox_tables import GROUP
from panelsmith.report.figures.lettering import fitted
from panelsmith.report.figures.markers import MOST_FEATURES, Strongest
from panelsmith.report.figures.material import Material, Plate, cohort_title, optimism, shortened
from panelsmith.report.figures.panels import TITLE_ROOM, X_AXIS_ROOM, Box, Panel
from panelsmith.report.figures.scales import Scale, linear, logarithmic, rows
from panelsmith.report.figures.sheet import MARGIN, WIDTH, Sheet
from panelsmith.report.figures.style import REFERENCE, SMALL, Ink
from panelsmith.report.words import cohort_label, fixed, model_label, number

_NAMES_ROOM, _NOTES_ROOM, _ROW, _COLUMNS = 170.0, 112.0, 14.0, 2
# One wild interval must not squeeze all others into a dot.
_WIDEST_RATIO, _WIDEST_SHIFT = 100.0, 5.0
_ARROWS = " An arrowhead marks a value beyond the axis."


@dataclass(frozen=True)
class _Mark:
    value: float
    low: float
    high: float
    note: str
    ink: Ink


@dataclass(frozen=True)
class _Column:
    title: str
    marks: Sequence[_Mark]


def cutoff_forest(material: Material) -> Iterator[Plate]:
    strongest = Strongest.of(material)
    if not strongest.markers or strongest.table["hr"].isna().all():
        return
    sheet, cohorts = Sheet(), material.cohorts_in(strongest.table)
    # After a name in a right-to-left script, a browser would mirror the ≥.
    names = [
        f"{fitted(marker, SMALL, _NAMES_ROOM - 65)}\N{LEFT-TO-RIGHT MARK} {high}"
        for marker, high in zip(strongest.markers, strongest.conditions(), strict=True)
    ]
    columns = [
        _Column(cohort_title(cohort), _ratios(strongest.rows(cohort), [material.cohort_ink(cohort)] * len(names)))
        for cohort in cohorts
    ]
    _forest(sheet, names, columns, _ratio_scale(strongest.table), 1)
    legend = (
        "The hazard of the event in patients who meet each condition, against those who do not, with 95% intervals. "
        "Right of the dotted line the condition goes with a worse outcome. Each feature is taken alone, with no "
        "adjustment for the others or for their number. Cutoffs were learnt in training unless the settings fix them."
    )
    legend += strongest.caveat + optimism(cohorts) + _ARROWS
    yield Plate("cutoff_forest", "Hazard ratio of each feature", legend, sheet)


def cox_forest(material: Material) -> Iterator[Plate]:
    table = material.table("cox", "model", "cohort", "term")
    table = table[table["term"] == GROUP]
    if not (models := material.models_in(table)) or table["hr"].isna().all():
        return
    sheet, cohorts, scale = Sheet(), material.cohorts_in(table), _ratio_scale(table)
    titles = {"unadjusted": "Unadjusted", "adjusted": "Adjusted for the covariates"}
    for cohort in cohorts:
        own, inks = table[table["cohort"] == cohort], [material.model_ink(model, cohort) for model in models]
        sheet.text(MARGIN, sheet.bottom + TITLE_ROOM - 10, cohort_title(cohort), room=_NAMES_ROOM - 8, bold=True)
        columns = []
        for analysis, title in titles.items():
            fits = own[own["analysis"] == analysis].drop_duplicates("model").set_index("model").reindex(models)
            if analysis == "unadjusted" or fits["hr"].notna().any():
                columns.append(_Column(title, _ratios(fits, inks)))
        _forest(sheet, [model_label(model) for model in models], columns, scale, 1)
    legend = (
        "The hazard of the event in the patients that each model calls high risk, against those it calls low risk, "
        "with 95% intervals. An adjusted interval clear of 1 in held-out patients says that the call adds to the "
        "covariates. A large ratio does not by itself mean accurate calls for single patients. A dash stands where "
        "there is no estimate, and the table says why."
    )
    yield Plate("cox_forest", "Hazard ratio of each model's risk groups", legend + optimism(cohorts) + _ARROWS, sheet)


def drift(material: Material) -> Iterator[Plate]:
    table = material.table("drift", "cohort", "marker", "in_panel", "shift")
    table = table[table["in_panel"].astype(bool)]
    if table.empty:
        return
    ranked = table["shift"].abs().groupby(table["marker"]).max().sort_values(ascending=False, kind="stable")
    sheet, markers, columns = Sheet(), list(ranked.index[:MOST_FEATURES]), []
    for cohort in material.cohorts_in(table):
        own, ink = table[table["cohort"] == cohort].set_index("marker").reindex(markers), material.cohort_ink(cohort)
        marks = [
            _Mark(shift, math.nan, math.nan, _drift_note(shift, ratio, flag), ink)
            for shift, ratio, flag in zip(own["shift"], own["ratio"], own["flag"], strict=True)
        ]
        columns.append(_Column(cohort_label(cohort), marks))
    reach = min(max(ranked.iloc[0], 1.0), _WIDEST_SHIFT)
    _forest(sheet, markers, columns, linear(-reach, reach, "Shift of the mean (training SDs)", steps=5), 0)
    legend = (
        "How far the mean of each feature that the models use lies from its mean in training. Near 0 is as expected. "
        "A large shift may come from other units, another assay or other patients, such as a different share of "
        "cases; find out which before you trust the scores. No shift does not show that the models still work."
    )
    legend += shortened(markers, len(ranked), "features, those that moved most") + _ARROWS
    yield Plate("drift", "New cohorts against training", legend, sheet)


def _drift_note(shift: float, ratio: float, flag: str) -> str:
    if flag == "other scale":
        return f"Other scale: {number(ratio, 2)}×"
    return _short(shift) + (", shifted" if flag == "shifted" else "")


def _short(value: float) -> str:
    return fixed(value) if abs(value) < 1000 else number(value, 2)


def _ratios(table: pd.DataFrame, inks: Sequence[Ink]) -> list[_Mark]:
    return [
        _Mark(hr, low, high, _ratio_note(hr, low, high), ink)
        for hr, low, high, ink in zip(table["hr"], table["low"], table["high"], inks, strict=True)
    ]


def _ratio_note(hr: float, low: float, high: float) -> str:
    return _ratio(hr) + ("" if math.isnan(low) or math.isnan(high) else f" ({_ratio(low)} to {_ratio(high)})")


def _ratio(value: float) -> str:
    """Short enough for its column, however large or small."""
    if value < 0.01:
        return "<0.01"
    return ">999" if value > 999 else fixed(value, 0 if value >= 100 else 1 if value >= 10 else 2)


def _ratio_scale(table: pd.DataFrame) -> Scale:
    ends = table[["hr", "low", "high"]].clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
    return logarithmic(min(ends.min().min(), 0.5), max(ends.max().max(), 2), "Hazard ratio (log scale)", steps=5)


def _forest(sheet: Sheet, names: Sequence[str], columns: Sequence[_Column], x: Scale, null: float) -> None:
    cell = (WIDTH - 2 * MARGIN - _NAMES_ROOM) / min(len(columns), _COLUMNS)
    for index, column in enumerate(columns):
        if not index % _COLUMNS:
            top = sheet.bottom + TITLE_ROOM
            sheet.bottom = top + _ROW * len(names) + X_AXIS_ROOM
        box = Box(MARGIN + _NAMES_ROOM + index % _COLUMNS * cell, top, cell - _NOTES_ROOM, _ROW * len(names))
        panel = Panel(sheet, box, x, replace(rows(len(names)), ticks=tuple(range(len(names))))).frame(y_numbers=False)
        sheet.text(box.left, top - 10, column.title, room=cell - 20, bold=True)
        if not index % _COLUMNS:
            panel.name_rows(names, _NAMES_ROOM - 6)
        panel.upright(null, REFERENCE)
        _draw_marks(panel, column.marks)


def _draw_marks(panel: Panel, marks: Sequence[_Mark]) -> None:
    x = panel.x
    for mark, y in zip(marks, panel.down(range(len(marks))), strict=True):
        panel.sheet.text(panel.box.right + 7, y, mark.note, size=SMALL, room=_NOTES_ROOM + 5)
    for ink in dict.fromkeys(mark.ink for mark in marks):
        row, value, low, high = np.array([(i, m.value, m.low, m.high) for i, m in enumerate(marks) if m.ink == ink]).T
        panel.segments((low.clip(x.low, x.high), high.clip(x.low, x.high)), (row, row), Ink(ink.colour, 1.2))
        panel.points(np.where((value >= x.low) & (value <= x.high), value, np.nan), row, ink)
        for end, shape, beyond in (
            (x.low, "<", np.fmin(value, low) < x.low),
            (x.high, ">", np.fmax(value, high) > x.high),
        ):
            if beyond.any():
                panel.points(np.full(beyond.sum(), end), row[beyond], replace(ink, shape=shape, hollow=False))
