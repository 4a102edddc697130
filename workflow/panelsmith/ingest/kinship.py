"""Whether a column names people or matched sets, judged by its rows before its name. See docs/design.md."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.resemblance import level_sums

# A site, stage or subtype has few levels, or one that holds much of the cohort.
_FEWEST_LEVELS = 6
_LARGEST_SHARE = 0.2
_LEAST_FILLED = 0.8
# Levels larger than this are people only if their rows are much alike. Wards and plates are alike a little.
_LARGEST_PERSON = 8
_LARGEST_SET = 6
_MUCH_ALIKE = 0.25
# Standard errors beyond chance. A table has many columns, so each must be well beyond.
_CLEAR = 4.0
_MOSTLY = 0.5
_PERSON = re.compile(r"p?id|(patient|subject|donor|person|participant)[\W_]*(id|no|number|code)?", re.IGNORECASE)
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?", re.IGNORECASE)


class Kinship(NamedTuple):
    """The rows that share a value of `column` are related. It `leaks` if one's outcome also tells the others'."""

    column: str
    key: Literal["subject", "pair"]
    leaks: bool
    levels: int
    strength: float


class _Excess(NamedTuple):
    """The correlation of rows that share a level, and by how many standard errors it differs from 0."""

    correlation: float
    z: float


def may_relate(cells: Sequence[str]) -> bool:
    """A quick look at a column's cells as typed, since a table may have thousands of columns of measurements."""
    distinct = set(cells)
    fractions = sum(bool(_FRACTION.fullmatch(cell)) for cell in cells[:20])
    return len(distinct) >= _FEWEST_LEVELS and (fractions < 5 or len(distinct) <= 0.6 * len(cells))


def level_codes(labels: Sequence[str]) -> Ints:
    """Equal for equal labels. Each empty label is a level of its own."""
    codes = np.unique_inverse(np.array(labels, dtype=np.str_))[1]
    empty = np.array([not label for label in labels], dtype=np.bool_)
    return np.unique_inverse(np.where(empty, len(labels) + np.arange(len(labels)), codes))[1]


def nested(levels: Ints, others: Ints) -> bool:
    """Whether rows that share one of `levels` always share one of `others`."""
    return len(set(zip(levels.tolist(), others.tolist(), strict=True))) == len(np.unique(levels))


def find_kinships(
    columns: Mapping[str, Sequence[str]], points: Callable[[], Floats], status: Ints, time: Floats | None
) -> list[Kinship]:
    """The `columns` that relate rows, the clearest first. `points` gives the rows' `coordinates`, if needed."""
    filled = {name: labels for name, labels in columns.items() if sum(map(bool, labels)) >= _LEAST_FILLED * len(labels)}
    coded = {name: level_codes(labels) for name, labels in filled.items()}
    coded = {name: levels for name, levels in coded.items() if has_small_levels(levels)}
    if not coded:
        return []
    classes, x = np.unique_inverse(status)[1], points()
    # Cases resemble cases wherever the markers work.
    x = x - (level_sums(x, classes) / np.bincount(classes)[:, None])[classes]
    x = x / np.linalg.norm(x, axis=1, keepdims=True).clip(1e-12)
    outcome = np.eye(classes.max() + 1)[classes]
    markers, outcomes = _comparison(x), _comparison(outcome)
    whole = status if time is None else np.unique_inverse(status + 1j * time)[1]
    alike = {name: markers(levels, _rising(columns[name], levels)) for name, levels in coded.items()}
    found = (_judge(name, own, alike[name], outcomes(own, None), whole, time is None) for name, own in coded.items())
    return sorted(filter(None, found), key=lambda each: (not each.leaks, -each.strength, each.column))


def has_small_levels(levels: Ints) -> bool:
    sizes = np.bincount(levels)
    return bool(len(sizes) >= _FEWEST_LEVELS and 1 < sizes.max() <= _LARGEST_SHARE * len(levels))


def _rising(labels: Sequence[str], levels: Ints) -> Ints | None:
    """The levels in order of value, if they are numbers."""
    numbers = {
        level: to_number(label) for level, label in dict(zip(levels.tolist(), labels, strict=True)).items() if label
    }
    known = {level: number for level, number in numbers.items() if number is not None}
    return np.array(sorted(known, key=known.__getitem__)) if 1 < len(known) >= 0.9 * len(numbers) else None


def _comparison(x: Floats) -> Callable[[Ints, Ints | None], _Excess]:
    """Sets the products of rows that share a level against those of all pairs of rows, without forming either.

    Rows of equal age resemble each other no more than those a year apart, so a `rising` level must beat the next.
    """
    x = x - x.mean(axis=0)
    squares, pairs = (x**2).sum(axis=1), len(x) * (len(x) - 1)
    mean = -squares.sum() / pairs
    variance = (((x.T @ x) ** 2).sum() - (squares**2).sum()) / pairs - mean**2

    def excess(levels: Ints, rising: Ints | None) -> _Excess:
        if variance < 1e-12:
            return _Excess(0.0, 0.0)
        sizes, sums = np.bincount(levels), level_sums(x, levels)
        within = (sizes * (sizes - 1)).sum()
        baseline = mean
        if rising is not None:
            lower, upper = rising[:-1], rising[1:]
            baseline = max(mean, (sums[lower] * sums[upper]).sum() / (sizes[lower] * sizes[upper]).sum())
        above = ((sums**2).sum() - squares.sum()) / within - baseline
        return _Excess(above / squares.mean(), above / np.sqrt(2 * variance / within))

    return excess


def _judge(name: str, levels: Ints, alike: _Excess, agree: _Excess, outcome: Ints, classes: bool) -> Kinship | None:
    sizes = np.bincount(levels)
    size = (sizes**2).sum() / len(levels)
    constant = nested(levels, outcome)
    much = alike.correlation >= _MUCH_ALIKE
    # A few rows that share a value by chance, as ages do, are too few for a normal tail.
    resemble = alike.z >= _CLEAR and (much or (size <= _LARGEST_PERSON and len(levels) - len(sizes) >= 10))
    if resemble and (constant or (agree.correlation >= _MOSTLY and agree.z >= _CLEAR)):
        if len(levels) - len(sizes) >= 3:
            return Kinship(name, "subject" if constant else "pair", True, len(sizes), alike.z)
        return None
    mixed = np.bincount(np.unique(np.column_stack([levels, outcome]), axis=0)[:, 0]) > 1
    matched = classes and mixed.mean() >= 0.9 and (agree.z <= -_CLEAR or (resemble and agree.z <= -2))
    if size <= _LARGEST_SET and (matched or (resemble and much and 1.5 <= size <= 4)):
        return Kinship(name, "pair", False, len(sizes), alike.z)
    # A few markers cannot show that two eyes are one person's, but the header can.
    if _PERSON.fullmatch(name) and len(sizes) <= 0.8 * len(levels):
        return Kinship(name, "subject" if constant else "pair", False, len(sizes), alike.z)
    return None
