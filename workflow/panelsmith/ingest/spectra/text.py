"""Spectra as two columns of text."""

import re

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.ingest.records import Spectrum
from panelsmith.messages import InputError

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?"
_FIRST_ROW = re.compile(rf'^[ \t,;|"]*({_NUMBER}([ \t,;|"]+){_NUMBER})[-+\d.eE \t,;|"\r]*$', re.MULTILINE | re.ASCII)
_INTENSITY_FIRST = re.compile(r'(?:^|\n)\W*intensity[ \t,;|"]+(?:mass|m/?z)\W*\Z', re.I)


def parse_text(text: str) -> Spectrum:
    """The points start at the first row of numbers. Titles, comments and a header may stand above it."""
    if not text or text.isspace():
        raise InputError("is empty. Export it again, or remove its row from the sample sheet.")
    text = text.rstrip()
    if "\n" not in text:
        text = text.replace("\r", "\n")
    first = _FIRST_ROW.search(text)
    if not first:
        raise InputError("is not mzML, mzXML or text with two columns of numbers. Export it as one of these.")
    rows = _with_spaces(text[first.start() :], comma_delimits="," in first[2]).split("\n")
    try:
        points = np.loadtxt(rows, comments=None, ndmin=2)
    except ValueError:
        row = text.count("\n", 0, first.start()) + _first_fault(rows)
        written = text.split("\n")[row].rstrip()
        raise InputError(
            f"has {written[:60]!r} in line {row + 1:,}. "
            "Each line needs a mass and an intensity, as plain numbers with no thousands separator."
        ) from None
    spectrum = _two_columns(points)
    return Spectrum(*reversed(spectrum)) if _INTENSITY_FIRST.search(text[: first.start()][-200:]) else spectrum


def _with_spaces(body: str, *, comma_delimits: bool) -> str:
    """With spaces between cells, and decimal points. Beside a point, a comma in a number is left to be refused."""
    if "." not in body:
        parts = body.split('"')
        numbers = slice(1, None, 2) if comma_delimits else slice(None)
        parts[numbers] = [part.replace(",", ".") for part in parts[numbers]]
        body = " ".join(parts)
    for mark in ';|"\r,' if comma_delimits else ';|"\r':
        body = body.replace(mark, " ")
    return body


def _first_fault(rows: list[str]) -> int:
    """The first row that is neither blank nor as many numbers as the first."""
    sound = re.compile(rf"\s*(?:(?:{_NUMBER}(?:\s+|$)){{{len(rows[0].split())}}})?", re.ASCII)
    return next((at for at, row in enumerate(rows) if "," in row or not sound.fullmatch(row)), 0)


def _two_columns(points: Floats) -> Spectrum:
    # R and pandas write row numbers unless told not to.
    if points.shape[1] == 3 and np.array_equal(points[:, 0], np.arange(len(points)) + (points[0, 0] == 1)):
        points = points[:, 1:]
    if points.shape[1] != 2:
        raise InputError(
            f"does not have two columns, but {points.shape[1]}. "
            "Give each spectrum a file of its own, with the mass, then the intensity, and no thousands separator."
        )
    return Spectrum(points[:, 0], points[:, 1])
