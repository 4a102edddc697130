"""Guesses at what a table's columns are, for the user to confirm. What cannot be guessed is left as '???'."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.cli import vocabulary as words
from panelsmith.cli.proposed_design import Observed, crossing, leaking, varying, who_is_who
from panelsmith.cli.proposed_markers import MOST_LISTED, as_patterns, coded, has_fractions, strays
from panelsmith.cli.proposed_outcome import MOST_CLASSES, Setting, first, guess_outcome, observed
from panelsmith.config.base import OPEN
from panelsmith.ingest.grades import grades_of
from panelsmith.ingest.markers import is_date_name
from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import to_number
from panelsmith.ingest.spelling import BLANKS, fold, meaning, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import listing

# Substages make a dozen.
_MOST_LEVELS = 15
_FEWEST_OF_A_REGISTRY = 20
# Ids stand among the first or last columns.
_EDGE = 100
_STRAY = "is unlike the markers beside it, as a clinical score is"
_CONSTANT, _NUMBERING = "has one value", "only numbers the rows of one patient or set"
_ROLES = {
    "subject": "its rows share an outcome, as one person's do, and are averaged; if not, move it to `unrelated`",
    "pair": "its rows look matched or related, and stay together; if they are not, move it to `unrelated`",
    "batch": "its rows share an outcome and resemble each other, so it is checked for batch effects",
}


class Given(NamedTuple):
    """What the files' format and their join have settled.

    Where the format defines the markers, `names` has them, and the columns `measured` stand for them. The `clinical`
    columns are from other tables, and so no markers. The `ignored` ones are the vendor's.
    """

    id: str | None = None
    measured: tuple[str, ...] | None = None
    names: tuple[str, ...] = ()
    clinical: frozenset[str] = frozenset()
    ignored: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Proposal:
    """`markers` is None where the format defines them. `candidates` are the columns that could be the outcome."""

    analysis: str
    id: str | None
    outcome: list[Setting]
    markers: list[str] | None
    exclude: list[str]
    covariates: list[str]
    unused: list[str]
    design: list[Setting]
    leaks: dict[str, str]
    candidates: list[str]


def id_column(table: Table) -> str | None:
    cells = _cells(table, table.names[:_EDGE] + table.names[-_EDGE:])
    codes = coded([name for name in cells if _is_numeric(cells[name])])
    unique = [name for name, each in cells.items() if len(set(each)) == len(table) and name not in codes]
    unique = [name for name in unique if not has_fractions(cells[name])]
    return first(words.ID, unique) or next((name for name in unique if not _is_numeric(cells[name])), None)


def _cells(table: Table, names: Iterable[str]) -> dict[str, list[str]]:
    """The filled cells of each named column."""
    wanted = set(names) - {""}
    return {
        name: [cell for cell in table.text(column) if fold(cell) not in BLANKS]
        for column, name in enumerate(table.names)
        if name in wanted
    }


def _is_numeric(cells: list[str]) -> bool:
    return bool(cells) and sum(to_number(cell) is None for cell in cells) <= len(cells) / 20


def _is_graded(cells: list[str]) -> bool:
    values = {cell: to_number(cell) for cell in set(cells)}
    worded = [cell for cell, value in values.items() if value is None]
    return bool(grades_of(worded, [value for value in values.values() if value is not None]))


def _quality_control(cells: Mapping[str, list[str]]) -> Setting | None:
    """The column that calls some rows QC in the fewest ways, which may be that of the ids."""
    found = {name: sorted(filter(words.QC.fullmatch, set(each))) for name, each in cells.items()}
    found = {name: values for name, values in found.items() if 0 < len(values) < len(set(cells[name]))}
    column = min(found, key=lambda name: len(found[name]), default=None)
    hint = "no patients; add `max_cv: 0.3` to drop the markers that vary more in them"
    return Setting("qc", {"column": column, "value": found[column]}, hint) if column else None


def propose(table: Table, given: Given = Given()) -> Proposal:  # noqa: B008
    # Thousands of peaks need not be read to be recognised.
    peaks = [name for name in table.names if (mass := parse_mass(name)) and mass.mass >= 200]
    peaks = list(given.measured) if given.measured is not None else peaks if 2 * len(peaks) > len(table.names) else []
    cells = _cells(table, set(table.names).difference(peaks, given.ignored))
    if qc := _quality_control(cells):
        table = table.take([cell not in qc.value["value"] for cell in table.text_under(qc.value["column"])])
        cells = _cells(table, cells)
    numeric = dict.fromkeys(name for name, each in cells.items() if _is_numeric(each))
    id_ = given.id or id_column(table)
    codes = coded([name for name in numeric if name not in given.clinical])
    worded = [name for name in cells if name not in codes and name != id_]

    timed = [name for name in worded if words.TIME.search(name) and not words.NO_TIME.search(name)]
    analysis, outcome, candidates = guess_outcome({name: cells[name] for name in worded}, numeric, timed)

    used = {id_, *(value for key, value, _ in outcome if key in {"column", "time", "start", "end", "event"})}
    # Until the user has chosen, any of them may be the outcome.
    undecided = candidates if any(key in {"column", "event"} and value == OPEN for key, value, _ in outcome) else []
    rest = [name for name in cells if name not in used]
    safe = [name for name in rest if name in codes or not (name in undecided or _is_unsafe(name, cells[name], timed))]
    scored = {name for name in safe if name in numeric or _is_graded(cells[name])} - given.clinical
    clinical = [name for name in safe if name not in codes and (words.CLINICAL.search(name) or name not in scored)]
    registry = len(cells) - len(scored) >= _FEWEST_OF_A_REGISTRY
    covariates = _covariates(clinical, cells, numeric, len(table), registry=registry)
    covariates = [name for name in covariates if analysis == "prognosis" or not words.OF_TUMOUR.search(name)]
    defined = given.measured is not None
    markers = peaks if peaks or defined else list(filter(scored.difference(clinical).__contains__, safe))
    leaks = {} if peaks else dict.fromkeys(strays(markers, cells), _STRAY)
    leaks |= {name: _CONSTANT for name in markers if len(markers) <= MOST_LISTED and len(set(cells.get(name, ()))) == 1}
    markers = [name for name in markers if name not in leaks]
    roles: dict[str, str] = {}
    measured = [name for name in [*markers, *covariates] if name in numeric or name in scored]
    if seen := observed(table, outcome):
        leaks |= leaking(seen, measured, covariates)
        roles = who_is_who(seen, rest, [name for name in markers if name not in leaks])
    elif len(table):
        # Without an outcome, related rows can only be kept together. That is right whatever it proves to be.
        seen = Observed(table, np.ones(len(table), dtype=np.bool_), np.zeros(len(table), dtype=np.int64), None)
        leaks |= leaking(seen, measured, [])
        found = who_is_who(seen, [name for name in rest if name not in undecided], markers)
        roles = {"pair": name} if (name := found.get("pair") or found.get("subject")) else {}
    leaks = {name: fault for name, fault in leaks.items() if name not in roles.values()}
    where = None
    if seen and (sets := roles.get("subject") or roles.get("pair")):
        numbering = crossing(seen, sets, [name for name in markers if name in cells])
        leaks |= dict.fromkeys(numbering, _NUMBERING)
        others = [name for name in markers if name not in numbering]
        if numbering and seen.time is not None and "pair" in roles and not varying(seen, sets, others):
            # The same patient with the same markers and another follow-up, which one model must not mix.
            values = listing(sorted(set(cells[numbering[0]])))
            where = Setting(
                "where", {numbering[0]: OPEN}, f"each patient has a row for each endpoint ({values}): keep one"
            )
            id_, roles = sets, {key: name for key, name in roles.items() if name != sets}
            used.add(id_)
    changing = varying(seen, roles["subject"], covariates) if seen and "subject" in roles else []
    barred = {*leaks, *roles.values(), *changing}
    markers, covariates = ([name for name in each if name not in barred] for each in (markers, covariates))
    taken = {*markers, *covariates, *roles.values(), *([qc.value["column"]] if qc else [])}
    spare = [name for name in table.names if name and name not in taken and name not in used]
    unused = [name for name in spare if name not in leaks and name not in given.ignored]
    design = [
        *(Setting(key, roles[key], hint) for key, hint in _ROLES.items() if key in roles),
        *filter(None, [qc, where]),
    ]
    if levels := {name: merged for name in filter(words.STAGE.search, covariates) if (merged := _stages(cells[name]))}:
        design.append(Setting("levels", levels, "substages are too small to stand alone"))
    patterns, exclude = as_patterns(markers, [name for name in spare if name not in given.clinical])
    if defined:
        # Excel made dates of these genes before the file was published, and which they were cannot be told.
        exclude = list(filter(is_date_name, given.names))
    listed = None if defined else patterns
    return Proposal(analysis, id_, outcome, listed, exclude, covariates, unused, design, leaks, candidates)


def _stages(cells: list[str]) -> dict[str, list[str]]:
    """The substages of each stage, where there are many."""
    stages: dict[str, list[str]] = {}
    for cell in sorted(set(respell(cells))) if len(set(map(meaning, cells))) > MOST_CLASSES else ():
        if found := words.SUBSTAGE.fullmatch(cell):
            stages.setdefault(found[1], []).append(cell)
    return stages


def _is_unsafe(name: str, cells: list[str], timed: list[str]) -> bool:
    """Whether its name tells of another outcome, an id or the design, and its values do not say otherwise."""
    if name in timed or words.LATER.search(name) or (words.AFTERWARDS.search(name) and words.CLINICAL.search(name)):
        return True
    # 'Age at diagnosis' is no diagnosis, and 'Type IV collagen' no type.
    measurement = _is_numeric(cells) and has_fractions(cells) and len(set(cells)) > MOST_CLASSES
    plain = measurement or words.CLINICAL.search(name)
    return not plain and any(kind.search(name) for kind in (words.ID, words.EVENT, words.CLASS, words.DESIGN))


def _covariates(
    clinical: list[str], cells: Mapping[str, list[str]], numeric: Collection[str], rows: int, *, registry: bool
) -> list[str]:
    """A registry's table has dozens of columns, some from after the sample. Of so many, only the usual are taken."""
    # A column of remarks is mostly empty, or says so.
    usable = [name for name in clinical if 2 * len(cells[name]) > rows and not words.REMARKS.search(name)]
    levels = {name: len(set(map(fold, cells[name]))) for name in usable}
    usable = [name for name in usable if levels[name] > 1 and (name in numeric or levels[name] < rows)]
    named = list(filter(words.CLINICAL.search, usable))
    usual = [name for name in named if name in numeric or levels[name] <= _MOST_LEVELS]
    # T, N and M are the parts of the stage.
    whole = any(words.STAGE.search(name) and not words.PART_OF_STAGE.search(name) for name in usual)
    usual = [name for name in usual if not (whole and words.PART_OF_STAGE.search(name))]
    others = [name for name in usable if name not in numeric and name not in named and levels[name] <= MOST_CLASSES]
    return [name for name in usable if name in usual or (name in others and not registry)]
