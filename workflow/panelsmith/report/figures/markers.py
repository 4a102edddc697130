"""Each feature on its own, as small multiples."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from panelsmith.names import OPTIMISTIC_COHORTS
from panelsmith.report.figures.material import Material, Plate, cohort_title, optimism, plain, shortened
from panelsmith.report.figures.panels import Box, Panel
from panelsmith.report.figures.scales import Scale, linear, unit
from panelsmith.report.figures.sheet import MARGIN, WIDTH, Sheet
from panelsmith.report.figures.style import MUTED, REFERENCE, RISK_COLOURS, SMALL, Ink
from panelsmith.report.figures.survival import curves_of, has_competing, outcome_label
from panelsmith.report.words import cohort_label, fixed, number, p_phrase

MOST_FEATURES = 40
_COLUMNS, _AXIS_ROOM, _HEIGHT, _HEADING = 5, 42.0, 84.0, 34.0


@dataclass(frozen=True, eq=False)
class Strongest:
    """The features to draw, their rows of the table `cutoffs`, and the sentence that says how they were picked."""

    markers: list[str]
    table: pd.DataFrame
    caveat: str

    @classmethod
    def of(cls, material: Material) -> "Strongest":
        """Ranked in training, since a pick by held-out results would make those optimistic too."""
        table = material.table("cutoffs", "marker", "cohort", "n_high")
        if table.empty:
            return cls([], table, "")
        ranked = table[table["cohort"] == "training"].sort_values(["p", "marker"])["marker"]
        markers = list(ranked.head(MOST_FEATURES))
        caveat = " The smallest p-value in training comes first." + shortened(markers, len(ranked), "features")
        return cls(markers, table[table["marker"].isin(markers) & (table["cohort"] != "pooled")], caveat)

    def rows(self, cohort: str) -> pd.DataFrame:
        """In the order of `markers`, and empty for those that the cohort lacks."""
        return self.table[self.table["cohort"] == cohort].set_index("marker").reindex(self.markers)

    def conditions(self, *, riskier: bool = False) -> list[str]:
        """What puts a patient in each feature's high group or, if `riskier`, the one that did worse in training."""
        rows = self.rows("training")
        below = (rows["direction"] == "low") & riskier
        return [
            f"{'is not' if low else 'is'} {level}" if math.isnan(cutoff) else f"{'<' if low else '≥'} {_cutoff(cutoff)}"
            for cutoff, level, low in zip(rows["cutoff"], rows["level"], below, strict=True)
        ]


def marker_roc(material: Material) -> Iterator[Plate]:
    strongest, table = Strongest.of(material), material.table("marker_roc", "marker", "cohort")
    table = table[table["marker"].isin(strongest.markers)]
    if not (cohorts := _two_cohorts(material, table)):
        return
    sheet, inks = Sheet(), {cohort: replace(material.cohort_ink(cohort), width=1.3) for cohort in cohorts}
    sheet.key((cohort_title(cohort), ink) for cohort, ink in inks.items())
    sheet.remark(f"A dot calls high risk by the condition under its name. AUCs are in {cohort_label(cohorts[0])}.")
    notes = [f"AUC {fixed(auc)}" for auc in strongest.rows(cohorts[0])["auc"]]
    points, places = table[["fpr", "tpr", "is_cutoff"]].to_numpy(float), table.groupby(["marker", "cohort"]).indices
    x, y = unit("1 − specificity", steps=2), unit("Sensitivity", steps=2)
    for marker, panel in _multiples(sheet, strongest.markers, strongest.conditions(riskier=True), notes, x, y):
        panel.line([0, 1], [0, 1], REFERENCE)
        for cohort in reversed(cohorts):
            fpr, tpr, is_cutoff = points[places.get((marker, cohort), [])].T
            panel.line(fpr, tpr, plain(inks[cohort]))
            panel.line(fpr[is_cutoff > 0], tpr[is_cutoff > 0], inks[cohort])
    legend = (
        f"How well each feature alone picks out the patients who had the event by {material.horizon_phrase}. Its "
        "cutoff and direction come from the training patients, so a held-out curve under the diagonal means that the "
        "effect reversed. Cutoffs are rounded here, and exact in the table."
    )
    yield Plate("marker_roc", "ROC curve of each feature", legend + _caveats(strongest, cohorts), sheet)


