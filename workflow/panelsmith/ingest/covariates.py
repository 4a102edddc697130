"""Clinical covariates, as numbers or as levels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Schema
from panelsmith.config.source import Source
from panelsmith.ingest.level_order import level_key
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.outcomes import require_value
from panelsmith.ingest.patients import Column, Patients
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.spelling import fold, meaning, respell
from panelsmith.messages import suggest

_MOST_LEVELS = 50


class Covariate(NamedTuple):
    """`values` are numbers, or indices into `levels`."""

    values: Floats
    levels: tuple[str, ...] | None = None


def read_covariates(patients: Patients, keep: Bools, source: Source, known: Schema | None) -> dict[str, Covariate]:
    """The covariates of the patients to `keep`, sorted by name. A new cohort's are named and typed as in `known`."""
    problems = patients.problems
    if known:
        fitted = tuple(level for levels in known.levels.values() for level in levels)
        patients = replace(patients, notation=patients.notation._replace(levels=fitted))
    names = known.covariates if known else {fold(name): name for name in source.covariates}.values()
    merges = {fold(name): levels for name, levels in source.levels.items()}
    coded = {*map(fold, source.categorical), *merges}
    for name in [] if known else [*source.categorical, *source.levels]:
        if fold(name) not in map(fold, names):
            remedy = suggest(name, names) or " Add it there."
            problems.add(f"{quote(name)} is under `categorical` or `levels`, but not under `covariates`.{remedy}")
    covariates: dict[str, Covariate] = {}
    for name in sorted(filter(patients.has, names)):
        column = patients.column(name)
        if not (name in known.levels if known else fold(name) in coded or _is_text(column)):
            hint = "" if known else ", or list the column under `categorical`"
            covariates[name] = Covariate(column.numbers(problems, hint)[keep])
            continue
        merge = merges.get(fold(name), {})
        if not known:
            require_value(column, "levels", [label for labels in merge.values() for label in labels], problems)
        labels = [label for label, kept in zip(_merged(column, merge, problems), keep, strict=True) if kept]
        covariates[name] = covariate = _categories(labels, known.levels[name] if known else ())
        if not known and len(covariate.levels or ()) > _MOST_LEVELS:
            problems.add(
                f"{column.title}: has over {_MOST_LEVELS} levels: {column.tally()}. "
                "Write plain numbers without units, or merge levels with `levels`."
            )
    return covariates


def _is_text(column: Column) -> bool:
    """Stages 0, I and II are text, but ages with a stray word are numbers with a fault."""
    numbers = [cell.text for cell in column.filled if to_number(cell.text) is not None]
    return 2 * len(numbers) < len(column.filled) and len(set(numbers)) <= 1


def _merged(column: Column, merge: Mapping[str, Sequence[str]], problems: Problems) -> list[str]:
    into = {meaning(level): level for level in merge}
    members: dict[str, str] = {}
    for level, labels in merge.items():
        for label in labels:
            if members.setdefault(meaning(label), level) != level:
                problems.add(f"{column.title}: `levels` merges {quote(label)} into two levels. Keep one.")
    into |= members
    return [label and into.get(meaning(label), label) for label in column.text]


def _categories(labels: list[str], known: Sequence[str]) -> Covariate:
    labels = respell(labels, known)
    levels = tuple(sorted({*known, *labels} - {""}, key=level_key))
    index = {level: position for position, level in enumerate(levels)}
    return Covariate(np.array([index.get(label, np.nan) for label in labels], dtype=np.float64), levels)
