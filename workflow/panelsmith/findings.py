"""Tables and notes, as each stage hands them to the report."""

import csv
import json
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from panelsmith.messages import Note
from panelsmith.spreadsheet import guarded
from panelsmith.storage import read_bytes, write_bytes

CELLS_AT_ONCE = 2_000_000
# A summary of fewer patients than this is as good as their rows.
FEWEST_DESCRIBED = 5


@dataclass(frozen=True, eq=False)
class Findings:
    """A table's key is its file name. Only a table with an `id` column may name a patient."""

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()

    def of_cohort(self, name: str) -> "Findings":
        """With a first column `cohort` in each table."""
        tables = {key: table.assign(cohort=name)[["cohort", *table.columns]] for key, table in self.tables.items()}
        return Findings(tables, self.notes)


def merge(parts: Iterable[Findings]) -> Findings:
    """Stack the tables that share a name, and keep each note once."""
    tables: dict[str, list[pd.DataFrame]] = {}
    notes: list[Note] = []
    for part in parts:
        notes += part.notes
        for name, table in part.tables.items():
            tables.setdefault(name, []).append(table)
    return Findings({name: _stack(frames) for name, frames in tables.items()}, tuple(dict.fromkeys(notes)))


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    # Empty columns would otherwise have a say in the types of the result.
    filled = [frame.dropna(axis="columns", how="all") for frame in frames]
    columns = list(dict.fromkeys(column for frame in frames for column in frame.columns))
    return pd.concat(filled, ignore_index=True).reindex(columns=columns)


def write_table(path: Path | TextIO, table: pd.DataFrame) -> None:
    """As pandas would, whose own writer visits every column for each row of a very wide table.

    Text that a spreadsheet would take for a formula is `guarded`.
    """
    texts = [column for column, dtype in enumerate(table.dtypes) if dtype.kind not in "biuf"]
    with path.open("w", encoding="utf-8", newline="") if isinstance(path, Path) else nullcontext(path) as file:
        writer, step = csv.writer(file, delimiter="\t", lineterminator="\n"), CELLS_AT_ONCE // (table.shape[1] + 1) + 1
        writer.writerow(guarded(str(name)) for name in table.columns)
        for start in range(0, len(table), step):
            rows = table.iloc[start : start + step].to_numpy(dtype=object, na_value="", copy=True)
            for column in texts:
                rows[:, column] = [guarded(cell) if isinstance(cell, str) else cell for cell in rows[:, column]]
            writer.writerows(rows.tolist())


def save_findings(path: Path, findings: Findings) -> None:
    """As JSON, which keeps text as text and every digit of a number."""
    tables = {
        name: {column: [str(values.dtype), values.tolist()] for column, values in table.items()}
        for name, table in findings.tables.items()
    }
    content = {"tables": tables, "notes": [vars(note) for note in findings.notes]}
    write_bytes(path, json.dumps(content, default=_plain).encode())


def load_findings(path: Path) -> Findings:
    content = json.loads(read_bytes(path))
    tables = {
        name: pd.DataFrame({column: pd.Series(values, dtype=dtype) for column, (dtype, values) in columns.items()})
        for name, columns in content["tables"].items()
    }
    return Findings(tables, tuple(Note(**note) for note in content["notes"]))


def _plain(value: Any) -> Any:
    return None if value is pd.NA else value.item()
