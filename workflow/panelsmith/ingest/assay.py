"""What each format makes of `data`, and the columns that the config gives a role."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Schema
from panelsmith.config.source import ClassOutcome, Source
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.numbers import Notation
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.records import PeakMatrix
from panelsmith.ingest.spelling import meaning
from panelsmith.ingest.table import Table, read_table
from panelsmith.messages import InputError, Note

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Assay:
    """`row_ids` names the sample on each row of `table`. `values` is (measurements, markers), of the samples `ids`.

    A sample has several measurements where it has replicates or fractions. `values` is None while the markers are
    still columns of the table. `layout` holds the columns that only serve the format, the ids first. The markers are
    `pending` where other jobs have yet to measure them.
    """

    table: Table
    row_ids: list[str]
    ids: list[str]
    markers: tuple[str, ...] = ()
    values: Floats | None = None
    layout: tuple[int, ...] = ()
    notes: tuple[Note, ...] = ()
    tables: "dict[str, pd.DataFrame]" = field(default_factory=dict)
    pending: bool = False


class Request(NamedTuple):
    """What a format reads from. `known` are the features of frozen models, where the cohort is a new one."""

    source: Source
    known: Schema | None
    peaks: PeakMatrix | None
    problems: Problems

    @property
    def names(self) -> list[str]:
        """The names by which the worksheet and header of a wide table are found."""
        source = self.source
        # With a clinical table, the outcome says nothing of where `data` is: both may be sheets of one workbook.
        names = [role.name for role in roles(source) if not source.samples or role.key in {"id", "subject"}]
        markers = [name for name in source.markers if "*" not in name]
        return [*names, *markers, *(self.known.markers if self.known else ())]


class Format(NamedTuple):
    """A layout of `data`. `sentences` say in the methods text how its values became markers.

    `gaps` is `low` where a blank means that the marker was not detected, and `median` where it never does.
    """

    name: str
    read: Callable[[Request], Assay]
    sentences: Callable[[Source], list[str]] = lambda _: []
    gaps: Literal["auto", "low", "median"] = "auto"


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
        "pair": source.pair,
        "batch": source.batch,
        "split.column": source.split.column if source.split else None,
        "qc.column": source.qc.column if source.qc else None,
    }
    named = [Role(key, name) for key, name in single.items() if name]
    named += [Role("where", name) for name in source.where] + [Role("unrelated", name) for name in source.unrelated]
    return named + outcome_roles(source) + [Role("covariates", name) for name in source.covariates]


def notation_of(source: Source) -> Notation:
    return Notation(source.decimal, source.missing)


def data_path(source: Source) -> Path:
    if source.data is None:
        raise InputError("`data` is not set. Give the file of measurements.")
    return source.data


def read_data(source: Source, expected: Collection[str], *, transposed: bool = False) -> Table:
    path = data_path(source)
    return read_table(path, expected, source.sheet, source.encoding, source.delimiter, transposed=transposed)


def wide_assay(table: Table, id_name: str | None, problems: Problems) -> Assay:
    """For a table with a row for each sample, whose markers are among its columns."""
    ids = sample_ids(table, id_name, problems)
    return Assay(table, ids, ids, layout=(table.require(id_name, "id"),) if id_name else ())


def sample_ids(table: Table, name: str | None, problems: Problems) -> list[str]:
    """The ids as typed. Without a column of them, rows are numbered from 1."""
    return table.filled(table.require(name, "id"), problems) if name else [str(row + 1) for row in range(len(table))]


def quality_controls(table: Table, source: Source) -> list[bool]:
    """Which rows are quality-control samples."""
    values = set(map(meaning, source.qc.value)) if source.qc else set()
    column = table.find(source.qc.column) if source.qc else None
    return [column is not None and meaning(cell) in values for cell in table.text(column)]


def empty_matrix(origin: str, samples: int, markers: int) -> Floats:
    check_limit(origin, samples * markers, "cells")
    return np.full((samples, markers), np.nan)
