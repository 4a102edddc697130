"""A spectrum as its file holds it."""

from typing import NamedTuple

from panelsmith.arrays import Floats


class Spectrum(NamedTuple):
    mass: Floats
    intensity: Floats


class SpectrumError(Exception):
    """Why a file is refused, and the remedy: the words that follow its name."""
