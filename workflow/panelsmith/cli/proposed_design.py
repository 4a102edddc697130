"""What a table's values say of its columns, whatever they are called: who is who, and what gives the outcome away."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.ingest.kinship import Kinship, find_kinships, has_small_levels, level_codes, may_relate, nested
from panelsmith.ingest.leaks import OUTCOME, find_leaks
from panelsmith.ingest.numbers import Notation, read_numbers
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.resemblance import MOST_MARKERS, coordinates
from panelsmith.ingest.spelling import BLANKS, fold, meaning
from panelsmith.ingest.table import Table

_PERSON = re.compile(r"patient|subject|donor|person|participant", re.IGNORECASE)
_BATCH = re.compile(r"batch|plate|site|cent(re|er)|hospital|date|day|run|slide|chip", re.IGNORECASE)
_FEWEST_IN_BATCH = 4
_FEWEST_JUDGED = 20


@dataclass(frozen=True, eq=False)
class Observed:
    """The `rows` of a table that have an outcome. `status` numbers their classes, or how follow-up ended, from 0."""

    table: Table
    rows: Bools
    status: Ints
    time: Floats | None

    def labels(self, name: str) -> list[str]:
        cells = np.array(self.table.text_under(name), dtype=object)[self.rows]
        return ["" if fold(cell) in BLANKS else meaning(cell) for cell in cells]

    def numbers(self, names: Sequence[str]) -> Floats:
        return numbers(self.table, names)[self.rows]


def numbers(table: Table, names: Sequence[str]) -> Floats:
    """A cell that is no number is missing here. `check` will name it."""
    position = {name: column for column, name in enumerate(table.names)}
    return read_numbers(table, [position[name] for name in names], Notation(), Problems())


def leaking(seen: Observed, numeric: Sequence[str], clinical: Sequence[str]) -> dict[str, str]:
    """Why each such column must not be proposed. A `clinical` one may also tell the outcome by its blanks."""
    found = find_leaks(numeric, seen.numbers(numeric), seen.status, seen.time)
    for name in clinical if len(seen.status) >= _FEWEST_JUDGED else ():
        labels = seen.labels(name)
        if _tells(list(map(bool, labels)), seen.status) or (name not in numeric and _tells(labels, seen.status)):
            found.setdefault(name, OUTCOME)
    return found


def _tells(labels: Sequence[object], status: Ints) -> bool:
    """Whether a few labels leave no more than a fifth of the mistakes that calling everyone alike would make."""
    right: dict[object, int] = {}
    for (label, _), count in Counter(zip(labels, status.tolist(), strict=True)).items():
        right[label] = max(right.get(label, 0), count)
    mistakes, at_worst = len(status) - sum(right.values()), len(status) - np.bincount(status).max()
    return bool(at_worst >= 5 and 4 * len(right) <= len(status) and 5 * mistakes <= at_worst)


def who_is_who(seen: Observed, candidates: Sequence[str], markers: Sequence[str]) -> dict[str, str]:
    """The columns to propose as `subject`, `pair` and `batch`, under those keys."""
    table, wanted = seen.table, set(candidates)
    columns = {
        name: seen.labels(name)
        for column, name in enumerate(table.names)
        if name in wanted and may_relate(table.cells[:, column].tolist())
    }
    points = cache(lambda: coordinates(seen.numbers(markers[:: len(markers) // MOST_MARKERS + 1])))
    levels = {name: level_codes(labels) for name, labels in columns.items()}
    roles: dict[str, str] = {}
    for found in [*find_kinships(columns, points, seen.status, seen.time), *_named_people(seen, levels)]:
        own, subject = levels[found.column], levels.get(roles.get("subject", ""))
        coarser = subject is None or (nested(subject, own) and not nested(own, subject))
        named_batch = _BATCH.search(found.column) and not _PERSON.search(found.column)
        if named_batch and len(own) >= _FEWEST_IN_BATCH * found.levels:
            roles |= {"batch": found.column} if found.leaks and "batch" not in roles else {}
        elif coarser and found.key == "subject" and all(columns[found.column]):
            roles["subject"] = found.column
        elif coarser:
            roles.setdefault("pair", found.column)
    return roles


def _named_people(seen: Observed, levels: dict[str, Ints]) -> Iterator[Kinship]:
    """A few markers cannot show that rows resemble each other, but a header and a shared outcome can."""
    outcomes = [seen.status, *([] if seen.time is None else [np.unique_inverse(seen.time)[1]])]
    for name, own in levels.items():
        repeated = _PERSON.search(name) and has_small_levels(own) and own.max() + 1 <= 0.8 * len(own)
        if repeated and all(nested(own, each) for each in outcomes):
            yield Kinship(name, "subject", leaks=True, levels=own.max() + 1, strength=0.0)


def crossing(seen: Observed, sets: str, names: Sequence[str]) -> list[str]:
    """Those of `names` that only number a set's rows, as a visit or an endpoint does: each has every value once."""
    people = seen.labels(sets)
    count, found = len(set(people)), []
    for name in names if _FEWEST_JUDGED <= len(people) >= 2 * count else ():
        labels = seen.labels(name)
        if len(set(zip(people, labels, strict=True))) == len(people) == count * len(set(labels)):
            found.append(name)
    return found


def varying(seen: Observed, subject: str, names: Sequence[str]) -> list[str]:
    """Those of `names` on which one subject's rows differ."""
    people = seen.labels(subject)
    filled = {name: {each for each in zip(people, seen.labels(name), strict=True) if each[1]} for name in names}
    return [name for name, pairs in filled.items() if len(pairs) > len({person for person, _ in pairs})]
