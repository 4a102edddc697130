"""Markers as a few patterns and exclusions, so that a config fits on a screen and a stray column is seen."""

import glob
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.spelling import fold

# So many names can still be read.
MOST_LISTED = 30
# In characters: some ten lines.
_LONGEST_LIST = 800
_FEWEST_PEAKS = 3
_MOSTLY = 0.9
_ACCESSION = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([-;].*)?")
_CODE = re.compile(r"[A-Z][A-Z\d-]+|(?=.*\d)[A-Za-z\d][^\s]*")
# Capitals alone may as well be OS or AGE.
_SYMBOL = re.compile(r"[A-Z]+-?\d[A-Z\d-]*|TIMELESS")


def coded(names: Sequence[str]) -> set[str]:
    """The numeric columns whose names only happen to hold a word: the accession Q96ID5, or OS9 among many genes."""
    symbols = list(filter(_SYMBOL.fullmatch, names))
    return {*filter(_ACCESSION.fullmatch, names), *(symbols if len(symbols) > MOST_LISTED else ())}


def has_fractions(cells: Sequence[str]) -> bool:
    return any((to_number(cell) or 0) % 1 for cell in cells[:200])


def strays(markers: Sequence[str], cells: Mapping[str, list[str]]) -> list[str]:
    """Columns at either end of a long run of markers that are unlike them, in name or by holding whole numbers.

    Such a one is a clinical score or a test of its own, and may have helped to make the diagnosis.
    """
    if len(markers) <= MOST_LISTED:
        return []
    alike = [True] * len(markers)
    for trait in ([bool(_CODE.fullmatch(name)) for name in markers], [has_fractions(cells[name]) for name in markers]):
        if sum(trait) >= _MOSTLY * len(markers):
            alike = [both and has for both, has in zip(alike, trait, strict=True)]
    first, last = alike.index(True), len(alike) - alike[::-1].index(True)
    return [*markers[:first], *markers[last:]]


def as_patterns(markers: list[str], others: Collection[str]) -> tuple[list[str], list[str]]:
    """`markers` and `exclude`, which between them take none of the `others`.

    A numbered series becomes a pattern. The rest are listed while they fit, since a list shows what does not belong.
    """
    start = {name: re.sub(r"[\d.,]+$", "", name) for name in markers if name[-1].isdigit()}
    fewest = _FEWEST_PEAKS if all(map(parse_mass, markers)) else MOST_LISTED
    series = sorted(each for each, count in Counter(start.values()).items() if count > fewest)
    patterns = [f"{glob.escape(each)}[0-9]*" for each in series]
    single = [name for name in markers if start.get(name) not in series]
    if len(", ".join([*patterns, *single])) > _LONGEST_LIST:
        patterns, single = ["*"], []
    matched = [name for name in others if any(fnmatchcase(fold(name), fold(each)) for each in patterns)]
    return [*patterns, *single], matched
