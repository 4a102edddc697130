"""Markers as a few patterns and exclusions, so that a config fits on a screen and a stray column is seen."""

import glob
import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.spelling import fold

# So many names can still be read.
MOST_LISTED = 30
_MOSTLY = 0.9
_ACCESSION = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([-;].*)?")
_CODE = re.compile(r"[A-Z][A-Z\d-]+|(?=.*\d)[A-Za-z\d][^\s]*")
_SYMBOL = re.compile(r"[A-Z][A-Z\d-]{2,}")


def coded(names: Sequence[str], cells: Mapping[str, list[str]]) -> set[str]:
    """The numeric columns whose names only happen to hold a word: the accession Q96ID5, or OS9 among many genes."""
    symbols = [name for name in names if _SYMBOL.fullmatch(name)]
    inner = symbols if len(symbols) > MOST_LISTED else []
    return {*filter(_ACCESSION.fullmatch, names), *(name for name in inner if _like_a_gene(name, cells[name]))}


def _like_a_gene(name: str, cells: list[str]) -> bool:
    """Capitals alone may as well be OS or AGE, but those are short. TIMELESS is a gene."""
    return any(map(str.isdigit, name)) or (
        len(name) > len("MONTHS")
        and "TIME" not in name[1:]
        and has_fractions(cells)
        and not name.startswith(("SURV", "FOLLOW"))
    )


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
    """`markers` and `exclude`, which between them take none of the `others`."""
    starts = {re.sub(r"[\d.,]+$", "", name) for name in markers}
    numbered = all(name not in starts for name in markers) and len(markers) > 3 * len(starts)
    if len(markers) <= MOST_LISTED and not (numbered and all(map(parse_mass, markers))):
        return markers, []
    patterns = [f"{glob.escape(start)}[0-9]*" for start in sorted(starts)] if numbered and len(starts) <= 5 else ["*"]
    return patterns, [name for name in others if any(fnmatchcase(fold(name), fold(each)) for each in patterns)]
