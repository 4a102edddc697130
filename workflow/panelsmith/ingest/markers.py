"""Which columns are markers, and their values."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase, translate
from typing import NamedTuple

from panelsmith.arrays import Floats
from panelsmith.cohort import Schema
from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, notation_of, roles
from panelsmith.ingest.labels import as_in_training, distinct_names, listed_names
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.masses import parse_mass
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.patients import Patients
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.spelling import fold, tidy
from panelsmith.messages import InputError, Note, counted, listing, suggest

_MONTH = "(?:jan|feb|mar|mrz|mär|apr|may|mai|jun|jul|aug|sept?|oct|okt|nov|dec|dez)"
# Oct-4 is a protein; Excel would write 4-Oct or Oct-04.
_DATE = re.compile(
    rf"\d\d?[-./] ?{_MONTH}(?:-\d+)?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d(?:[T ][\d:]+)?|\d\d?([-./])\d\d?\1\d{{4}}", re.I
)
_NO_MARKER = ", or list the column under `exclude` if it is no marker"


class Markers(NamedTuple):
    """The markers that were `assayed`, with their (measurements, markers) `values`, and the `clinical` ones.

    Each maps the name to give a marker to its name in the file.
    """

    assayed: dict[str, str]
    values: Floats
    clinical: dict[str, str]
    notes: list[Note]


def read_markers(assay: Assay, patients: Patients, source: Source, known: Schema | None) -> Markers:
    table, problems = assay.table, patients.problems
    taken = {fold(role.name) for role in roles(source)} | {fold(table.names[column]) for column in assay.layout}
    taken |= {"", *map(fold, known.covariates if known else source.carried)}
    own, *others = ([name for name in link.table.names if name.casefold() not in taken] for link in patients.links)
    names = own if assay.values is None else list(assay.markers)
    by_name = {name for free in [own, *others] for name in free}.difference(names)
    check_limit(table.origin, len(names), "markers")
    listed = listed_names(source, names, problems, new=known is not None)
    if known:
        # A list of the cohort's own comes first: its M51 may be another compound than that of training.
        called, notes = (distinct_names(names, listed), []) if listed else as_in_training(names, assay.labels, known)
        chosen, more = _recognise_markers(list(called.values()), by_name, known, table.origin, problems)
        code_of = {label: name for name, label in called.items()}
        chosen, notes = {marker: code_of.get(name, name) for marker, name in chosen.items()}, notes + more
        if known.markers and not chosen and not any(map(patients.has, known.covariates)):
            problems.add(
                f"{table.origin}: has none of the training markers ({listing(known.markers, 3)}). "
                "Check that it is the right file and `format`, and name its columns as in training."
            )
    else:
        _check_names(assay, patients, source, own)
        # Excel makes a date of a gene's name as readily in a column of labels.
        labels = {name: label for name, label in {**assay.labels, **listed}.items() if not is_date_name(label)}
        wanted, notes = _choose_markers(names, labels, by_name, sorted(taken - {""}), source, table.origin, problems)
        shown = distinct_names([*names, *by_name], labels, taken)
        chosen = dict(sorted((shown[name], name) for name in wanted))
    assayed = {marker: name for marker, name in chosen.items() if name not in by_name}
    position = {name: column for column, name in enumerate(table.names if assay.values is None else names)}
    columns = [position[name] for name in assayed.values()]
    if assay.values is not None:
        values = assay.values[:, columns]
    else:
        counts = Counter(names)
        problems.add_each([name for name in assayed.values() if counts[name] > 1], table.twice)
        hint = ", or delete the column if it is no sample" if table.transposed else "" if known else _NO_MARKER
        values = read_numbers(table, columns, notation_of(source), problems, hint)
    return Markers(assayed, values, {marker: name for marker, name in chosen.items() if name in by_name}, notes)


def _check_names(assay: Assay, patients: Patients, source: Source, free: list[str]) -> None:
    for table, _ in patients.links:
        counts = Counter(filter(None, table.names))
        patients.problems.add_each([name for name, count in counts.items() if count > 1], table.twice)
    clinical = [role for role in roles(source) if role.key not in {"id", "subject", "pair", "batch", "qc.column"}]
    unnamed = assay.values is None and not source.markers
    if unnamed and any(assay.table.find(role.name) is not None for role in clinical):
        example = quote(free[-1]) if free else "'M*'"
        raise InputError(
            f"{assay.table.origin}: holds clinical columns too, and one taken for a marker could give the outcome "
            f"away. Set `markers` to names or patterns, such as [{example}]."
        )


def _choose_markers(
    names: Sequence[str],
    labels: Mapping[str, str],
    by_name: Collection[str],
    taken: Sequence[str],
    source: Source,
    origin: str,
    problems: Problems,
) -> tuple[list[str], list[Note]]:
    """The markers among `names`. One of `by_name`, a clinical column, is a marker only if named in full.

    The columns that a role has `taken` never are, though a pattern may match them. One that matches no name is
    tried on the `labels`.
    """
    folded = {fold(name): name for name in [*by_name, *names]}
    exact = {*names, *by_name}
    other_case: set[str] = set()

    def matching(pattern: str) -> list[str]:
        if pattern in exact:
            return [pattern]
        if fold(pattern) in folded:
            return [folded[fold(pattern)]]
        # 'M*' must not take in 'months' beside M4521.7, so case is ignored only where nothing else matches.
        loose = list(filter(re.compile(translate(tidy(pattern)), re.I).match, names))
        strict = list(filter(re.compile(translate(tidy(pattern))).match, loose))
        other_case.update(set(loose).difference(strict or loose))
        label = re.compile(f"{re.escape(tidy(pattern))}\\Z|{translate(tidy(pattern))}", re.I)
        return strict or loose or [name for name in names if label.match(labels.get(name, ""))]

    excluded: set[str] = set()
    chosen: set[str] = set()
    for key, patterns, found in [("exclude", source.exclude, excluded), ("markers", source.markers or ["*"], chosen)]:
        other_case.clear()
        for pattern in patterns:
            found.update(matches := matching(pattern))
            spared = [*taken, *by_name] if key == "exclude" else taken
            if not matches and not any(fnmatchcase(fold(name), fold(pattern)) for name in spared):
                near = suggest(pattern.strip("*"), [*names[:5000], *by_name]) or " Correct or remove it."
                problems.add(f"{origin}: nothing that could be a marker matches {quote(pattern)} in `{key}`.{near}")
    problems.add_each(
        [name for name in names if is_date_name(name) and name not in excluded and name not in source.markers],
        lambda name: (
            f"{origin}: the name {quote(name)} is a date. Excel turns names such as SEPT9 and MARCH1 into dates. "
            "Type it again in a cell formatted as text, or list it under `exclude`."
        ),
    )
    if chosen <= excluded:
        problems.add(f"{origin}: no marker is left. Set `markers` to columns that are not excluded and have no role.")
    near_misses = sorted(other_case - chosen - excluded)
    text = f"Not taken as markers, since they match `markers` only in another letter case: {listing(near_misses)}."
    return sorted(chosen - excluded), [Note(text, "warning")] if near_misses else []


def _recognise_markers(
    names: Sequence[str], by_name: Collection[str], known: Schema, origin: str, problems: Problems
) -> tuple[dict[str, str], list[Note]]:
    """A new cohort's markers, from the name to give each to its name in the file.

    They are the known markers, and the masses that might prove to be known ones, shifted.
    """
    exact = set(known.markers)
    spelling = {_squeeze(name): name for name in known.markers}
    prefixes = {mass.prefix for mass in map(parse_mass, known.markers) if mass}
    present = {*names, *by_name}
    markers: dict[str, str] = {}
    for name in sorted(present):
        marker = name if name in exact else spelling.get(_squeeze(name))
        if marker is None:
            mass = parse_mass(name)
            if mass and mass.prefix in prefixes and name not in by_name:
                markers[name] = name
        elif (marker == name or marker not in present) and markers.setdefault(marker, name) != name:
            problems.add(f"{origin}: both {quote(markers[marker])} and {quote(name)} could be {marker}. Keep one.")
    dates = sum(map(is_date_name, names))
    text = f"Ignored {counted(dates, 'column')} named by a date. Excel turns names such as SEPT9 into dates."
    return dict(sorted(markers.items())), [Note(text, "warning")] if dates else []


def is_date_name(name: str) -> bool:
    return bool(_DATE.fullmatch(name))


def _squeeze(name: str) -> str:
    return fold(name).replace(" ", "")
