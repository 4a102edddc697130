"""Matplotlib's axes at about half their cost.

An axis keeps five artists for each tick, and making those took most of a report's time. These make one tick, and draw
it at each place. So all ticks of an axis look alike, there are no minor ones, and a label is placed by `frame`.
"""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase


class _OneTick(Axis):
    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        [tick], places = self.get_major_ticks(1), self.get_majorticklocs().tolist()
        low, high = sorted(self.get_view_interval())
        for place, label in zip(places, self.get_major_formatter().format_ticks(places), strict=True):
            if low <= place <= high:
                tick.update_position(place)
                tick.label1.set_text(label)
                tick.label2.set_text(label)
                tick.draw(renderer)
        self.label.draw(renderer)

    def set_tick_params(self, which: str = "major", reset: bool = False, **style: Any) -> None:
        if which != "minor":
            super().set_tick_params("major", reset, **style)

    def set_clip_path(self, *_: object, **__: object) -> None:
        """It would make ticks, only to clip grid lines that end at the frame."""


class _X(_OneTick, XAxis):
    pass


class _Y(_OneTick, YAxis):
    pass


class QuickAxes(Axes):
    def _init_axis(self) -> None:
        """As in matplotlib's example of a custom projection."""
        self.xaxis, self.yaxis = _X(self, clear=False), _Y(self, clear=False)
        for side, axis in ("bottom", self.xaxis), ("top", self.xaxis), ("left", self.yaxis), ("right", self.yaxis):
            self.spines[side].register_axis(axis)
