"""Guesses at what a table's columns are, for the user to confirm. What cannot be guessed is left as '???'."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

import numpy as np

from panelsmith.cli.proposed_design import Observed, leaking, numbers, varying, who_is_who
from panelsmith.ingest.dates import is_date
from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import Notation, to_number
from panelsmith.ingest.spelling import fold, meaning, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import listing

OPEN = "???"
MOST_CLASSES = 6
_FILLED = 0.8
_ROLES = {
    "subject": "its rows share an outcome, as one person's do, and are averaged; if not, move it to `unrelated`",
    "pair": "its rows look matched or related, and stay together; if they are not, move it to `unrelated`",
    "batch": "its rows share an outcome and resemble each other, so it is checked for batch effects",
}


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
_DESIGN = _words(
    *("batch", "plate", "site", "cent(re|er)", "cohort", "date", "replicate", "run", "rownames", "visit", "well"),
    *(r"\w*order", "^idx$", "^index$", "^row$", "^core$", r"inject\w*", "^pair$", "^donor$", "^unnamed"),
)
# A time belongs with an event of the same endpoint. A name is of the first that fits: 'Relapse-free survival'.
_ENDPOINTS = {
    "recurrence": _words(r"recur\w*", r"relaps\w*", "[dr]f[si](time)?", "rtime", "ttr", "bcr", "disease.?free"),
    "progression": _words(r"progress\w*", "pf[si](time)?", "ttp"),
    "metastasis": _words(r"metasta\w*", "d?mfs"),
    "any event": _words("efs", "event.?free"),
    "death of the disease": _words("[cd]ss", "specific"),
    "death": _words("death", "dead", "died", "vital", "os(time)?", "dtime", r"surv(ival|ived|time)?"),
}
# In a diagnosis, these are known only once it is made.
_OF_TUMOUR = _words(
    "stage", "grade", "tnm", r"\w*size", r"histol\w*", "nodes", "gleason", r"tumou?r\w*", r"treat\w*", r"therap\w*"
)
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
    design: list[Setting]
    leaks: dict[str, str]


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
    # The year of surgery is no follow-up.
    times = [name for name in times if not all(1900 <= (to_number(cell) or 0) <= 2100 for cell in cells[name])]
    timed_endpoints = set(filter(None, map(_endpoint, times)))
    events = [
        name
        for name in few
        if (_EVENT.search(name) or _endpoint(name) in timed_endpoints) and not _CLINICAL.search(name)
    ]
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
    covariates = [name for name in usable if name in (*numeric, *few)]
    covariates = [name for name in covariates if analysis == "prognosis" or not _OF_TUMOUR.search(name)]
    markers = peaks or [name for name in safe if name not in clinical]
    leaks: dict[str, str] = {}
    roles: dict[str, str] = {}
    if seen := _observed(table, outcome):
        leaks = leaking(
            seen, list(filter(set(numeric).__contains__, covariates if peaks else [*markers, *covariates])), covariates
        )
        roles = who_is_who(seen, rest, [name for name in markers if name not in leaks])
        leaks = {name: fault for name, fault in leaks.items() if name not in roles.values()}
        changing = varying(seen, roles["subject"], covariates) if "subject" in roles else []
        barred = {*leaks, *roles.values(), *changing}
        markers, covariates = ([name for name in each if name not in barred] for each in (markers, covariates))
    taken = {*markers, *covariates, *roles.values(), *leaks}
    unused = [name for name in rest if name not in taken]
    design = [Setting(key, roles[key], hint) for key, hint in _ROLES.items() if key in roles]
    return Proposal(analysis, id_, outcome, _patterns(markers, cells), covariates, unused, design, leaks)


def _observed(table: Table, outcome: list[Setting]) -> Observed | None:
    """The outcome as far as it was guessed. Where the classes were not, each value is one."""
    guessed = {key: str(value) for key, value, _ in outcome if value != OPEN}
    if not (column := guessed.get("column") or guessed.get("event")):
        return None
    labels = np.array([meaning(cell) for cell in table.text(table.names.index(column))])
    rows = ~np.isin(labels, list(map(meaning, Notation().blanks)))
    if "case" in guessed and "control" in guessed:
        rows = np.isin(labels, [meaning(guessed["case"]), meaning(guessed["control"])])
    time = numbers(table, [guessed["time"]])[:, 0] if "time" in guessed else None
    rows &= time is None or ~np.isnan(time)
    status = np.unique_inverse(labels[rows])[1]
    return Observed(table, rows, status, None if time is None else time[rows]) if rows.any() else None


def _endpoint(name: str) -> str | None:
    return next((endpoint for endpoint, kind in _ENDPOINTS.items() if kind.search(name)), None)


def _own_time(event: str, cells: Mapping[str, list[str]], times: list[str]) -> str | None:
    """A time of the event's own endpoint, or of none. One that many lack is given only with the event, or without."""
    full = [name for name in times if len(cells[name]) >= _FILLED * len(cells[event])]
    own = [name for name in full if _endpoint(name) == _endpoint(event)]
    if _endpoint(event) is None:
        # A bare 'status' can only go with the one endpoint that the times speak of.
        named = {_endpoint(name) for name in times} - {None}
        own = own or (full if len(named) == 1 else [])
    elif _endpoint(event) == "death" or not any(_endpoint(name) == "death" for name in cells):
        own = own or [name for name in full if not _endpoint(name)]
    return _first(_SURVIVAL, own) or _first(_END, own) or next(iter(own), None)


def _follow_up(cells: Mapping[str, list[str]], events: list[str], times: list[str], dates: list[str]) -> list[Setting]:
    events = sorted(events, key=lambda name: (_endpoint(name) != "death", not _DEATH.search(name)))
    # 'ER status' is no endpoint, and must not stand in for one that lacks its time.
    likely = [name for name in events if _endpoint(name) or _DEATH.search(name)] or events
    event = next((name for name in likely if _own_time(name, cells, times)), likely[0])
    hint = f"holds {_tally(cells[event])}; add `event_value`, and any `competing`, if that is not plain"
    time = _own_time(event, cells, times)
    ends = [name for name in dates if _endpoint(name) in (None, _endpoint(event))]
    if not time and (not times or _first(_END, ends)):
        return [
            Setting("start", _first(_START, dates) or OPEN, "the date on which follow-up began"),
            Setting("end", _first(_END, ends) or OPEN, "the date of the event, or else of last contact"),
            Setting("event", event, hint),
            Setting("horizon", OPEN, "in months: an event by then is high risk"),
        ]
    if not time:
        return [
            Setting(
                "time",
                OPEN,
                f"to this event, or else to last contact; none of {listing(map(repr, times))} is plainly that",
            ),
            Setting("event", event, hint),
            Setting("horizon", OPEN, "in the unit of the time: an event by then is high risk"),
        ]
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
