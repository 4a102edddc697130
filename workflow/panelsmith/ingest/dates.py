"""Follow-up from two columns of dates."""

import re
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.config.source import SurvivalOutcome
from panelsmith.ingest.patients import Cell, Column
from panelsmith.ingest.problems import Problems, quote

DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_NAMED = ("%Y {} %d", "%d {} %Y", "%d {} %y", "{} %d %Y", "{} %d %y")
_CLEAR = ("%Y %m %d", *(layout.format(month) for layout in _NAMED for month in ("%b", "%B")))
_CLOCK = re.compile(r"(?:t|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d:?\d\d)?$")
_PARTS = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|([a-z]+|\d+)", re.A)
_EXCEL_DAY = re.compile(r"([1-7]\d{4})(?:[.,]\d+)?", re.A)
_EXCEL_EPOCH = date(1899, 12, 30).toordinal()


class _Readings(NamedTuple):
    """The day that a cell means under either order; None where it then is no date."""

    day_first: int | None
    month_first: int | None


def follow_up(start: Column, end: Column, outcome: SurvivalOutcome, problems: Problems) -> Floats:
    cells = start.filled + end.filled
    readings = {text: _readings(text.casefold()) for text in {cell.text for cell in cells}}
    order = outcome.date_order or _order(cells, readings, problems)
    if order is None:
        return np.full(len(start.cells), np.nan)
    day = {text: each.day_first if order == "day-first" else each.month_first for text, each in readings.items()}
    stated = f" when read {order}" if outcome.date_order else ""
    problems.add_each(
        [cell for cell in cells if day[cell.text] is None],
        lambda cell: cell.fault(f"is not a date{stated}. Write it as 2020-01-31."),
    )
    problems.add_each(
        [cell for cell in cells if (each := day[cell.text]) and not _is_likely(each)],
        lambda cell: cell.fault(
            "lies outside 1901 to 2199, as a database's code for an unknown date does. Correct it, or list it under "
            "`missing`."
        ),
    )
    bare = [cell for cell in cells if cell.table.from_1904 and _EXCEL_DAY.fullmatch(cell.text)]
    problems.add_each(
        bare if len(bare) < len(cells) else [],
        lambda cell: cell.fault(
            "is a day number in a workbook that counts days from 1904, so it may mean two dates four years apart. "
            "Format it as a date, and check it."
        ),
    )
    day = {text: each for text, each in day.items() if each and _is_likely(each)}
    first, last = (np.array([day.get(text) for text in column.text], dtype=np.float64) for column in (start, end))
    problems.add_each(
        [(cell, start.cells[at]) for at in np.flatnonzero(last < first) if (cell := end.cells[at])],
        lambda pair: pair[0].fault(f"is before the start, {quote(pair[1].text)}. Correct one of them."),
    )
    return (last - first) / DAYS[outcome.unit or "months"]


def is_date(text: str) -> bool:
    return any(day and _is_likely(day) for day in _readings(text.casefold()))


def _is_likely(day: int) -> bool:
    return 1900 < date.fromordinal(day).year < 2200


def _order(cells: list[Cell], readings: dict[str, _Readings], problems: Problems) -> str | None:
    day_first = [cell for cell in cells if readings[cell.text].day_first and not readings[cell.text].month_first]
    month_first = [cell for cell in cells if readings[cell.text].month_first and not readings[cell.text].day_first]
    unclear = [cell for cell in cells if all(readings[cell.text]) and len(set(readings[cell.text])) > 1]
    if day_first and month_first:
        other = f"{quote(month_first[0].text)} ({month_first[0].place})"
        problems.add(day_first[0].fault(f"has the day first, but {other} the month. Write dates as 2020-01-31."))
    elif unclear and not day_first and not month_first:
        remedy = "Set `outcome.date_order` to day-first or month-first."
        problems.add(unclear[0].fault(f"may have the day or the month first, and no other date settles it. {remedy}"))
    elif not unclear and _half_converted(cells, readings):
        problems.add(
            (day_first + month_first)[0].fault(
                "is text among true dates, all of which fall on days 1 to 12. Excel does this when it swaps day and "
                "month. Check them against the records, then set `outcome.date_order` if they are right."
            )
        )
    else:
        return "month-first" if month_first else "day-first"
    return None


def _half_converted(cells: list[Cell], readings: dict[str, _Readings]) -> bool:
    """Whether a spreadsheet converted just those dates that it could read in the wrong order."""
    pairs = [readings[cell.text] for cell in cells]
    days = [date.fromordinal(first).day for first, second in pairs if first and first == second]
    left = [pair for pair in pairs if any(pair) and not all(pair)]
    converted = any(cell.text[:4].isdecimal() for cell in cells)
    return bool(left) and converted and len(days) > 2 and max(days) <= 12


def _readings(text: str) -> _Readings:
    if serial := _EXCEL_DAY.fullmatch(text):
        return _Readings(*[_EXCEL_EPOCH + int(serial[1])] * 2)
    text = _CLOCK.sub("", text)
    if re.search(r"[^\w ,./-]", text):
        return _Readings(None, None)
    parts = [text[:4], text[4:6], text[6:]] if re.fullmatch(r"\d{8}", text) else filter(None, _PARTS.findall(text))
    spaced = " ".join(parts).replace("sept ", "sep ")
    return _Readings(*(_day(spaced, [*_CLEAR, f"{order} %Y", f"{order} %y"]) for order in ("%d %m", "%m %d")))


def _day(text: str, layouts: list[str]) -> int | None:
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(text, layout).toordinal()
    return None
