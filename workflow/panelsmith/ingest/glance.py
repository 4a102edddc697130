"""A first look at a sheet, from which `init` learns its format."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from panelsmith.ingest.spelling import letters
from panelsmith.ingest.table import Table


@dataclass(frozen=True, eq=False)
class Glance:
    """`rows` are the first of the sheet. `clinical` has every cell of the tables that came with it."""

    path: Path
    rows: list[list[str]]
    read: Callable[[], Table]
    clinical: frozenset[str] = frozenset()

    @cached_property
    def table(self) -> Table:
        """The whole sheet, under its likeliest header. Raises an InputError where it is no table."""
        return self.read()

    @cached_property
    def _headers(self) -> list[set[str]]:
        return [set(map(letters, row)) for row in self.rows]

    def has(self, *headers: str) -> bool:
        """Whether one row holds all of them, whatever their case and punctuation."""
        return any(row.issuperset(map(letters, headers)) for row in self._headers)

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(pattern.search(cell) for row in self.rows for cell in row)
