"""Guesses at what a table's columns are, for the user to confirm. What cannot be guessed is left as '???'."""

import glob
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median

from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import Notation, to_number
from panelsmith.ingest.spelling import fold
from panelsmith.ingest.table import Table
from panelsmith.messages import listing

OPEN = "???"
MOST_CLASSES = 6


def _words(*stems: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(stems)})(?![a-z])", re.IGNORECASE)


_ID = _words("p?id", r"(patient|sample|subject|case)\w*", "no", "number", "code")
_TIME = _words(r"\w*time\w*", "os", "[drp]fs", "months?", "days?", "years?", r"follow\w*", r"surv\w*", "fu")
_EVENT = _words(r"event\w*", r"\w*status", "death", "dead", "died", r"cens\w*")
_CLASS = _words("label", "class", "diagnosis", "group", "outcome", "status", "target", "type", "disease")
# Other outcomes would leak the one that is predicted.
_LATER = _words(r"recur\w*", r"relaps\w*", r"progress\w*", r"remiss\w*", r"respon\w*", "cause")
_DESIGN = _words("batch", "plate", "site", "cent(re|er)", "cohort", "date", "replicate", "run", "rownames")
_CLINICAL = _words(
    "age", "sex", "gender", "stage", "grade", "tnm", r"\w*size", r"histol\w*", r"smok\w*", "nodes", "meno"
)
_CASE = re.compile(r"cancer|case|tumou?r|malignant|carcinoma|diseased?|positive|yes|true|1")
_CONTROL = re.compile(r"control|normal|healthy|benign|negative|no|false|0")


@dataclass(frozen=True)
class Proposal:
    """`outcome` holds each key with its value and a hint."""

    analysis: str
    id: str | None
    outcome: list[tuple[str, str | float, str]]
    markers: list[str]
    covariates: list[str]
    unused: list[str]


def propose(table: Table) -> Proposal:
    blanks = Notation().blanks
    # Thousands of peaks need not be read to be recognised.
    peaks = [name for name in table.names if (mass := parse_mass(name)) and mass.mass >= 200]
    peaks = peaks if 2 * len(peaks) > len(table.names) else []
    names = dict.fromkeys(filter(None, table.names)).keys() - set(peaks)
    cells = {
        name: [cell for cell in table.text(column) if fold(cell) not in blanks]
        for column, name in enumerate(table.names)
        if name in names
    }
    numeric = [
        name for name, each in cells.items() if each and sum(to_number(c) is None for c in each) <= len(each) / 20
    ]
    few = [name for name, each in cells.items() if 2 <= len(set(map(fold, each))) <= MOST_CLASSES]
    unique = [name for name, each in cells.items() if len(set(each)) == len(table)]
    id_ = _first(_ID, unique) or next((name for name in unique if name not in numeric), None)

    event = _first(_EVENT, few)
    time = _first(_TIME, (name for name in numeric if name not in few and not _CLINICAL.search(name)))
    if event and time:
        analysis, used = "prognosis", {id_, event, time}
        typical = median(number for cell in cells[time] if (number := to_number(cell)) is not None)
        outcome: list[tuple[str, str | float, str]] = [
            ("time", time, "follow-up"),
            ("event", event, f"holds {_tally(cells[event])}; add `event_value` if that is not plain"),
            ("horizon", float(f"{typical:.1g}"), "near the median time; choose the one that matters clinically"),
        ]
    else:
        column = _first(_CLASS, few) or next((n for n in few if not (_CLINICAL.search(n) or _DESIGN.search(n))), None)
        analysis, used, values = "diagnosis", {id_, column}, cells.get(column or "", [])
        outcome = [
            ("column", column or OPEN, f"holds {_tally(values)}" if values else "each patient's class"),
            ("case", _value(_CASE, values), "a value or a list"),
            ("control", _value(_CONTROL, values), "patients of any other class are left out"),
        ]

    rest = [name for name in cells if name not in used]
    safe = [
        name for name in rest if not any(kind.search(name) for kind in (_ID, _TIME, _EVENT, _CLASS, _LATER, _DESIGN))
    ]
    clinical = [name for name in safe if _CLINICAL.search(name) or name not in numeric]
    covariates = [name for name in clinical if name in (*numeric, *few)] if analysis == "prognosis" else []
    markers = peaks or [name for name in safe if name not in clinical]
    unused = [name for name in rest if name not in {*markers, *covariates}]
    return Proposal(analysis, id_, outcome, _patterns(markers, cells), covariates, unused)


def _first(kind: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next(filter(kind.search, names), None)


def _tally(cells: list[str]) -> str:
    return listing(f"{cell!r} ({count})" for cell, count in Counter(cells).most_common())


def _value(kind: re.Pattern[str], cells: list[str]) -> str:
    return next((cell for cell, _ in Counter(cells).most_common() if kind.fullmatch(fold(cell))), OPEN)


def _patterns(markers: list[str], others: Iterable[str]) -> list[str]:
    """One pattern for each prefix of peaks, where that takes in no other column."""
    masses = [parse_mass(name) for name in markers]
    starts = {re.sub(r"[\d.,]+$", "", name) for name in markers}
    strangers = [fold(name) for name in set(others) - set(markers)]
    clash = any(re.match(re.escape(fold(start)) + r"\d", name) for start in starts for name in strangers)
    if len(markers) > 3 * len(starts) and all(masses) and not clash:
        return [f"{glob.escape(start)}[0-9]*" for start in sorted(starts)]
    return markers
