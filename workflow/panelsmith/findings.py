"""Tables and notes, as each stage hands them to the report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from panelsmith.messages import Note


@dataclass(frozen=True, eq=False)
class Findings:
    """A table's key is its file name. Only a table with an `id` column may identify a patient."""

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()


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
