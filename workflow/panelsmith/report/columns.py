"""The columns of the page's tables, and those that several topics share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from panelsmith.evaluation_sets import set_named
from panelsmith.metrics.intervals import Interval
from panelsmith.report import words
from panelsmith.report.results import Results


class Column(NamedTuple):
    """`show` turns the values under `keys` into text. The column sorts by the first of them."""

    label: str
    keys: tuple[str, ...]
    show: Callable[..., str]
    numeric: bool


def text(label: str, key: str, show: Callable[[Any], str] = str) -> Column:
    return Column(label, (key,), show, numeric=False)


def numeric(label: str, keys: str | tuple[str, ...], show: Callable[..., str] = words.fixed) -> Column:
    return Column(label, (keys,) if isinstance(keys, str) else keys, show, numeric=True)


def flag(label: str, key: str) -> Column:
    return text(label, key, lambda value: "yes" if value else "")


def parts_of(metric: str) -> tuple[str, ...]:
    """The keys of an estimate and its limits, in a table that has several metrics side by side."""
    return tuple(f"{metric} {part}" for part in Interval._fields)


def model_column(results: Results, label: str = "Model", key: str = "model") -> Column:
    return text(label, key, results.label)


MARKER, FEATURE, NOTE = text("Marker", "marker"), text("Feature", "marker"), text("Note", "note")
COHORT = text("Cohort", "cohort", lambda name: set_named(name).label)
MARKED_COHORT = text("Cohort", "cohort", lambda name: set_named(name).title)
PATIENTS, EVENTS = numeric("Patients", "n", words.count), numeric("Events", "events", words.count)
P, Q = numeric("p", "p", words.p_value), numeric("q", "q", words.p_value)
HAZARD_RATIO = numeric("Hazard ratio (95% CI)", ("hr", "low", "high"), words.ratio)
