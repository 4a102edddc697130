"""Reads one spectrum from a file, whatever its name ends in."""

import json
from pathlib import Path

import numpy as np
from zlib_ng import gzip_ng, zlib_ng

from panelsmith.ingest.spectra.spectrum import Spectrum, SpectrumError
from panelsmith.ingest.spectra.text import parse_text

_GZIP = b"\x1f\x8b"


def read_spectrum(path: Path) -> Spectrum:
    """The points of positive mass, in rising order. Ciphergen's exports start below zero."""
    try:
        content = path.read_bytes()
        if content.startswith(_GZIP):
            content = gzip_ng.decompress(content)
    except (gzip_ng.BadGzipFile, EOFError, zlib_ng.error):
        raise SpectrumError("is a damaged or incomplete gzip file. Copy or export it again.") from None
    except OSError as error:
        raise SpectrumError(f"cannot be opened ({error.strerror}). Check its path in the sample sheet.") from None

    # Only digits and punctuation matter, so it is enough to tell UTF-16 from the encodings that extend ASCII.
    text = content.decode(json.detect_encoding(content), errors="replace")
    if text.lstrip().startswith("<"):
        from panelsmith.ingest.spectra.markup import parse_markup  # pyteomics takes a second to import

        return _in_order(parse_markup(content))
    return _in_order(parse_text(text))


def _in_order(spectrum: Spectrum) -> Spectrum:
    mass, intensity = spectrum
    finite = np.isfinite(mass) & np.isfinite(intensity)
    if not finite.all():
        raise SpectrumError(f"has a missing or infinite value at point {np.argmin(finite) + 1:,}. Export it again.")
    positive = mass > 0
    mass, intensity = mass[positive], intensity[positive]
    if len(mass) < 2:
        raise SpectrumError("holds no spectrum: it has fewer than two points of positive mass. Export it again.")
    if mass[0] > mass[-1]:
        mass, intensity = mass[::-1], intensity[::-1]
    falls = np.flatnonzero(mass[1:] < mass[:-1])
    if len(falls):
        raise SpectrumError(
            f"has masses out of order, at {mass[falls[0]]:g} and {mass[falls[0] + 1]:g}. "
            "Give each spectrum a file of its own, with the mass first and then the intensity."
        )
    return Spectrum(mass, intensity)
