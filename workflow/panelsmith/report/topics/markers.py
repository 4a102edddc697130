"""Each marker as a continuous term, alone and adjusted, and their volcano plot."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from panelsmith.messages import counted, listing
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import MARKER, NOTE, Column, P, Q, flag, numeric, text
from panelsmith.report.inks import BLUE, PALE, REFERENCE, VERMILION, dots
from panelsmith.report.lettering import fitted, width_of
from panelsmith.report.plots import SMALL, Plot, Span, frame, grid, note, scatter
from panelsmith.report.results import Results
from panelsmith.report.topic import Paragraph, Sentences, Topic

FDR = 0.05
_LEAST_P, _WIDEST_RATIO, _MOST_NAMED = 1e-100, 1000.0, 15
# The axis is the fold change where this share of the markers has one.
_MOSTLY = 0.95
_BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 0.5}


def sections(results: Results) -> Iterator[Section]:
    rows = results.table("markers", "marker")
    if not rows.empty:
        columns = [MARKER, flag("In the panel", "in_panel"), *effect_columns(results, Q), NOTE]
        legend = (
            f"Each {results.ratio} is for one SD of the marker's scale, in the training patients. Those of the "
            "smallest p-values tend to be too far from 1."
        )
        rising = rows.sort_values("p", kind="stable")
        shown = table(
            "markers-all", "Markers, by rising p", rising, columns, legend=legend, source="markers", folded=True
        )
        yield section("markers", "Each marker alone", [volcano, shown], words.Q_MEANS, finding=_finding(rows))


def sentences(results: Results) -> Sentences:
    if len(rows := results.table("markers")):
        adjusted = ", alone and adjusted for the covariates" if "adjusted_q" in rows else ""
        yield (
            Paragraph.STATISTICS,
            f"Each marker's {results.ratio} was estimated per standard deviation, on the log scale if it was "
            f"skewed{adjusted}, with Benjamini-Hochberg q-values.",
        )


TOPIC = Topic(sections, sentences, shared=("markers",))


def effect_columns(results: Results, *more: Column) -> list[Column]:
    """`more` follow the p-value."""

    def ratio(label: str, prefix: str) -> Column:
        return numeric(label, tuple(prefix + key for key in ("effect", "low", "high")), words.ratio)

    return [
        numeric("AUC (95% CI)", ("auc", "auc_low", "auc_high"), words.estimate),
        numeric("Fold change", "fold_change", words.number),
        text("Per SD of", "scale", lambda scale: "value" if scale == "value" else "log"),
        ratio(f"{results.ratio.capitalize()} (95% CI)", ""),
        P,
        *more,
        ratio("Adjusted (95% CI)", "adjusted_"),
        numeric("Adjusted p", "adjusted_p", words.p_value),
        numeric("Complete cases' p", "complete_p", words.p_value),
    ]


def _finding(rows: pd.DataFrame) -> Iterator[str]:
    def passed(prefix: str) -> str:
        names = rows[rows[f"{prefix}q"] <= FDR].sort_values(f"{prefix}p")["marker"]
        return f"{words.count(len(names))} ({listing(names)})" if len(names) else "none"

    yield (
        f"Of {counted(rows['p'].count(), 'marker')} tested as continuous terms in the training patients, {passed('')} "
        f"passed a false discovery rate of {FDR:g}."
    )
    if "adjusted_q" in rows and rows["adjusted_q"].notna().any():
        yield f"Adjusted for the covariates, {passed('adjusted_')} did."


def volcano(results: Results) -> Iterator[Plot]:
    if (rows := results.table("markers", "effect", "p")).empty:
        return
    panels = {"": "Alone"} | ({"adjusted_": "Adjusted for the covariates"} if rows["adjusted_p"].notna().any() else {})
    logarithms = results.frozen.normaliser and results.frozen.normaliser.logarithms
    folds = results.diagnosis and (rows["fold_change"] > 0).mean() >= _MOSTLY and not logarithms
    sizes = {
        prefix: rows["fold_change" if folds else f"{prefix}effect"].clip(1 / _WIDEST_RATIO, _WIDEST_RATIO)
        for prefix in panels
    }
    heights = {prefix: -np.log10(rows[f"{prefix}p"].clip(lower=_LEAST_P)) for prefix in panels}
    widest = max(1.2, *(np.fmax(size, 1 / size).max() for size in sizes.values()))
    label = "Median of cases over controls'" if folds else f"{results.ratio.capitalize()} per SD"
    x = Span(f"{label} (log scale)", 1 / widest, widest, log=True)
    y = Span("−log₁₀ p", 0, 1.06 * max(2, *(height.max() for height in heights.values())))
    inks = {
        f"q > {FDR:g}": dots(PALE, size=3.5),
        f"q ≤ {FDR:g}": dots(BLUE, size=4),
        "In the panel": dots(VERMILION, "D", 5),
    }
    figure, axes = grid(len(panels), len(panels), 250, inks)
    for ax, (prefix, title) in zip(axes, panels.items(), strict=True):
        frame(ax, x, y, title)
        if widest < 3:
            ax.set_xticks([tick for tick in (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2) if 1 / widest <= tick <= widest])
        ax.axvline(1, **REFERENCE)
        points = pd.DataFrame({"x": sizes[prefix], "y": heights[prefix], "name": rows["marker"]}).dropna()
        passed, member = (rows[f"{prefix}q"] <= FDR)[points.index], rows["in_panel"][points.index]
        for own, ink in zip((~passed & ~member, passed & ~member, member), inks.values(), strict=True):
            scatter(ax, points["x"][own], points["y"][own], ink)
        _name(ax, points[member].nlargest(_MOST_NAMED, "y"))
    legend = (
        "Each marker in the training patients: the size of its effect across, and the evidence for it upwards. "
        "Members of the panel are named where there is room. They were chosen for what they add to each other, so "
        "they need not be the strongest alone."
    )
    yield Plot("volcano", "Volcano plot", legend, figure)


def _name(ax: Axes, points: pd.DataFrame) -> None:
    """On whichever side is free."""
    taken: list[Bbox] = []
    for x, y, name in points.itertuples(index=False):
        label, (across, up) = fitted(name, SMALL, 80), ax.transData.transform((x, y))
        width = width_of(label, SMALL)
        for side in (1, -1) if x > 1 else (-1, 1):
            box = Bbox.from_bounds(across + 5 if side > 0 else across - 5 - width, up - 4.5, width, 9)
            if ax.bbox.x0 <= box.x0 and box.x1 <= ax.bbox.x1 + 10 and not box.count_overlaps(taken):
                taken.append(box)
                start = "left" if side > 0 else "right"
                note(ax, label, (x, y), (5 * side, -3), xycoords="data", ha=start, bbox=_BACKING)
                break
