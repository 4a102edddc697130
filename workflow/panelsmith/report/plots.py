"""Grids of matplotlib's axes in one house style, and their SVG. Lengths are in points."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedFormatter, FixedLocator, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from panelsmith.report import words
from panelsmith.report.axes import QuickAxes
from panelsmith.report.inks import BLACK, FAINT, MUTED, Ink
from panelsmith.report.lettering import fitted, width_of
from panelsmith.report.results import Results

WIDTH, TEXT, SMALL = 720.0, 10.0, 9.0
_HOUSE_STYLE: dict[Any, dict[str, Any]] = {
    "font": {"size": TEXT, "sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]},
    "text": {"color": BLACK, "parse_math": False},
    "svg": {"fonttype": "none"},
    "axes": {"edgecolor": MUTED, "linewidth": 0.7, "grid": True, "axisbelow": True, "labelcolor": BLACK},
    "axes.spines": {"top": False, "right": False},
    "grid": {"color": FAINT, "linewidth": 0.7},
    "xtick": {"bottom": False, "labelcolor": MUTED, "labelsize": SMALL, "major.pad": 1},
    "ytick": {"left": False, "labelcolor": MUTED, "labelsize": SMALL, "major.pad": 1},
    "lines": {"linewidth": 1.6, "markersize": 5.5, "markeredgewidth": 0, "solid_capstyle": "butt"},
    "legend": {"frameon": False, "borderaxespad": 0, "columnspacing": 1.5},
}


class Plot(NamedTuple):
    name: str
    title: str
    legend: str
    figure: Figure
    folded: bool = False


Drawing = Callable[[Results], Iterable[Plot]]


@dataclass(frozen=True)
class Drawn:
    """`title` and `legend` are plain text. `svg` is one `<svg>` element, with ids that no other figure has.

    Only a figure for the Word file has a `png`.
    """

    name: str
    title: str
    legend: str
    svg: str
    folded: bool
    png: bytes


def draw(drawing: Drawing, results: Results, with_png: bool = False) -> list[Drawn]:
    """The same bytes each time: a user's matplotlibrc has no say."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        for group, settings in _HOUSE_STYLE.items():
            matplotlib.rc(group, **settings)
        # Text is saved as text, for the reader's fonts to draw, so a letter that ours lack is not lost.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        return [_drawn(plot, results, with_png and not plot.folded) for plot in drawing(results)]


def _drawn(plot: Plot, results: Results, with_png: bool) -> Drawn:
    # A figure's file travels without the report that says so.
    if results.study.simulated:
        plot.figure.text(0.99, 4 / plot.figure.bbox.height, "Simulated data", ha="right", size=SMALL, color=MUTED)
    return Drawn(plot.name, plot.title, plot.legend, _svg(plot), plot.folded, _png(plot.figure) if with_png else b"")


def _png(figure: Figure) -> bytes:
    """For the programs that cannot draw a Word file's SVG. At the width of its page, this is 220 dots to the inch."""
    saved = io.BytesIO()
    figure.savefig(saved, format="png", dpi=150, metadata={"Software": None}, pil_kwargs={"compress_level": 1})
    return saved.getvalue()


