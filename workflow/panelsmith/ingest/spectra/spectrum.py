"""A spectrum as its file holds it."""

from typing import NamedTuple

from panelsmith.arrays import Floats


class Spectrum(NamedTuple):
    mass: Floats
    intensity: Floats
