"""What each format makes of `data`, and the columns that the config gives a role."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.config.source import ClassOutcome, Source
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.numbers import Notation
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.spelling import meaning
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, Note

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Assay:
    """`row_ids` names the sample on each row of `table`. `values` is (measurements, markers), of the samples `ids`.

    A sample has several measurements where it has replicates or fractions. `values` is None while the markers are
    still columns of the table. `layout` holds the columns that only serve the format, the ids first.
    """

    table: Table
    row_ids: list[str]
    ids: list[str]
    markers: tuple[str, ...] = ()
    values: Floats | None = None
    layout: tuple[int, ...] = ()
    notes: tuple[Note, ...] = ()
    tables: "dict[str, pd.DataFrame]" = field(default_factory=dict)


class Role(NamedTuple):
    """A column that the setting `key` names."""

    key: str
    name: str


def outcome_roles(source: Source) -> list[Role]:
    if source.outcome is None:
        return []
    keys = ["column"] if isinstance(source.outcome, ClassOutcome) else ["time", "start", "end", "event"]
    return [Role(f"outcome.{key}", name) for key in keys if (name := getattr(source.outcome, key))]


def roles(source: Source) -> list[Role]:
    """Every column that the config names, other than the markers."""
    single = {
        "id": source.id,
        "subject": source.subject,
        "batch": source.batch,
        "split.column": source.split.column if source.split else None,
        "qc.column": source.qc.column if source.qc else None,
    }
    named = [Role(key, name) for key, name in single.items() if name]
    return named + outcome_roles(source) + [Role("covariates", name) for name in source.covariates]


def notation_of(source: Source) -> Notation:
    return Notation(source.decimal, source.missing)


def data_path(source: Source) -> Path:
    if source.data is None:
        raise InputError("`data` is not set. Give the file of measurements.")
    return source.data


def id_column(table: Table, name: str) -> int:
    column = table.find(name)
    if column is None:
        raise InputError(table.lacks(name, "id"))
    return column


def filled_text(table: Table, column: int, problems: Problems) -> list[str]:
    """A column that no row may leave empty."""
    cells = table.text(column)
    problems.add_each(
        [row for row, cell in enumerate(cells) if not cell],
        lambda row: f"{table.place(row, column)}: is empty. Fill it in, or delete the row.",
    )
    return cells


def sample_ids(table: Table, name: str | None, problems: Problems) -> list[str]:
    """The ids as typed. Without a column of them, rows are numbered from 1."""
    if name is None:
        return [str(row + 1) for row in range(len(table))]
    return filled_text(table, id_column(table, name), problems)


def optional_text(table: Table, column: int | None) -> list[str]:
    return [""] * len(table) if column is None else table.text(column)


def quality_controls(table: Table, source: Source) -> list[bool]:
    """Which rows are quality-control samples."""
    values = set(map(meaning, source.qc.value)) if source.qc else set()
    column = table.find(source.qc.column) if source.qc else None
    return [column is not None and meaning(cell) in values for cell in optional_text(table, column)]


def number_groups(*keys: Sequence[object]) -> tuple[Ints, Ints]:
    """Number the distinct combinations of `keys`. Gives each row's group, and each group's first row."""
    numbers: dict[tuple[object, ...], int] = {}
    groups = np.array([numbers.setdefault(key, len(numbers)) for key in zip(*keys, strict=True)], dtype=np.int64)
    return groups, np.unique(groups, return_index=True)[1]


def refuse_repeats(table: Table, keys: Sequence[Sequence[object]], what: str, remedy: str, problems: Problems) -> None:
    groups, first = number_groups(*keys)
    kind = "column" if table.transposed else "row"
    problems.add_each(
        np.flatnonzero(first[groups] != np.arange(len(groups))),
        lambda row: (
            f"{table.place(row)}: repeats the {what} of {kind} {table.row_numbers[first[groups[row]]]} "
            f"({', '.join(str(key[row]) for key in keys if key[row])}). {remedy}"
        ),
    )


def empty_matrix(origin: str, samples: int, markers: int) -> Floats:
    check_limit(origin, samples * markers, "cells")
    return np.full((samples, markers), np.nan)