def marker_survival(material: Material) -> Iterator[Plate]:
    strongest, table = Strongest.of(material), material.table("marker_survival", "marker", "cohort")
    table = table[table["marker"].isin(strongest.markers)]
    if not (cohorts := _two_cohorts(material, table)):
        return
    table, sheet = table[table["cohort"].isin(cohorts)], Sheet()
    inks = {
        (cohort, group): Ink(colour, 1.5 if cohort == cohorts[0] else 0.7, material.cohort_ink(cohort).dashes)
        for cohort in cohorts
        for group, colour in RISK_COLOURS.items()
    }
    sheet.key((f"{group.capitalize()}: {cohort_title(cohort)}", ink) for (cohort, group), ink in inks.items())
    # The plain p-value of a cutoff that was searched for is far too small.
    searched = cohorts[0] in OPTIMISTIC_COHORTS
    notes = [
        "" if math.isnan(p) else p_phrase(p) for p in strongest.rows(cohorts[0])["p_corrected" if searched else "p"]
    ]
    test = f"log-rank tests in {cohort_label(cohorts[0])}" + (", corrected for the cutoff search" if searched else "")
    sheet.remark(f"High meets the condition under each name. The p-values are {test}.")
    longest = table["time"][table["cohort"] == cohorts[0]].max()
    x, y = linear(0, longest, material.time_label, steps=4), unit(outcome_label(table), steps=2)
    curves = curves_of(table, "marker")
    for marker, panel in _multiples(sheet, strongest.markers, strongest.conditions(), notes, x, y):
        for (cohort, group), ink in reversed(inks.items()):
            if curve := curves.get((marker, cohort, group)):
                curve.draw(panel, ink)
    legend = (
        "How patients fared on each side of each feature's cutoff, which comes from the training patients. High means "
        f"that the feature meets the condition under its name, not that the risk is high. The p-values are {test}. "
        "They do not allow for the number of features, so expect some small ones by chance; the table's q-values do."
    )
    title = f"{'Cumulative incidence' if has_competing(table) else 'Kaplan-Meier curves'} by each feature"
    yield Plate("marker_survival", title, legend + _caveats(strongest, cohorts), sheet)


def _cutoff(value: float) -> str:
    """A cutoff is a value that somebody had, so a short one is shown as it is."""
    exact = f"{value:g}"
    return exact if len(exact) <= 6 and "e" not in exact else number(value, 4)


def _two_cohorts(material: Material, table: pd.DataFrame) -> list[str]:
    """The first held-out cohort, if there is one, and training. A small panel can show no more."""
    cohorts = material.cohorts_in(table)
    return list(dict.fromkeys([cohorts[0], "training"])) if cohorts else []


def _caveats(strongest: Strongest, cohorts: Sequence[str]) -> str:
    others = " The other cohorts are in the tables." if set(strongest.table["cohort"]) - set(cohorts) else ""
    return strongest.caveat + others + optimism(cohorts)


def _multiples(
    sheet: Sheet, markers: Sequence[str], conditions: Sequence[str], notes: Sequence[str], x: Scale, y: Scale
) -> Iterator[tuple[str, Panel]]:
    first = sheet.bottom
    cell, lines = (WIDTH - 2 * MARGIN - _AXIS_ROOM) / _COLUMNS, math.ceil(len(markers) / _COLUMNS)
    for index, (marker, condition, note) in enumerate(zip(markers, conditions, notes, strict=True)):
        line, column = divmod(index, _COLUMNS)
        top = first + _HEADING + line * (_HEADING + _HEIGHT)
        box = Box(MARGIN + _AXIS_ROOM + column * cell, top, cell - 14, _HEIGHT)
        sheet.text(box.left, top - 19, marker, size=SMALL, room=box.width, bold=True)
        sheet.text(box.left, top - 7, condition, size=SMALL, room=box.width - 44, colour=MUTED)
        sheet.text(box.right, top - 7, note, "right", size=SMALL)
        panel = Panel(sheet, box, replace(x, label=""), replace(y, label=""))
        yield marker, panel.frame(x_numbers=index + _COLUMNS >= len(markers), y_numbers=not column)
    bottom = first + lines * (_HEADING + _HEIGHT)
    sheet.text(MARGIN + _AXIS_ROOM + cell * min(len(markers), _COLUMNS) / 2, bottom + 26, x.label, "center", room=220)
    sheet.text(MARGIN + 6, (first + _HEADING + bottom) / 2, y.label, "center", upright=True)
    sheet.bottom = bottom + 40
