"""A guess at the outcome's columns and values."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from panelsmith.cli import vocabulary as words
from panelsmith.cli.proposed_design import Observed, numbers
from panelsmith.config.base import OPEN
from panelsmith.ingest.dates import is_date
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.spelling import BLANKS, fold, meaning, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import listing

MOST_CLASSES = 6
_FILLED = 0.8


class Setting(NamedTuple):
    key: str
    value: Any
    hint: str


def guess_outcome(
    cells: Mapping[str, list[str]], numeric: Collection[str], timed: list[str]
) -> tuple[str, list[Setting], list[str]]:
    """The analysis, the outcome's settings, and every column that could be the class or the event."""
    few = dict.fromkeys(name for name, each in cells.items() if 2 <= len(set(map(fold, each))) <= MOST_CLASSES)
    dates = [name for name in cells if name not in numeric and cells[name] and all(map(is_date, cells[name][:20]))]
    times = [name for name in timed if name in numeric and name not in few and not words.CLINICAL.search(name)]
    # The year of surgery is no follow-up.
    times = [name for name in times if not all(1900 <= (to_number(cell) or 0) <= 2100 for cell in cells[name])]
    timed_endpoints = set(filter(None, map(_endpoint, times)))
    classes = [name for name in cells if name in few and not words.CLINICAL.search(name)]
    events = [name for name in classes if words.EVENT.search(name) or _endpoint(name) in timed_endpoints]
    if events and (times or first(words.END, dates)):
        analysis, outcome, candidates = "prognosis", _follow_up(cells, events, times, dates), events
    else:
        classes = [name for name in classes if not words.DESIGN.search(name) and name not in timed]
        candidates = list(filter(words.CLASS.search, classes)) or [
            name for name in classes if not words.PERSON.search(name)
        ]
        analysis, outcome = "diagnosis", _classes({name: respell(cells[name]) for name in candidates})
    return analysis, outcome, candidates


def observed(table: Table, outcome: list[Setting]) -> Observed | None:
    """The outcome as far as it was guessed. Where the classes were not, each value is one."""
    guessed = {key: str(value) for key, value, _ in outcome if value != OPEN}
    if not (column := guessed.get("column") or guessed.get("event")):
        return None
    labels = np.array([meaning(cell) for cell in table.text_under(column)])
    rows = ~np.isin(labels, list(map(meaning, BLANKS)))
    if "case" in guessed and "control" in guessed:
        rows = np.isin(labels, [meaning(guessed["case"]), meaning(guessed["control"])])
    time = numbers(table, [guessed["time"]])[:, 0] if "time" in guessed else None
    rows &= time is None or ~np.isnan(time)
    status = np.unique_inverse(labels[rows])[1]
    return Observed(table, rows, status, None if time is None else time[rows]) if rows.any() else None


def _endpoint(name: str) -> str | None:
    return next((endpoint for endpoint, kind in words.ENDPOINTS.items() if kind.search(name)), None)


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
    return first(words.SURVIVAL, own) or first(words.END, own) or next(iter(own), None)


def _follow_up(cells: Mapping[str, list[str]], events: list[str], times: list[str], dates: list[str]) -> list[Setting]:
    events = sorted(events, key=lambda name: (_endpoint(name) != "death", not words.DEATH.search(name)))
    # 'ER status' is no endpoint, and must not stand in for one that lacks its time.
    likely = [name for name in events if _endpoint(name) or words.DEATH.search(name)] or events
    event = next((name for name in likely if _own_time(name, cells, times)), likely[0])
    hint = f"holds {_tally(cells[event])}; add `event_value`, and any `competing`, if that is not plain"
    time = _own_time(event, cells, times)
    if len(likely) > 1 and not any(_endpoint(name) or words.DEATH.search(name) for name in likely):
        event, hint = OPEN, f"one of {listing(map(repr, likely))}"
    ends = [name for name in dates if _endpoint(name) in (None, _endpoint(event))]
    if not time and (not times or first(words.END, ends)):
        return [
            Setting("start", first(words.START, dates) or OPEN, "the date on which follow-up began"),
            Setting("end", first(words.END, ends) or OPEN, "the date of the event, or else of last contact"),
            Setting("event", event, hint),
            Setting("horizon", OPEN, "in months: an event by then is high risk"),
        ]
    if not time:
        doubt = f"to this event, or else to last contact; none of {listing(map(repr, times))} is plainly that"
        return [
            Setting("time", OPEN, doubt),
            Setting("event", event, hint),
            Setting("horizon", OPEN, "in the unit of the time: an event by then is high risk"),
        ]
    typical = median(number for cell in cells[time] if (number := to_number(cell)) is not None)
    unit = words.UNIT.search(time)
    return [
        Setting("time", time, "follow-up"),
        *([Setting("unit", unit[0].lower().removesuffix("s") + "s", "of the time and the horizon")] if unit else []),
        Setting("event", event, hint),
        Setting("horizon", float(f"{typical:.1g}"), "near the median time; choose the one that matters clinically"),
    ]


def _classes(candidates: Mapping[str, list[str]]) -> list[Setting]:
    """Of several columns, only one whose values say in words who is a case is more than a guess."""
    telling = [
        name for name, each in candidates.items() if any(words.TELLING.fullmatch(fold(cell)) for cell in set(each))
    ]
    # Subtypes of the cases leave the column with two values the plainer.
    telling = [name for name in telling if len(set(candidates[name])) == 2] or telling
    [column, *rivals] = telling if len(telling) == 1 else list(candidates) or [OPEN]
    if rivals:
        shown = (f"{name!r} ({listing(sorted(set(each)), 3)})" for name, each in islice(candidates.items(), 5))
        return [Setting("column", OPEN, f"one of {'; '.join(shown)}"), *_classes({})[1:]]
    values = candidates.get(column, [])
    case, control = _value(words.CASE, values), _value(words.CONTROL, values)
    if len(others := set(values) - {case, control}) == 1 and (case == OPEN) != (control == OPEN):
        case, control = (others.pop(), control) if case == OPEN else (case, others.pop())
    return [
        Setting("column", column, f"holds {_tally(values)}" if values else "each patient's class"),
        Setting("case", case, "a value or a list"),
        Setting("control", control, "patients of any other class are only scored"),
    ]


def first(kind: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next(filter(kind.search, names), None)


def _tally(cells: list[str]) -> str:
    return listing(f"{cell!r} ({count})" for cell, count in Counter(respell(cells)).most_common())


def _value(kind: re.Pattern[str], cells: list[str]) -> str:
    return next((cell for cell, _ in Counter(cells).most_common() if kind.fullmatch(fold(cell))), OPEN)