def _svg(plot: Plot) -> str:
    saved = io.StringIO()
    matplotlib.rcParams["svg.hashsalt"] = plot.name
    plot.figure.savefig(saved, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    # Groups are numbered from 1 in every figure, and nothing refers to them.
    svg = re.sub(r'<g id="[^"]*"', "<g", saved.getvalue()[saved.getvalue().index("<svg") :])
    # Nobody sees less than a tenth of a point. More digits would weigh, and give away a patient's exact time.
    return re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(\.\d)\d+", r"\1", path[0]), svg)


class Margins(NamedTuple):
    """Around each axes of a grid. `indent` is before the first column only, and `foot` under the last row."""

    left: float = 58
    right: float = 14
    above: float = 24
    below: float = 38
    indent: float = 8
    foot: float = 10


_USUAL = Margins()


def grid(
    count: int, columns: int, height: float, key: Mapping[str, Ink], margins: Margins = _USUAL
) -> tuple[Figure, list[Axes]]:
    """`count` axes of this `height`, under the legend `key`. Fixed margins spare a layout pass, which costs as much
    again as drawing.
    """
    left, right, above, below, indent, foot = margins
    labels = [fitted(label, TEXT, WIDTH / 2) for label in key]
    # A legend gives each label a line 2 letters long, 0.8 before the text and 1.5 after it.
    widths = [width_of(label, TEXT) + 4.3 * TEXT for label in labels]
    in_a_line = len(key) if sum(widths) < WIDTH else int(WIDTH // max(widths))
    rows, top = math.ceil(count / columns), 8 + (15 * math.ceil(len(key) / in_a_line) if key else 0)
    total, cell = top + rows * (above + height + below) + foot, (WIDTH - indent) / columns
    figure = Figure((WIDTH / 72, total / 72), dpi=72)
    if key:
        handles = [Line2D([], [], **ink) for ink in key.values()]
        figure.legend(handles, labels, loc="upper left", bbox_to_anchor=(0.005, 1 - 3 / total), ncols=in_a_line)
    start, width = indent + left + cell * max(columns - count, 0) / 2, cell - left - right
    cells = GridSpec(
        rows,
        min(columns, count),
        left=start / WIDTH,
        right=(start + cell * (min(columns, count) - 1) + width) / WIDTH,
        top=1 - (top + above) / total,
        bottom=(below + foot) / total,
        wspace=(left + right) / width,
        hspace=(above + below) / height,
    )
    return figure, [figure.add_subplot(cells[index], axes_class=QuickAxes) for index in range(count)]


def squares(count: int, key: Mapping[str, Ink]) -> tuple[Figure, list[Axes]]:
    return grid(count, 2, 230, key) if count in (1, 2, 4) else grid(count, 3, 163, key)


class Span(NamedTuple):
    """What an axis must show, in about `steps` steps."""

    label: str = ""
    low: float = 0
    high: float = 1
    steps: int = 5
    log: bool = False
    whole: bool = False


def frame(ax: Axes, x: Span, y: Span | Sequence[str], title: str = "", *, room: float = 160) -> None:
    """Call it before drawing. `y` may be the names of rows, from the top down, which get `room` each."""
    width, height = ax.bbox.size
    ax.set_xlim(_spanned(ax.xaxis, ax.set_xscale, x))
    ax.set_xlabel(fitted(x.label, TEXT, width + 50))
    # Matplotlib would otherwise measure every tick to place the labels, and again for the title.
    ax.xaxis.set_label_coords(0.5, -19 / height)
    ax.yaxis.set_label_coords(-38 / width, 0.5)
    ax.set_title(fitted(title, TEXT, width + 20), {"size": TEXT, "weight": "bold"}, "left", 7, y=1)
    if isinstance(y, Span):
        ax.set_ylim(_spanned(ax.yaxis, ax.set_yscale, y))
        ax.set_ylabel(fitted(y.label, TEXT, height + 70))
    else:
        ax.set_ylim(len(y) - 0.5, -0.5)
        # `set_yticks` would make a tick for each row.
        ax.yaxis.set_major_locator(FixedLocator(range(len(y))))
        ax.yaxis.set_major_formatter(FixedFormatter([fitted(name, SMALL, room) for name in y]))
        ax.tick_params("y", labelcolor=BLACK)


def _spanned(axis: Axis, set_scale: Callable[[str], None], span: Span) -> tuple[float, float]:
    """Sets the ticks, and gives limits with a little room, so that nothing is drawn on the frame."""
    low, high = span.low, span.high if span.high > span.low else span.low + 1
    if span.log:
        set_scale("log")
        digits = (1, 2, 5) if 3 * math.log10(high / low) <= span.steps + 1 else (1,)
        axis.set_major_locator(LogLocator(subs=digits, numticks=span.steps + 1))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(span.steps + 1, steps=(1, 2, 5, 10), integer=span.whole))
    axis.set_major_formatter(lambda value, _: words.tick(value))
    room = max((high / low) ** 0.03, 1.05) if span.log else (high - low) / 40
    return (low / room, high * room) if span.log else (low - room, high + room)


def note(ax: Axes, text: str, at: tuple[float, float], offset: tuple[float, float], **style: Any) -> None:
    """Small text, `offset` from a place on the axes. `at` is in shares of them, unless `xycoords` says otherwise."""
    style = Ink(xycoords=ax.transAxes, size=SMALL) | style
    ax.annotate(text, at, offset, textcoords="offset points", annotation_clip=False, **style)


def scatter(ax: Axes, x: ArrayLike, y: ArrayLike, ink: Ink) -> None:
    """Of marks that would hide each other only one is drawn, so a figure's weight has a bound."""
    points = np.c_[x, y]
    places = (ax.transData.transform(points) / (0.7 * ink["ms"])).round()
    ax.plot(*points[np.unique(places, axis=0, return_index=True)[1]].T, **ink)


def shortened(shown: Sequence[str], total: int, which: str) -> str:
    return f" The figure shows {len(shown)} of {words.count(total)} {which}." if len(shown) < total else ""
