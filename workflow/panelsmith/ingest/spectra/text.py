"""Spectra as two columns of text."""

import io
import re

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats
from panelsmith.ingest.spectra.spectrum import Spectrum, SpectrumError

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_CELL = rf'"? *{_NUMBER} *"?'
# In this order, since a comma may be a decimal mark, and spaces may pad any other delimiter.
_DELIMITERS = (";", "\t", "|", " ", ",")
_ROWS = {mark: re.compile(rf"[ {mark}]*{_CELL}(?:[ {mark}]*(?<=[{mark}]) *{_CELL})+[ {mark}]*") for mark in _DELIMITERS}
_MOST_HEADER_LINES = 500


def parse_text(text: str) -> Spectrum:
    """The points start at the first row of numbers. Titles, comments and a header may stand above it."""
    if not text.strip():
        raise SpectrumError("is empty. Export it again, or remove its row from the sample sheet.")
    header_lines, delimiter = _layout(text)
    decimal = "," if _has_decimal_commas(text, header_lines, delimiter) else "."
    try:
        points = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=r"\s+" if delimiter in " \t" else delimiter,
            decimal=decimal,
            header=None,
            skiprows=header_lines,
            skipinitialspace=True,
            dtype=np.float64,
            low_memory=False,
        ).to_numpy()
    except ValueError:
        raise SpectrumError(_first_fault(text, header_lines, delimiter, decimal)) from None
    return _two_columns(points)


def _layout(text: str) -> tuple[int, str]:
    for number, line in zip(range(_MOST_HEADER_LINES), io.StringIO(text[:100_000], newline=None), strict=False):
        for delimiter, row in _ROWS.items():
            if row.fullmatch(line.strip()):
                return number, delimiter
    raise SpectrumError("is not mzML, mzXML or text with two columns of numbers. Export it as one of these.")


def _has_decimal_commas(text: str, header_lines: int, delimiter: str) -> bool:
    body = re.split(r"\r\n?|\n", text, maxsplit=header_lines)[-1] if header_lines else text
    return "." not in body and ("," in body if delimiter != "," else '"' in body)


def _first_fault(text: str, header_lines: int, delimiter: str, decimal: str) -> str:
    for number, line in enumerate(text.splitlines()[header_lines:], start=header_lines + 1):
        mixed_marks = decimal == "." and delimiter != "," and "," in line
        if line.strip(f' "{delimiter}') and (mixed_marks or not _ROWS[delimiter].fullmatch(line.strip())):
            return f"has '{line[:60]}' in line {number:,}. Write two plain numbers there, with no thousands separator."
    return "has rows with different numbers of columns. Keep two: the mass, then the intensity."


def _two_columns(points: Floats) -> Spectrum:
    blank = np.isnan(points)
    if blank.any():
        points = points[~blank.all(axis=1)][:, ~blank.all(axis=0)]
    # R and pandas write row numbers unless told not to.
    if points.shape[1] == 3 and np.array_equal(points[:, 0], np.arange(len(points)) + (points[0, 0] == 1)):
        points = points[:, 1:]
    if points.shape[1] != 2:
        raise SpectrumError(
            f"has {points.shape[1]} columns. Give each spectrum a file of two: the mass, then the intensity."
        )
    return Spectrum(points[:, 0], points[:, 1])
