"""Guesses at what a table's columns are, for the user to confirm. What cannot be guessed is left as '???'."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from panelsmith.ingest.dates import is_date
from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import Notation, to_number
from panelsmith.ingest.spelling import fold, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import listing

OPEN = "???"
MOST_CLASSES = 6


def _words(*stems: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(stems)})(?![a-z])", re.IGNORECASE)


_ID = _words("p?id", r"(patient|sample|subject|case)\w*", "no", "number", "code")
_SURVIVAL = _words("os", r"follow\w*", r"surv\w*", "fu(time)?")
_UNIT = _words("months?", "days?", "years?", "weeks?")
_TIME = _words(r"\w*time\w*", "[drp]fs", _SURVIVAL.pattern, _UNIT.pattern)
# These name a unit of time, or a time, but no follow-up: 'Copper (µg/day)', 'Prothrombin time (s)', 'Age (years)'.
_NO_TIME = re.compile(r"/\s*day|[(\[](s|sec|min)[)\]]|^age\W*(in )?years\W*$|pack.?years", re.IGNORECASE)
_START = _words(r"surg\w*", r"operat\w*", r"diagnos\w*", "entry", "start", r"enrol\w*", r"random\w*", "baseline")
_END = _words("last", "end", r"follow\w*", "fu", "exit")
_DEATH = _words("death", "dead", "died", "vital", "os", r"surv\w*", r"event\w*", r"cens\w*", "^status$")
_EVENT = _words(r"event\w*", r"\w*status", "death", "dead", "died", r"cens\w*")
_CLASS = _words("label", "class", "diagnosis", "group", "outcome", "status", "target", "type", "disease")
# Other outcomes would leak the one that is predicted.
_LATER = _words(r"recur\w*", r"relaps\w*", r"progress\w*", r"remiss\w*", r"respon\w*", "cause")
_DESIGN = _words("batch", "plate", "site", "cent(re|er)", "cohort", "date", "replicate", "run", "rownames")
_CLINICAL = _words(
    "age", "sex", "gender", "stage", "grade", "tnm", r"\w*size", r"histol\w*", r"smok\w*", "nodes", "meno"
)
_REMARKS = _words("comments?", "notes?", "remarks?")
_CASE = re.compile(r"cancer|case|tumou?r|malignant|carcinoma|diseased?|positive|yes|true|1")
_CONTROL = re.compile(r"control|normal|healthy|benign|negative|no|false|0")


class Setting(NamedTuple):
    key: str
    value: str | float
    hint: str


@dataclass(frozen=True)
class Proposal:
    analysis: str
    id: str | None
    outcome: list[Setting]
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

    dates = [name for name, each in cells.items() if name not in numeric and each and all(map(is_date, each[:20]))]
    timed = [name for name in cells if _TIME.search(name) and not _NO_TIME.search(name)]
    times = [name for name in timed if name in numeric and name not in few and not _CLINICAL.search(name)]
    events = [name for name in few if _EVENT.search(name) and not _CLINICAL.search(name)]
    if events and (times or _first(_END, dates)):
        analysis, outcome = "prognosis", _follow_up(cells, events, times, dates)
    else:
        column = _first(_CLASS, few) or next((n for n in few if not (_CLINICAL.search(n) or _DESIGN.search(n))), None)
        analysis, outcome = "diagnosis", _classes(column, respell(cells.get(column or "", [])))

    used = {id_, *(value for key, value, _ in outcome if key in {"column", "time", "start", "end", "event"})}
    rest = [name for name in cells if name not in used]
    unsafe = (_ID, _EVENT, _CLASS, _LATER, _DESIGN)
    safe = [name for name in rest if name not in timed and not any(kind.search(name) for kind in unsafe)]
    clinical = [name for name in safe if _CLINICAL.search(name) or name not in numeric]
    # A column of remarks is mostly empty, or says so.
    usable = [name for name in clinical if 2 * len(cells[name]) > len(table) and not _REMARKS.search(name)]
    covariates = [name for name in usable if name in (*numeric, *few)] if analysis == "prognosis" else []
    markers = peaks or [name for name in safe if name not in clinical]
    unused = [name for name in rest if name not in {*markers, *covariates}]
    return Proposal(analysis, id_, outcome, _patterns(markers, cells), covariates, unused)


def _follow_up(cells: Mapping[str, list[str]], events: list[str], times: list[str], dates: list[str]) -> list[Setting]:
    event = _first(_DEATH, events) or events[0]
    hint = f"holds {_tally(cells[event])}; add `event_value`, and any `competing`, if that is not plain"
    if not times:
        return [
            Setting("start", _first(_START, dates) or OPEN, "the date on which follow-up began"),
            Setting("end", _first(_END, dates) or OPEN, "the date of the event, or else of last contact"),
            Setting("event", event, hint),
            Setting("horizon", OPEN, "in months: an event by then is high risk"),
        ]
    time = _first(_SURVIVAL, times) or times[0]
    typical = median(number for cell in cells[time] if (number := to_number(cell)) is not None)
    unit = _UNIT.search(time)
    return [
        Setting("time", time, "follow-up"),
        *([Setting("unit", unit[0].lower().removesuffix("s") + "s", "of the time and the horizon")] if unit else []),
        Setting("event", event, hint),
        Setting("horizon", float(f"{typical:.1g}"), "near the median time; choose the one that matters clinically"),
    ]


def _classes(column: str | None, values: list[str]) -> list[Setting]:
    case, control = _value(_CASE, values), _value(_CONTROL, values)
    if len(others := set(values) - {case, control}) == 1 and (case == OPEN) != (control == OPEN):
        case, control = (others.pop(), control) if case == OPEN else (case, others.pop())
    return [
        Setting("column", column or OPEN, f"holds {_tally(values)}" if values else "each patient's class"),
        Setting("case", case, "a value or a list"),
        Setting("control", control, "patients of any other class are left out"),
    ]


def _first(kind: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next(filter(kind.search, names), None)


def _tally(cells: list[str]) -> str:
    return listing(f"{cell!r} ({count})" for cell, count in Counter(respell(cells)).most_common())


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
