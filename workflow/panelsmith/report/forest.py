"""Forest plots: a row for each feature or model, with its estimate on an axis and in words."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.inks import REFERENCE, Ink, dots
from panelsmith.report.lettering import fitted
from panelsmith.report.plots import TEXT, Margins, Span, frame, grid, note

MOST_FEATURES, NAMES_ROOM = 40, 170.0
ARROWS = " An arrowhead marks a value beyond the axis."
# One wild interval must not squeeze all others into a dot.
_WIDEST_RATIO = 100.0


class Mark(NamedTuple):
    estimate: Interval
    note: str
    ink: Ink


def forest(
    names: Sequence[str],
    columns: Sequence[tuple[str, Sequence[Mark]]],
    x: Span,
    across: int = 2,
    null: float = 0,
    headings: Collection[int] = (),
) -> tuple[Figure, list[Axes]]:
    """`columns` has the title and the marks of each axes, and `across` of them stand side by side.

    A line marks `null`, or a ratio of 1. The rows in `headings` are named in bold.
    """
    across = min(len(columns), across)
    figure, axes = grid(len(columns), across, 14 * len(names), {}, Margins(left=0, right=112, indent=NAMES_ROOM + 8))
    for index, (ax, (title, marks)) in enumerate(zip(axes, columns, strict=True)):
        frame(ax, x, ["" if row in headings else name for row, name in enumerate(names)])
        for row in () if index % across else headings:
            name = fitted(names[row], TEXT, NAMES_ROOM - 10)
            note(ax, name, (0, row), (-5, -3), xycoords=ax.get_yaxis_transform(), ha="right", weight="bold")
        note(ax, fitted(title, TEXT, ax.bbox.width + 90), (0, 1), (0, 7), size=TEXT, weight="bold")
        ax.tick_params(labelleft=not index % across)
        ax.axvline(1 if x.log else null, **REFERENCE)
        left, right = ax.get_xlim()
        for row, ((value, low, high), text, ink) in enumerate(marks):
            note(ax, text, (1, row), (7, -3), xycoords=ax.get_yaxis_transform())
            ax.plot(np.clip([low, high], left, right), [row, row], color=ink["color"], lw=1.2)
            if left <= value <= right:
                ax.plot(value, row, **ink, clip_on=False)
            under, over = np.fmin(value, low) < left, np.fmax(value, high) > right
            for end, shape, beyond in (left, "<", under), (right, ">", over):
                if beyond:
                    ax.plot(end, row, **dots(ink["color"], shape), clip_on=False)
    return figure, axes


def ratio_marks(table: pd.DataFrame, inks: Iterable[Ink]) -> list[Mark]:
    """From the columns hr, low and high."""
    ratios = [Interval(*row) for row in table[["hr", "low", "high"]].to_numpy(float)]
    return [Mark(ratio, words.ratio(*ratio, show=_short), ink) for ratio, ink in zip(ratios, inks, strict=False)]


def ratio_span(table: pd.DataFrame) -> Span:
    ends = table[["hr", "low", "high"]].clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
    return Span("Hazard ratio (log scale)", min(ends.min().min(), 0.5), max(ends.max().max(), 2), log=True)


def _short(ratio: float) -> str:
    """Short enough for its column, however large or small."""
    if ratio < 0.01:
        return "<0.01"
    return ">999" if ratio > 999 else words.fixed(ratio, 0 if ratio >= 100 else 1 if ratio >= 10 else 2)
