"""A plotting area on a sheet, and grids of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from panelsmith.arrays import Floats
from panelsmith.report.figures.scales import Scale, tick_label
from panelsmith.report.figures.sheet import LINE, MARGIN, WIDTH, Sheet
from panelsmith.report.figures.style import GRID, MUTED, RULE, SMALL, Ink

Y_AXIS_ROOM, X_AXIS_ROOM, TITLE_ROOM = 58.0, 38.0, 22.0
_TICK = 3.0
# Marks within this share of their size of each other read as one.
_OVERLAP = 0.7


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height


@dataclass(frozen=True)
class Panel:
    """Its methods take data, not points."""

    sheet: Sheet
    box: Box
    x: Scale
    y: Scale

    def across(self, x: ArrayLike) -> Floats:
        return self.box.left + self.box.width * self.x.share(x)

    def down(self, y: ArrayLike) -> Floats:
        return self.box.bottom - self.box.height * self.y.share(y)

    def frame(self, title: str = "", *, x_numbers: bool = True, y_numbers: bool = True) -> "Panel":
        """The grid, the axes and their labels. Call it first, so that the data lies on top."""
        sheet, box, xs, ys = self.sheet, self.box, self.across(self.x.ticks), self.down(self.y.ticks)
        sheet.draw(_pairs(xs, xs), _pairs(np.full_like(xs, box.top), box.bottom + _TICK), GRID)
        sheet.draw(_pairs(np.full_like(ys, box.left - _TICK), box.right), _pairs(ys, ys), GRID)
        sheet.draw([box.left, box.left, box.right], [box.top, box.bottom, box.bottom], RULE)
        if x_numbers:
            for tick, x in zip(self.x.ticks, xs, strict=True):
                sheet.text(x, box.bottom + 10, tick_label(tick), "center", size=SMALL, colour=MUTED)
        if y_numbers:
            for tick, y in zip(self.y.ticks, ys, strict=True):
                sheet.text(box.left - 5, y, tick_label(tick), "right", size=SMALL, colour=MUTED)
        if self.x.label:
            sheet.text(box.left + box.width / 2, box.bottom + 25, self.x.label, "center", room=box.width + 50)
        if self.y.label:
            middle = box.top + box.height / 2
            sheet.text(box.left - 46, middle, self.y.label, "center", room=box.height + 70, upright=True)
        if title:
            sheet.text(box.left, box.top - 10, title, room=box.width, bold=True)
        return self

    def line(self, x: ArrayLike, y: ArrayLike, ink: Ink) -> None:
        """What leaves the panel is cut off."""
        box = self.box
        within = Bbox.from_bounds(box.left, box.top, box.width, box.height)
        self.sheet.draw(self.across(x), self.down(y), ink, None if ink.shape else within)

    def points(self, x: ArrayLike, y: ArrayLike, ink: Ink) -> None:
        """Of marks that would hide each other only one is drawn, so a figure's weight has a bound."""
        places = np.c_[self.across(x), self.down(y)]
        places = places[np.isfinite(places).all(axis=1)]
        shown = np.unique((places / (_OVERLAP * ink.size)).round(), axis=0, return_index=True)[1]
        self.sheet.draw(places[shown, 0], places[shown, 1], replace(ink, width=0, dashes=()))

    def segments(self, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], ink: Ink) -> None:
        """Separate strokes, each from (x[0], y[0]) to (x[1], y[1])."""
        x0, x1, y0, y1 = np.broadcast_arrays(*map(np.atleast_1d, (*x, *y)))
        self.line(_pairs(x0, x1), _pairs(y0, y1), Ink(ink.colour, ink.width, ink.dashes))

    def level(self, y: float, ink: Ink) -> None:
        self.segments((self.x.low, self.x.high), (y, y), ink)

    def upright(self, x: float, ink: Ink) -> None:
        self.segments((x, x), (self.y.low, self.y.high), ink)

    def band(self, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, opacity: float = 0.16) -> None:
        edges = np.c_[self.across(x), self.down(low), self.down(high)]
        xs, lows, highs = edges[np.isfinite(edges).all(axis=1)].T
        if len(xs):
            self.sheet.fill(np.r_[xs, xs[::-1]], np.r_[lows, highs[::-1]], colour, opacity)

    def name_rows(self, names: Sequence[str], room: float) -> None:
        for name, y in zip(names, self.down(range(len(names))), strict=True):
            self.sheet.text(self.box.left - 6, y, name, "right", size=SMALL, room=room)

    def footnote(self, row: int) -> float:
        """How far down the sheet a line of text under the x axis goes."""
        return self.box.bottom + X_AXIS_ROOM + (row + 0.4) * (LINE - 2)


def grid(
    sheet: Sheet, count: int, *, columns: int, height: float, notes: int = 0, left: float = Y_AXIS_ROOM
) -> Iterator[Box]:
    """Boxes in rows, with room for their titles, their axes and `notes` lines of text under each."""
    cell = (WIDTH - 2 * MARGIN) / columns
    for first in range(0, count, columns):
        top, filled = sheet.bottom + TITLE_ROOM, min(columns, count - first)
        sheet.bottom = top + height + X_AXIS_ROOM + notes * (LINE - 2) + (8 if notes else 0)
        start = MARGIN + (cell * (columns - count) / 2 if count < columns else 0)
        yield from (Box(start + column * cell + left, top, cell - left - 14, height) for column in range(filled))


def single(sheet: Sheet, height: float) -> Box:
    return next(grid(sheet, 1, columns=1, height=height))


def squares(sheet: Sheet, count: int) -> Iterator[Box]:
    columns = 2 if count in (1, 2, 4) else 3
    return grid(sheet, count, columns=columns, height=230 if columns == 2 else 163)


def _pairs(start: ArrayLike, end: ArrayLike) -> Floats:
    return np.column_stack(np.broadcast_arrays(start, end, np.nan)).ravel()
