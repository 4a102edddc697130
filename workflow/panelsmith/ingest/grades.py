"""Scores that are typed as words or signs, and the user's own `recode`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from panelsmith.ingest.spelling import fold, meaning
from panelsmith.ingest.table import Table

Recode = Mapping[str, Mapping[str, float | None]]

_NEGATIVE = dict.fromkeys(["negative", "neg", "absent", "none", "-", "0+"], 0)
_CALLS = _NEGATIVE | dict.fromkeys(["positive", "pos", "present", "+"], 1)
_GRADES = (
    _NEGATIVE
    | {form: grade for grade in range(1, 5) for form in (f"{grade}+", "+" * grade)}
    | {"weak": 1, "mild": 1, "moderate": 2, "strong": 3}
)
_PERCENT = r"(\d+(?:[.,]\d+)?)"
_BAND = re.compile(rf"(?:[<≤]=?{_PERCENT}|[>≥]=?{_PERCENT}|{_PERCENT}%?-{_PERCENT})%")
_DASHES = str.maketrans("−–—", "---", " ()")


def grades_of(words: Collection[str], numbers: Collection[float]) -> dict[str, float]:
    """The grade of each of a marker's `words`, where they and its `numbers` all lie on one scale. Otherwise nothing.

    A band of percents, such as <1%, counts as its middle. 'Positive' beside '2+' has no rank. A dash among numbers
    alone may as well be a missing value.
    """
    plain = {word: meaning(word).translate(_DASHES) for word in words}
    bands = {form: _middle(band) for form in plain.values() if (band := _BAND.fullmatch(form))}
    scales: list[tuple[Mapping[str, float], int]] = [(_CALLS, 1), (_GRADES, 4)]
    scales += [(_NEGATIVE | bands, 100)] if bands else []
    for scale, top in scales:
        fits = all(0 <= number <= top for number in numbers)
        if fits and set(plain.values()) <= scale.keys() and not set(plain.values()) <= {"-", "none"}:
            return {word: scale[form] for word, form in plain.items()}
    return {}


def _middle(band: re.Match[str]) -> float:
    below, above, low, high = (float(end.replace(",", ".")) if end else None for end in band.groups())
    return ((above or low or 0) + (100 if above is not None else below or high or 0)) / 2


def recoded(table: Table, recode: Recode) -> Table:
    """With the values that `recode` gives for the columns that it names."""
    for name, codes in recode.items():
        if (column := table.find(name)) is not None:
            table = recoded_by_marker(table, column, [name] * len(table), {name: codes})
    return table


def recoded_by_marker(table: Table, column: int, markers: Sequence[str], recode: Recode) -> Table:
    """For a column that holds the values of many markers, one on each row."""
    if not recode:
        return table
    new = {(fold(name), meaning(old)): _written(value) for name in recode for old, value in recode[name].items()}
    cells = table.cells.copy()
    for row, (marker, text) in enumerate(zip(markers, table.text(column), strict=True)):
        if (key := (fold(marker), meaning(text))) in new:
            cells[row, column] = new[key]
    return replace(table, cells=cells)


def _written(value: float | None) -> str:
    """Without a decimal mark, which could be taken for the file's mark of thousands."""
    if value is None or value == int(value):
        return "" if value is None else str(int(value))
    sign, digits, exponent = Decimal(repr(value)).as_tuple()
    return f"{'-' if sign else ''}{''.join(map(str, digits))}e{exponent}"
