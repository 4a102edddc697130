"""Spectra as two columns of text."""

import re
import struct
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError

from panelsmith.arrays import Floats
from panelsmith.ingest.spectra.spectrum import Spectrum, SpectrumError

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][-+]?\d+)?"
_FIRST_ROW = re.compile(rf'^[ \t,;|"]*({_NUMBER}([ \t,;|"]+){_NUMBER})[-+\d.eE \t,;|"\r]*$', re.MULTILINE | re.ASCII)
# Most of the time from file to peak matrix goes here, and this takes half as long as numpy's or pandas' readers.
_NUMBERS = TypeAdapter(Annotated[list[float], FailFast()])


def parse_text(text: str) -> Spectrum:
    """The points start at the first row of numbers. Titles, comments and a header may stand above it."""
    if not text or text.isspace():
        raise SpectrumError("is empty. Export it again, or remove its row from the sample sheet.")
    text = text.rstrip()
    if "\n" not in text:
        text = text.replace("\r", "\n")
    first = _FIRST_ROW.search(text)
    if not first:
        raise SpectrumError("is not mzML, mzXML or text with two columns of numbers. Export it as one of these.")
    body = _with_spaces(text[first.start() :], comma_delimits="," in first[2])
    columns, cells = len(body[: len(first[0])].split()), body.split()
    if len(cells) != columns * (body.count("\n") + 1):
        _check_rows(text, first.start(), body, columns)
    try:
        numbers = np.frombuffer(struct.pack(f"{len(cells)}d", *_NUMBERS.validate_python(cells)))
    except ValidationError:
        _check_rows(text, first.start(), body, columns)
        raise
    return _two_columns(numbers.reshape(-1, columns))


def _with_spaces(body: str, *, comma_delimits: bool) -> str:
    """With spaces between cells, and decimal points. Beside a point, a comma in a number is left to be refused."""
    if "." not in body:
        parts = body.split('"')
        numbers = slice(1, None, 2) if comma_delimits else slice(None)
        parts[numbers] = [part.replace(",", ".") for part in parts[numbers]]
        body = " ".join(parts)
    for mark in ';|"' + "," * comma_delimits:
        body = body.replace(mark, " ")
    return body


def _check_rows(text: str, start: int, body: str, columns: int) -> None:
    """Refuses the first row that is neither blank nor as many numbers as the first."""
    lines = zip(text[start:].split("\n"), body.split("\n"), strict=False)
    for number, (written, row) in enumerate(lines, start=text.count("\n", 0, start) + 1):
        try:
            sound = len(_NUMBERS.validate_python(row.split())) in {0, columns}
        except ValidationError:
            sound = False
        if not sound:
            raise SpectrumError(
                f"has {written.rstrip()[:60]!r} in line {number:,}. "
                "Each line needs a mass and an intensity, as plain numbers with no thousands separator."
            )


def _two_columns(points: Floats) -> Spectrum:
    # R and pandas write row numbers unless told not to.
    if points.shape[1] == 3 and np.array_equal(points[:, 0], np.arange(len(points)) + (points[0, 0] == 1)):
        points = points[:, 1:]
    if points.shape[1] != 2:
        raise SpectrumError(
            f"does not have two columns, but {points.shape[1]}. "
            "Give each spectrum a file of its own, with the mass, then the intensity, and no thousands separator."
        )
    return Spectrum(points[:, 0], points[:, 1])
