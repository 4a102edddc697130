"""When two names, or two labels, mean the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from panelsmith.spreadsheet import unguarded

_TCGA = ("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Pending]", "[Discrepancy]")
# Neither '-' nor 'none' is here: in a pathology sheet they are findings.
MISSING = ("", "NA", "N/A", "#N/A", "#NA", "<NA>", "NaN", "NULL", ".", *_TCGA)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:[.,]0{1,2})?")
# YAML turns `case: yes` into true.
_YAML_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def tidy(cell: str) -> str:
    """The text as it looks: with no stray or invisible space, no guard from our own tables, and accents composed."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    return unguarded(" ".join(cell.split()))


def fold(name: str) -> str:
    return tidy(name).casefold()


BLANKS = frozenset(map(fold, MISSING))


def letters(name: str) -> str:
    """A fixed header without case or punctuation, so that `Substance.Mass` is `Substance Mass`."""
    return "".join(filter(str.isalnum, name.casefold()))


def _plain(label: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] + number[2] if number else label


@lru_cache(maxsize=4096)
def meaning(label: str) -> str:
    """Equal for labels that differ only in case, spaces or a final stop, or as 1 differs from 1.0."""
    folded = fold(unicodedata.normalize("NFKC", label))
    folded = _plain(folded.rstrip(".") or folded)
    return _YAML_WORDS.get(folded, folded)


def respell(labels: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """Give labels of one meaning one spelling: the `known` one, or else the commonest, then the plainest."""
    labels = list(labels)
    counts = Counter(map(_plain, labels))
    rising = sorted(counts, key=lambda label: (counts[label], label.isascii(), -len(label), label))
    spelling = {meaning(label): label for label in [*rising, *known]}
    return [spelling[meaning(label)] for label in labels]
