"""The order in which a clinician would list a category's levels."""

import re

from panelsmith.ingest.spelling import fold

_ROMAN = {numeral: value for value, numeral in enumerate(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii"], start=1)}
_DEGREES = (
    "no none never absent negative neg normal",
    "minimal trace",
    "low weak mild well early small young localised localized former ex",
    "moderate moderately mod intermediate medium mid middle regional equivocal borderline",
    "high strong severe poor poorly late advanced large old distant current",
    "undifferentiated anaplastic",
    "yes present positive pos",
)
_DEGREE = {word: degree for degree, words in enumerate(_DEGREES) for word in words.split()}
# Non-invasive tumours come between T0 and T1.
_BETWEEN = {"ta": 0.3, "tis": 0.6}
_BELOW, _FROM, _ABOVE = r"<|≤|under|below|less than|up to", r">=|≥|at least", r">|over|above|more than"
_PIECE = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<from>{_FROM})|(?P<above>{_ABOVE}))?[= ]*(?P<number>\d+(?:[.,]\d+)?)"
    r"|\b(?P<roman>iv|vi{0,3}|i{1,3})(?=[a-d]?\d?\b|s\b)"
    r"|\b(?P<prefix>[ycp]*t)(?P<between>a|is)\b"
    r"|(?P<very>very |ultra.?)?(?P<word>[^\W\d]+(?:[ -]cell)?|\+)"
)

Key = tuple[int, float, float, str]


def level_key(level: str) -> tuple[list[Key], str]:
    """Numbers and Roman numerals go by value, bands by their bounds, degrees from low to high, and the rest by name."""
    return [key for piece in _PIECE.finditer(fold(level)) for key in _keys(piece)], level


def _keys(piece: re.Match[str]) -> list[Key]:
    if piece["number"]:
        side = -1 if piece["below"] else 1 if piece["above"] else 0.5 if piece["from"] else 0
        return [(1, float(piece["number"].replace(",", ".")), side, "")]
    if piece["roman"]:
        return [(1, _ROMAN[piece["roman"]], 0, "")]
    if piece["between"]:
        return [(2, 0, 0, piece["prefix"]), (1, _BETWEEN["t" + piece["between"]], 0, "")]
    if (degree := _DEGREE.get(piece["word"])) is not None:
        return [(0, degree, (degree - _DEGREE["medium"]) * bool(piece["very"]), "")]
    return [(2, 0, 0, piece["word"])]
