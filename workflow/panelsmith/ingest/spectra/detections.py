"""What detection hands on."""

from dataclasses import dataclass, field
from typing import IO, NamedTuple

import numpy as np

from panelsmith.arrays import Floats

# A spectrum may stop short of either end of the mass range by this share of the mass.
_SHORTFALL = 0.01


@dataclass(frozen=True, eq=False)
class Detection:
    """One spectrum's peaks at the first signal-to-noise ratio: their uncalibrated masses, the clearest peak first.

    `extent` is its lowest and highest mass. `left_out` says why a sound file is of no use.
    """

    path: str
    fraction: str
    extent: tuple[float, float]
    peaks: Floats = field(default_factory=lambda: np.empty(0))
    left_out: str = ""

    def shortfall(self, mass_range: tuple[float, float]) -> str:
        """The refusal of a spectrum that misses part of the range, whose ion current could not be compared."""
        low, high = mass_range
        if self.extent[0] <= low * (1 + _SHORTFALL) and self.extent[1] >= high * (1 - _SHORTFALL):
            return ""
        return (
            f"{self.path} covers {self.extent[0]:,.0f} to {self.extent[1]:,.0f} Da, but peaks are measured from "
            f"{low:,.0f} to {high:,.0f} Da. Export it in full, remove its row from the sample sheet, "
            "or train with a narrower 'mass_range' under 'spectra'."
        )


@dataclass(frozen=True, eq=False)
class Detections:
    """A batch. Its scratch file holds a Trace for each of `spectra` that is not left out, in the same order.

    `problems` has a sentence for each file that is refused. They are raised once all batches are in.
    """

    spectra: tuple[Detection, ...]
    problems: tuple[str, ...] = ()


class Trace(NamedTuple):
    """A spectrum above its baseline, from cell `start` on. `summits` are the positions of its peaks at either ratio."""

    start: int
    signal: Floats
    summits: Floats

    @property
    def positions(self) -> Floats:
        return np.arange(self.start, self.start + len(self.signal), dtype=np.float64)

    def write(self, file: IO[bytes]) -> None:
        file.write(np.concatenate([[self.start, len(self.signal), len(self.summits)], self.signal, self.summits]).data)

    @classmethod
    def read(cls, file: IO[bytes]) -> "Trace":
        def numbers(count: float) -> Floats:
            return np.frombuffer(file.read(8 * int(count)))

        start, cells, summits = numbers(3)
        return cls(int(start), numbers(cells), numbers(summits))
