"""The first paper's comparison of classifiers, as one picture."""

from collections.abc import Iterator

import numpy as np

from panelsmith.config.methods import PANELS
from panelsmith.report.figures.material import Material, Plate
from panelsmith.report.figures.panels import Box, Panel
from panelsmith.report.figures.scales import linear, rows
from panelsmith.report.figures.sheet import MARGIN, WIDTH, Sheet
from panelsmith.report.figures.style import BLACK, GREY, REFERENCE, VERMILION, Ink, dots
from panelsmith.report.words import classifier_label, panel_label

_NAMES_ROOM, _ROW = 125.0, 15.0
_NESTED, _PUBLISHED = dots(BLACK, size=6.5), dots(VERMILION, "D", 5, hollow=True)


def comparison(material: Material) -> Iterator[Plate]:
    table = material.table("holdout", "auc")
    if table.empty:
        return
    classifiers, fractions = list(dict.fromkeys(table["classifier"])), sorted(set(table["train_fraction"]))
    panels = [name for name in PANELS if name in set(table["panel"])]
    aucs = table.set_index(["protocol", "train_fraction", "panel", "classifier"])["auc"].to_dict()
    sheet, row = Sheet(), np.arange(len(classifiers))
    sheet.key(
        [
            ("Nested: markers chosen in each split", _NESTED),
            ("Published: markers chosen on all patients (optimistic)", _PUBLISHED),
            ("Chance", REFERENCE),
        ]
    )
    x, cell = linear(min(table["auc"].min(), 0.5), 1, steps=6), (WIDTH - 2 * MARGIN - _NAMES_ROOM) / len(panels)
    for column, name in enumerate(panels):
        sheet.text(MARGIN + _NAMES_ROOM + column * cell, sheet.bottom + 8, f"{panel_label(name)} panel", bold=True)
    for fraction in fractions:
        top = sheet.bottom + 30
        sheet.text(MARGIN + _NAMES_ROOM - 6, top - 8, f"Trained on {100 * fraction:.3g}%", "right", bold=True)
        for column, name in enumerate(panels):
            box = Box(MARGIN + _NAMES_ROOM + column * cell, top, cell - 14, _ROW * len(classifiers))
            panel = Panel(sheet, box, x, rows(len(classifiers))).frame()
            panel.upright(0.5, REFERENCE)
            if not column:
                panel.name_rows([classifier_label(each) for each in classifiers], _NAMES_ROOM - 6)
            nested, published = (
                [aucs.get((protocol, fraction, name, each), np.nan) for each in classifiers]
                for protocol in ("nested", "published")
            )
            panel.segments((nested, published), (row, row), Ink(GREY, 1.2))
            panel.points(published, row, _PUBLISHED)
            panel.points(nested, row, _NESTED)
        sheet.bottom = box.bottom + 8
    sheet.text((WIDTH + _NAMES_ROOM) / 2, sheet.bottom + 18, "Mean AUC in the test patients", "center")
    sheet.bottom += 26
    legend = (
        "Each classifier on each panel, over repeated random splits into training and test patients. Trust the black "
        "dots. For the open diamonds the test patients helped to choose the markers, as in the published protocol, and "
        "the gap between the two is the optimism that this brings. Small differences between rows are noise, and the "
        "best of so many is itself optimistic. An empty panel scores 0.5. The tables give sensitivity and specificity."
    )
    yield Plate("comparison", "Classifiers compared", legend, sheet)
