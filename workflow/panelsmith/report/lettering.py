"""Fit a user's names into the room that a figure has for them."""

import re
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags

ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
# The reader's own fonts draw the text. This one comes with matplotlib, and is wider than any that a browser will pick.
_WIDE_FONT = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_UNKNOWN_EMS = 1.1
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def width_of(text: str, size: float) -> float:
    return size * sum(map(_ems, text))


def printable(text: str) -> str:
    """On one line, without the characters that XML forbids."""
    return _CONTROLS.sub(" ", text)


def fitted(text: str, size: float, room: float) -> str:
    """Long names tend to differ at an end, so both ends stay."""
    text = printable(text)
    if width_of(text, size) <= room:
        return text
    ems, half = np.array([_ems(letter) for letter in text]), (room / size - _ems(ELLIPSIS)) / 2
    head, tail = (int(np.searchsorted(np.cumsum(side), half)) for side in (ems, ems[::-1]))
    return text[:head] + ELLIPSIS + text[len(text) - tail :]


@cache
def _ems(letter: str) -> float:
    font = get_font(_WIDE_FONT)
    if not font.get_char_index(ord(letter)):
        return _UNKNOWN_EMS
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM
