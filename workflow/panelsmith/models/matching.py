"""Gives a new cohort the columns of the cohort that a model was trained on."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats, Texts
from panelsmith.cohort import Cohort, Features, Measurements, Schema
from panelsmith.ingest.masses import parse_mass
from panelsmith.messages import InputError, Note, counted, listing, suggest
from panelsmith.models.mass_matching import LARGEST_SHIFT, MassMatches, match_masses

_BY_HAND = "If you know its column, give the model's markers their training names and remove the other peaks."


@dataclass(frozen=True, eq=False)
class Matched:
    """`matches` has marker, column and shift_ppm for each matched peak, and is empty where names alone sufficed.

    `unseen` has the needed columns that hold a level which training lacked: that level for each patient, or ''.
    """

    cohort: Cohort
    matches: pd.DataFrame
    unseen: Mapping[str, Texts]
    notes: tuple[Note, ...] = ()


def match_cohort(cohort: Cohort, known: Schema, needed: Collection[str]) -> Matched:
    """The cohort under the `known` schema. A column that it lacks is missing, or refused if it is `needed`."""
    given = cohort.features.schema
    old_peaks, new_peaks = ([name for name in schema.markers if parse_mass(name)] for schema in (known, given))
    peaks = match_masses(old_peaks, new_peaks)
    columns = _match_names(set(known.names) - set(old_peaks), set(given.names) - set(new_peaks)) | peaks.partners

    values = np.full((len(known.names), len(cohort)), np.nan)
    values[[known.position[name] for name in columns]] = cohort.features.matrix(list(columns.values())).T
    spare = sorted(set(given.names).difference(columns.values()))
    problems = [_absence(name, peaks, given, spare) for name in sorted(needed) if name not in columns]
    notes = list(_notes(known, columns, peaks))
    unseen = {}
    for name in known.names:
        if name in columns and (name in known.levels or columns[name] in given.levels):
            row = values[known.position[name]]
            strange = _recode(row, given.levels.get(columns[name]), known.levels.get(name))
            if not (patients := int(np.count_nonzero(strange))):
                continue
            fault = _unseen(name, sorted(set(strange.tolist()) - {""}), known)
            if name not in needed:
                notes.append(Note(f"{fault} Where no model needs it, those values count as missing."))
            elif name in known.levels:
                unseen[name] = strange
                lost = f"The models that need it make no call for {counted(patients, 'patient')}. No estimate counts"
                notes.append(
                    Note(f"{fault} {lost} them. Correct those cells, or merge levels with 'levels'.", "warning")
                )
            else:
                problems.append(f"{fault} Correct or blank those cells.")
    if problems:
        raise InputError(*problems)
    absent = tuple(name for name in known.names if name not in columns)
    features = Features(Measurements(known, values, absent=absent), np.arange(len(cohort)))
    return Matched(replace(cohort, features=features), _matches_table(peaks), unseen, tuple(notes))


def _match_names(names: set[str], columns: set[str]) -> dict[str, str]:
    """Equal names, then those that differ in letter case alone where that leaves no doubt."""
    spare = {column.casefold(): column for column in columns - names}
    spellings = Counter(name.casefold() for name in names ^ columns)
    recased = (name for name in names - columns if name.casefold() in spare and spellings[name.casefold()] == 2)
    return {name: name for name in names & columns} | {name: spare[name.casefold()] for name in recased}


def _recode(row: Floats, given: Sequence[str] | None, known: Sequence[str] | None) -> Texts:
    """Turns `row` into the known codes, in place. Levels of None mean numbers.

    Returns each patient's value where it has no code, and else ''.
    """
    present = ~np.isnan(row)
    codes, index = np.unique(row[present], return_inverse=True)
    labels = [given[int(code)] if given else f"{code:g}" for code in codes]
    if known is None:
        recoded = pd.to_numeric(pd.Series(labels), errors="coerce").to_numpy(dtype=np.float64)
    else:
        level_of = _match_names(set(labels), set(known))
        recoded = np.array([known.index(level_of[label]) if label in level_of else np.nan for label in labels])
    row[present] = recoded[index]
    without_code = np.where(np.isnan(recoded), np.array(labels, dtype=np.str_), "")
    strange = np.zeros(len(row), dtype=without_code.dtype)
    strange[present] = without_code[index]
    return strange


def _unseen(name: str, values: list[str], known: Schema) -> str:
    trained = listing(f"'{level}'" for level in known.levels[name]) if name in known.levels else "numbers"
    return f"Column '{name}' holds {listing(repr(value) for value in values)}, where training had only {trained}."


def _absence(name: str, peaks: MassMatches, given: Schema, spare: Sequence[str]) -> str:
    if name in peaks.rivals:
        rivals = peaks.rivals[name]
        doubt = f"it could be any of {listing(rivals)}" if len(rivals) > 1 else f"{rivals[0]} fits another peak as well"
        return f"Marker '{name}' is ambiguous after a mass shift of {peaks.shift:+.3%}: {doubt}. {_BY_HAND}"
    if not parse_mass(name):
        remedy = f"Add that column, or give it that name.{suggest(name, spare)}"
        return f"The model needs '{name}', which this cohort lacks. {remedy}"
    if peaks.shift is not None:
        return f"The model needs '{name}', but no peak lies there after a mass shift of {peaks.shift:+.3%}. {_BY_HAND}"
    if name in given.position:
        return f"Marker '{name}' may bear its name by accident, as the other masses differ from training. {_BY_HAND}"
    return (
        f"The model needs '{name}', which this cohort lacks, and no one mass shift of up to {LARGEST_SHIFT:.0%} "
        f"leads to it. {_BY_HAND}"
    )


def _notes(known: Schema, columns: dict[str, str], peaks: MassMatches) -> Iterator[Note]:
    if renamed := sum(marker != column for marker, column in peaks.partners.items()):
        yield Note(
            f"Peaks matched by mass, after a shift of {peaks.shift:+.3%}: {renamed:,}. See the table of matches."
        )
    if absent := [name for name in known.names if name not in columns]:
        yield Note(
            f"These training columns have no match, which matters only to a model that uses one: {listing(absent)}."
        )


def _matches_table(peaks: MassMatches) -> pd.DataFrame:
    renamed = any(marker != column for marker, column in peaks.partners.items())
    rows = [
        (marker, column, (new.mass / old.mass - 1) * 1e6)
        for marker, column in (sorted(peaks.partners.items()) if renamed else [])
        if (old := parse_mass(marker)) and (new := parse_mass(column))
    ]
    return pd.DataFrame(rows, columns=["marker", "column", "shift_ppm"])
