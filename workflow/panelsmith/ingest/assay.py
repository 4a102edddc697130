"""What each format makes of `data`, and the columns that the config gives a role."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Schema
from panelsmith.config.source import ClassOutcome, Source
from panelsmith.ingest.files import Sheet, read_sheets
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.grades import recoded
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.numbers import Notation
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.records import PeakMatrix
from panelsmith.ingest.spelling import meaning
from panelsmith.ingest.table import Table, read_table
from panelsmith.messages import InputError, Note, counted

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Assay:
    """`row_ids` names the sample on each row of `table`. `values` is (measurements, markers), of the samples `ids`.

    A sample has several measurements where it has replicates or fractions. `values` is None while the markers are
    still columns of the table. `layout` holds the columns that only serve the format, the ids first. The markers are
    `pending` where other jobs have yet to measure them. `labels` are names that say more than the file's own, such as
    the gene of an accession. `set_aside` gives the reason for each sample that is no longer in the table.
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
    labels: Mapping[str, str] = field(default_factory=dict)
    set_aside: Mapping[str, str] = field(default_factory=dict)

    def flagging(self, ids: Collection[str], vendor: str) -> "Assay":
        """With the table `flagged_samples` and a warning, where the vendor doubts any samples."""
        import pandas as pd

        if not ids:
            return self
        text = f"Kept {counted(len(ids), 'sample')} with a quality warning from {vendor}. See flagged_samples.tsv."
        tables = self.tables | {"flagged_samples": pd.DataFrame({"id": sorted(ids)})}
        return replace(self, notes=(*self.notes, Note(text, "warning")), tables=tables)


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
        return [*names, *markers, *([*self.known.markers, *self.known.codes.values()] if self.known else ())]


class Format(NamedTuple):
    """A layout of `data`. `sentences` say in the methods text how its values became markers.

    `gaps` is `low` where a blank means that the marker was not detected, and `median` where it never does. `recognise`
    gives `init` the settings that read a sheet, or None if it has another format. A `generic` layout is tried last.
    `own_columns` matches the letters of the headers that are the vendor's, and so neither outcome nor covariate.
    """

    name: str
    read: Callable[[Request], Assay]
    sentences: Callable[[Source], list[str]] = lambda _: []
    gaps: Literal["auto", "low", "median"] = "auto"
    recognise: Callable[[Glance], Mapping[str, object] | None] = lambda _: None
    generic: bool = False
    zero_is_blank: bool = False
    own_columns: re.Pattern[str] = re.compile("")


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


def read_data(source: Source, expected: Collection[str]) -> Table:
    table = read_table(data_path(source), expected, source.sheet, source.encoding, source.delimiter)
    return recoded(table, source.recode)


def data_sheet(source: Source) -> Sheet:
    """For a format whose file is more than one table."""
    sheets = read_sheets(data_path(source), source.sheet, source.encoding, source.delimiter)
    if not sheets:
        raise InputError(f"{source.data}: has no visible worksheet. Name one with `sheet`.")
    return sheets[0]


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
