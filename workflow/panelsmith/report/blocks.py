"""The pieces that the page and the Word file are made of. They hold plain text, which each of those marks up.

A section, table, plot, equation or paragraph that is `folded` opens on a click, and in print. What is not folded is
what a paper would show, and goes into the Word file. Outside its results, the page folds every section.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from panelsmith.report import words
from panelsmith.report.columns import Column
from panelsmith.report.plots import Drawing, Drawn

# The page holds this many rows of a table, and points to its file for the rest.
MOST_ROWS = 300
PRINTED_ROWS = 45


class Cell(NamedTuple):
    text: str
    order: str = ""


class Row(NamedTuple):
    cells: tuple[Cell, ...]
    optimistic: bool


@dataclass(frozen=True)
class Table:
    """`source` names the full table, which has `total` rows."""

    name: str
    title: str
    legend: str
    source: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    total: int
    folded: bool

    @property
    def naming(self) -> list[int]:
        """The columns that say what a row is: the first of text, and a second beside it, where numbers follow."""
        kinds = [column.numeric for column in self.columns]
        first = kinds.index(False) if False in kinds else len(kinds)
        return [at for at in (first, first + 1) if any(kinds[at:]) and not any(kinds[first : at + 1])]


@dataclass(frozen=True)
class Prose:
    text: str
    lead: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Equation:
    """`terms` follow '`left` =', and each but the first starts with its sign."""

    title: str
    left: str
    terms: tuple[str, ...]
    remarks: tuple[str, ...]
    folded: bool = False


class Box(NamedTuple):
    title: str
    lines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Flow:
    """From all who were in the files, past those `left_out`, to the `groups` that were analysed."""

    start: Box
    left_out: tuple[str, ...]
    groups: tuple[Box, ...]


class Link(NamedTuple):
    target: str
    title: str


class Item(NamedTuple):
    """A `whole` item is answered by its `links`. Any other needs the authors."""

    number: str
    text: str
    links: tuple[Link, ...]
    whole: bool

    @property
    def who(self) -> str:
        return "This report" if self.whole else "Both" if self.links else "The authors"


@dataclass(frozen=True)
class Checklist:
    title: str
    citation: str
    items: tuple[Item, ...]


# A drawing is a function that yields figures. The page calls it, and puts them in its place.
Block = Table | Prose | Bullets | Equation | Flow | Checklist | Drawing | Drawn


class Section(NamedTuple):
    """Without blocks it is left out. `intro` says how to read it, and `finding` what it shows, as a paper would.

    Of a folded section, the Word file still has the `finding`, any `Prose` without a lead, and the tables that a
    checklist names.
    """

    name: str
    title: str
    blocks: tuple[Block, ...]
    intro: str
    finding: str = ""
    folded: bool = False


def section(
    name: str,
    title: str,
    blocks: Iterable[Block | None],
    intro: str = "",
    *,
    finding: Iterable[str] = (),
    folded: bool = False,
) -> Section:
    """`finding` is in sentences, which are read only if there is a block."""
    kept = tuple(filter(None, blocks))
    return Section(name, title, kept, intro, " ".join(finding) if kept else "", folded)


def table(
    name: str,
    title: str,
    frame: pd.DataFrame,
    columns: Sequence[Column],
    *,
    legend: str = "",
    source: str | None = None,
    folded: bool = False,
) -> Table | None:
    """None without rows. A column with nothing in it is left out, and a row that is `optimistic` is marked."""
    if frame.empty:
        return None
    shown = frame.head(MOST_ROWS)
    cells = {column: _cells(shown, column) for column in columns if set(column.keys) <= set(shown.columns)}
    cells = {column: own for column, own in cells.items() if any(cell.text not in ("", words.DASH) for cell in own)}
    optimistic = shown["optimistic"].tolist() if "optimistic" in shown else [False] * len(shown)
    rows = tuple(Row(tuple(row), marked is True) for marked, *row in zip(optimistic, *cells.values(), strict=True))
    return Table(name, title, legend, name if source is None else source, tuple(cells), rows, len(frame), folded)


def _cells(frame: pd.DataFrame, column: Column) -> list[Cell]:
    cells = []
    for values in zip(*(frame[key].tolist() for key in column.keys), strict=True):
        if pd.isna(first := values[0]):
            cells.append(Cell(words.DASH if column.numeric else ""))
        elif isinstance(first, float | int) and column.numeric:
            cells.append(Cell(column.show(*values), f"{first:.9g}".replace("inf", "Infinity")))
        else:
            cells.append(Cell(column.show(*values)))
    return cells
