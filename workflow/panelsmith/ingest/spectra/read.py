"""Reads one spectrum from a file, whatever its name ends in. Only Bruker's are known by their name."""

from pathlib import Path

import numpy as np

from panelsmith.ingest.files import encoding_of, unpacked
from panelsmith.ingest.records import Spectrum
from panelsmith.ingest.spectra.bruker import COUNTS, read_bruker
from panelsmith.ingest.spectra.text import parse_text
from panelsmith.messages import InputError

_MOST_MISPLACED = 0.01


def read_spectrum(path: Path) -> Spectrum:
    """The points of positive mass, in rising order. Ciphergen's exports start below zero."""
    if path.name == COUNTS:
        return _in_order(read_bruker(path))
    content = unpacked(path, "bytes of a spectrum")
    # Only digits and punctuation matter, so a title in another encoding may be garbled.
    text = content.decode(encoding_of(content), errors="replace").lstrip("\ufeff")
    if text.lstrip().startswith("<"):
        from panelsmith.ingest.spectra.markup import parse_markup  # pyteomics takes a second to import

        return _in_order(parse_markup(content))
    return _in_order(parse_text(text))


def _in_order(spectrum: Spectrum) -> Spectrum:
    mass, intensity = spectrum
    finite = np.isfinite(mass) & np.isfinite(intensity)
    if not finite.all():
        raise InputError(f"has a missing or infinite value at point {np.argmin(finite) + 1:,}. Export it again.")
    positive = mass > 0
    mass, intensity = mass[positive], intensity[positive]
    if len(mass) < 2:
        raise InputError("holds no spectrum: it has fewer than two points of positive mass. Export it again.")
    if mass[0] > mass[-1]:
        mass, intensity = mass[::-1], intensity[::-1]
    falls = np.flatnonzero(mass[1:] < mass[:-1])
    if len(falls):
        order = np.argsort(mass, kind="stable")
        # mzML promises no order, and converters swap a few neighbours. More is two spectra, or the wrong column.
        if np.count_nonzero(order != np.arange(len(mass))) <= _MOST_MISPLACED * len(mass):
            return Spectrum(mass[order], intensity[order])
        raise InputError(
            f"has masses out of order, at {mass[falls[0]]:g} and {mass[falls[0] + 1]:g}. "
            "Give each spectrum a file of its own, with the mass first and then the intensity."
        )
    return Spectrum(mass, intensity)
