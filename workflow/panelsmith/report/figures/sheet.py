"""A figure that grows downwards, measured in points from its top left corner.

An `Axes` costs tens of milliseconds, and a prognosis has over a hundred panels. So every mark goes straight onto one
matplotlib `Figure`, and no layout pass is needed.
"""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike

from panelsmith.report.figures.lettering import fitted, width_of
from panelsmith.report.figures.style import BLACK, MUTED, SMALL, TEXT, WHITE, Ink

WIDTH, MARGIN = 720.0, 8.0
LINE = 15.0
_POINTS_PER_INCH = 72
_KEY_SAMPLE, _KEY_GAP = 22.0, 12.0
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
Align = Literal["left", "center", "right"]


@contextmanager
def house_style() -> Iterator[None]:
    """Sheets are made and saved inside this, so that a user's matplotlibrc has no say."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams["font.sans-serif"] = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
        matplotlib.rcParams["svg.fonttype"] = "none"
        matplotlib.rcParams["text.parse_math"] = False
        # Text is saved as text, for the reader's fonts to draw, so a letter that ours lack is not lost.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


class Sheet:
    """`bottom` is where the next thing goes."""

    def __init__(self) -> None:
        self.bottom = MARGIN
        self._figure = Figure(dpi=_POINTS_PER_INCH)
        self._downwards = Affine2D()

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: Align = "left",
        *,
        size: float = TEXT,
        room: float = WIDTH - 2 * MARGIN,
        colour: str = BLACK,
        bold: bool = False,
        upright: bool = False,
    ) -> None:
        """One line, whose middle is at `y`; or at `x`, if it is `upright`."""
        x, y = (x + size / 3, y) if upright else (x, y + size / 3)
        artist = Text(
            round(x, 1),
            round(y, 1),
            fitted(text, size, room),
            color=colour,
            horizontalalignment=align,
            rotation=90 * upright,
            rotation_mode="anchor",
            fontsize=size,
            fontweight="bold" if bold else "normal",
            transform=self._downwards,
        )
        self._figure.add_artist(artist)

    def draw(self, x: ArrayLike, y: ArrayLike, ink: Ink, within: Bbox | None = None) -> None:
        """A NaN breaks the line."""
        line = Line2D(
            np.round(np.asarray(x), 1),
            np.round(np.asarray(y), 1),
            color=ink.colour,
            linewidth=ink.width,
            linestyle=(0, ink.dashes) if ink.dashes else "-" if ink.width else "",
            solid_capstyle="butt",
            marker=ink.shape,
            markersize=ink.size,
            markerfacecolor=WHITE if ink.hollow else ink.colour,
            markeredgewidth=1.1 if ink.hollow else 0,
            snap=False,
            transform=self._downwards,
        )
        if within:
            line.set_clip_box(TransformedBbox(within, self._downwards))
        self._figure.add_artist(line)

    def fill(self, x: ArrayLike, y: ArrayLike, colour: str, opacity: float) -> None:
        corners = np.c_[x, y].round(1)
        area = Polygon(corners, color=colour, alpha=opacity, linewidth=0, zorder=Line2D.zorder)
        area.set_transform(self._downwards)
        self._figure.add_artist(area)

    def key(self, entries: Iterable[tuple[str, Ink]]) -> None:
        x = MARGIN
        for name, ink in entries:
            label = fitted(name, TEXT, WIDTH / 2)
            needed = _KEY_SAMPLE + 5 + width_of(label, TEXT)
            if x + needed > WIDTH - MARGIN:
                x, self.bottom = MARGIN, self.bottom + LINE
            y = self.bottom + LINE / 2
            if ink.width:
                self.draw([x, x + _KEY_SAMPLE], [y, y], Ink(ink.colour, ink.width, ink.dashes))
            if ink.shape:
                self.draw([x + _KEY_SAMPLE / 2], [y], ink)
            self.text(x + _KEY_SAMPLE + 5, y, label)
            x += needed + _KEY_GAP
        self.bottom += LINE + 6

    def remark(self, text: str) -> None:
        self.text(MARGIN, self.bottom + 3, text, size=SMALL, colour=MUTED)
        self.bottom += LINE

    def svg(self, name: str) -> str:
        """The same bytes each time. `name` salts the ids, so that figures can share a page."""
        height = round(self.bottom + MARGIN)
        self._figure.set_size_inches(WIDTH / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
        self._downwards.clear().scale(1, -1).translate(0, height)
        saved = io.StringIO()
        with matplotlib.rc_context({"svg.hashsalt": name}):
            FigureCanvasSVG(self._figure).print_figure(saved, format="svg", metadata=_NO_METADATA)
        svg = saved.getvalue()
        # Groups are numbered from 1 in every figure, and nothing refers to them.
        return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
