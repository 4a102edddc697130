"""What an axis spans, and where its ticks go."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from panelsmith.arrays import Floats
from panelsmith.report.words import MINUS, number

_ROUND_STEPS = (1, 2, 5, 10)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: tuple[float, ...] = ()
    label: str = ""
    log: bool = False

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies, from 0 to 1."""
        points = np.r_[self.low, self.high, np.ravel(np.asarray(values, dtype=np.float64))]
        if self.log:
            points = np.log(points.clip(np.finfo(np.float64).tiny))
        return np.asarray((points[2:] - points[0]) / (points[1] - points[0]))


def linear(low: float, high: float, label: str = "", *, steps: int = 6, whole: bool = False) -> Scale:
    """With a little room at both ends, so that nothing is drawn on the frame."""
    high = high if high > low else low + 1
    room = (high - low) / 40
    ticks = np.asarray(MaxNLocator(steps, steps=_ROUND_STEPS, integer=whole).tick_values(low, high))
    # Numbers at risk are counted at the ticks, where 0.6000000000000001 would miss the patients followed to 0.6.
    exact = (float(f"{tick:.12g}") for tick in ticks if low - room <= tick <= high + room)
    return Scale(low - room, high + room, tuple(exact), label)


def unit(label: str = "", *, steps: int = 5) -> Scale:
    return linear(0, 1, label, steps=steps)


def logarithmic(low: float, high: float, label: str = "", *, steps: int = 6) -> Scale:
    """Ticks at 1, 2 and 5 times a power of ten where they fit, and else at evenly spaced powers."""
    room = max((high / low) ** 0.03, 1.05)
    low, high = low / room, high * room
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [tick for power in powers for digit in (1, 2, 5) if low <= (tick := digit * 10.0**power) <= high]
    if len(ticks) > steps + 1:
        stride = math.ceil(math.log10(high / low) / steps)
        ticks = [10.0**power for power in powers if power % stride == 0 and low <= 10.0**power <= high]
    return Scale(low, high, tuple(ticks), label, log=True)


def rows(count: int) -> Scale:
    """Rows 0 to `count` − 1, from the top down."""
    return Scale(count - 0.5, -0.5)


def tick_label(value: float) -> str:
    if value and not 1e-4 <= abs(value) < 1e7:
        return number(value, 2).replace(".0 ", " ").removeprefix("1 \N{MULTIPLICATION SIGN} ")
    return f"{value:z,.8g}".replace("-", MINUS)
