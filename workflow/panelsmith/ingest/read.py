"""From a study's files, in any format, to a checked cohort."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import compress, cycle
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Ints, Texts
from panelsmith.cohort import CLASS, Cohort, Features, Measurements, Schema
from panelsmith.config.source import Source
from panelsmith.findings import FEWEST_DESCRIBED, Findings, merge
from panelsmith.ingest.assay import Assay, Request, outcome_roles, roles
from panelsmith.ingest.covariates import Covariate, read_covariates
from panelsmith.ingest.design import COPY, NEAR_COPY, find_design
from panelsmith.ingest.formats import FORMATS
from panelsmith.ingest.grades import recoded
from panelsmith.ingest.ids import with_short_ids
from panelsmith.ingest.leaks import TIME, find_leaks
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.markers import read_markers
from panelsmith.ingest.outcomes import NO_OUTCOME, ReadOutcomes, read_outcomes, require_value, unknown_outcomes
from panelsmith.ingest.patients import NOT_CHOSEN, NOT_JOINED, QUALITY_CONTROL, Cell, Column, Patients, find_patients
from panelsmith.ingest.precision import precise_markers
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.records import PeakMatrix, Reading
from panelsmith.ingest.replicates import all_zero, combine, number_groups, refuse_repeats
from panelsmith.ingest.spelling import fold, meaning, respell
from panelsmith.ingest.table import Table, read_table
from panelsmith.messages import InputError, Note, collecting, counted, listing

_NO_MARKERS = "no marker values"
# Losing more than this share of the patients may have changed who the study is about.
_HEAVY_LOSS = 0.2
_NO_BATCH = "(none)"
_MEANT = {QUALITY_CONTROL, NOT_CHOSEN, NEAR_COPY}


class _Profiles(NamedTuple):
    """`values` is (patients, names). `measured` marks the patients who have any assayed value.

    `offered` are the columns that were read as markers, before any was filtered out.
    """

    names: tuple[str, ...]
    values: Floats
    measured: Bools
    findings: Findings = Findings()
    offered: tuple[str, ...] = ()
    codes: Mapping[str, str] = MappingProxyType({})
    controls: pd.DataFrame | None = None


def read_cohort(
    source: Source, *, known: Schema | None = None, need_outcome: bool = True, peaks: PeakMatrix | None = None
) -> Reading:
    """Read a study's cohort or, given the `known` features of frozen models, a new one. All faults are raised together.

    Spectra without `peaks` give a cohort without markers, as a check of the sample sheet.

    Tables: `excluded` (id, reason); `unmatched` (id, only_in: data or samples), `blank_samples` (id) and `leaks`
    (marker, fault), where there are any; and those of the format.
    """
    problems = Problems()
    with collecting(problems.found):
        assay, patients = open_files(source, peaks, known, problems)
        with_outcome = _check_columns(patients, source, new=known is not None, need_outcome=need_outcome)
        profiles = _Profiles((), np.empty((len(patients.ids), 0)), np.ones(len(patients.ids), dtype=bool))
        if not assay.pending:
            with collecting(problems.found):
                profiles = _profiles(assay, patients, source, known)
        outcomes = unknown_outcomes(len(patients.ids), source.outcome)
        if source.outcome and with_outcome:
            outcomes = read_outcomes(patients, source.outcome, training=known is None)
        return _assemble(assay, patients, profiles, outcomes, source, known)
    raise problems.error()


def open_files(
    source: Source, peaks: PeakMatrix | None, known: Schema | None, problems: Problems
) -> tuple[Assay, Patients]:
    assay, clinical = None, []
    with collecting(problems.found):
        assay = with_short_ids(FORMATS[source.format].read(Request(source, known, peaks, problems)), source, problems)
        if FORMATS[source.format].zero_is_blank and assay.values is not None:
            assay = replace(assay, values=np.where(assay.values == 0, np.nan, assay.values))
    names = [*source.samples_id, *(role.name for role in roles(source))]
    for path, sheet in zip(source.samples, cycle(source.samples_sheet or [None])):
        with collecting(problems.found):
            table = read_table(path, names, sheet, source.encoding, sheet_key="samples_sheet")
            clinical.append(recoded(table, source.recode))
    if assay is None or len(clinical) < len(source.samples):
        raise problems.error()
    check_limit(assay.table.origin, len(assay.ids), "samples")
    patients = find_patients(assay, clinical, source, problems)
    _check_where(patients, source, assay.table, *clinical, new=known is not None)
    # Only a table with a row for each value has its markers' names in a column.
    recodable = set(map(fold, assay.markers if len(assay.layout) > 1 else ()))
    for name in source.recode:
        if not (known or patients.has(name) or fold(name) in recodable):
            problems.add(assay.table.lacks(name, "recode", assay.markers))
    if assay.values is None and not (source.subject and patients.has(source.subject)):
        _refuse_repeated_ids(assay, patients, problems)
    return assay, patients


def _check_where(patients: Patients, source: Source, *tables: Table, new: bool) -> None:
    """A misspelt value would lose its patients unseen. A new cohort need not have them all."""
    for name, values in source.where.items():
        for table in () if new else tables:
            if (at := table.find(name)) is not None:
                cells: list[Cell | None] = [Cell(table, row, at, text) for row, text in enumerate(table.text(at))]
                require_value(Column(table.origin, name, cells, patients.notation), "where", values, patients.problems)
    if not patients.ids and NOT_CHOSEN in patients.set_aside.values():
        remedy = "Give this cohort a `where` of its own, or `where: {}` for all." if new else "Correct it."
        patients.problems.add(f"{patients.links[0].table.origin}: `where` keeps no row. {remedy}")
        patients.problems.refuse()


def _refuse_repeated_ids(assay: Assay, patients: Patients, problems: Problems) -> None:
    """For a table without subjects. One quality-control pool may be measured many times."""
    rows = zip(assay.row_ids, patients.links[0].owners, strict=True)
    keys = [sample if sample and owner >= 0 else row for row, (sample, owner) in enumerate(rows)]
    remedy = (
        "If they are replicates of one patient, set `subject`; if before and after, "
        "`pair` in place of `id`; if not, correct the id."
    )
    refuse_repeats(assay.table, [keys], "id", remedy, problems)


def _check_columns(patients: Patients, source: Source, *, new: bool, need_outcome: bool) -> bool:
    """Report the columns that are needed and absent, and say whether the outcome can be read."""
    outcome = outcome_roles(source)
    present = [patients.has(role.name) for role in outcome]
    needed = outcome if need_outcome or any(present) else []
    if not new:
        needed = needed + [role for role in roles(source) if role.key != "id" and role not in outcome]
    for what, name in [("id", source.id), *(("outcome", role.name) for role in outcome)]:
        if name and fold(name) in map(fold, source.covariates):
            patients.problems.add(f"'{name}' is the {what}, so it cannot be under `covariates`. Remove it there.")
    data, last = patients.links[0].table, patients.links[-1].table
    for key, name in needed:
        if not patients.has(name):
            patients.problems.add(last.lacks(name, key, () if last is data else data.names))
    return all(present)


def _profiles(assay: Assay, patients: Patients, source: Source, known: Schema | None) -> _Profiles:
    markers = read_markers(assay, patients, source, known)
    owners = patients.links[0].owners
    if assay.ids != assay.row_ids:
        owners = np.array([patients.of_sample.get(sample, -1) for sample in assay.ids], dtype=np.int64)
    failed, doubtful = all_zero(markers.values, owners)
    values = combine(markers.values, np.where(failed, -1, owners), len(patients.ids), source.ihc)
    measured = np.asarray(~np.isnan(values).all(axis=1)) | (not markers.assayed)
    names, precision, pools = list(markers.assayed), Findings(), None
    if source.qc:
        controls = markers.values[[patients.set_aside.get(sample) == QUALITY_CONTROL for sample in assay.ids]]
        max_cv, pools = None if known else source.qc.max_cv, pd.DataFrame(controls, columns=names)
        kept, precision = precise_markers(names, controls, max_cv, assay.table.origin, patients.problems)
        names, values = list(compress(names, kept)), values[:, kept]
    names += markers.clinical
    if markers.clinical:
        extra = [patients.column(name).numbers(patients.problems) for name in markers.clinical.values()]
        values = np.column_stack([values, *extra])[:, sorted(range(len(names)), key=names.__getitem__)]

    notes, tables = list(markers.notes), {}
    if (rows := np.count_nonzero(owners >= 0)) > len(patients.ids):
        notes.append(Note(f"{rows:,} measurements were combined into {counted(len(patients.ids), 'patient')}."))
    if failed.any():
        notes.append(Note(f"Left out {counted(int(failed.sum()), 'sample')} with 0 for every marker.", "warning"))
        tables["blank_samples"] = pd.DataFrame({"id": sorted(assay.ids[row] for row in np.flatnonzero(failed))})
    if doubtful.any():
        text = f"Kept {counted(int(doubtful.sum()), 'sample')} with 0 for every marker. Check that the assay worked."
        notes.append(Note(text, "warning"))
    findings = merge([Findings(tables, tuple(notes)), precision])
    offered = (*markers.assayed.values(), *markers.clinical.values())
    codes = {name: code for name in names if not known and (code := markers.assayed.get(name, name)) != name}
    return _Profiles(tuple(sorted(names)), values, measured, findings, offered, codes, pools)


def _assemble(
    assay: Assay, patients: Patients, profiles: _Profiles, outcomes: ReadOutcomes, source: Source, known: Schema | None
) -> Reading:
    reasons = [
        NOT_JOINED if reason == NO_OUTCOME and patients.unmatched.get(name) == "data" else reason
        for name, reason in zip(patients.ids, outcomes.reasons, strict=True)
    ]
    unlabelled = Counter(reason for reason, kept in zip(reasons, profiles.measured, strict=True) if reason and kept)
    reasons = [
        (not known and reason) or ("" if measured else _NO_MARKERS)
        for reason, measured in zip(reasons, profiles.measured, strict=True)
    ]
    training, split_notes = _split(patients, source, reasons)
    eligible = np.array([not reason for reason in reasons], dtype=bool)
    offered, values, new = profiles.offered, profiles.values, known is not None
    design = find_design(patients, source, offered, values, outcomes, eligible=eligible, training=training, new=new)
    if not known:
        reasons = [reason or other for reason, other in zip(reasons, design.reasons, strict=True)]
    keep = np.array([not reason for reason in reasons], dtype=bool)
    covariates = read_covariates(patients, keep, source, known)
    batch = _batches(patients, source.batch)
    patients.problems.refuse()
    if not keep.any():
        why = listing(sorted({*reasons, *patients.set_aside.values()}))
        raise InputError(f"{assay.table.origin}: no patient is left ({why}). Check the file and the settings.")

    store = _measurements(profiles._replace(values=design.values), keep, covariates)
    rows = np.flatnonzero(keep)
    leaks = Findings() if known else _leaks(store, rows, patients, outcomes)
    if not (source.id or assay.layout or (source.subject and patients.has(source.subject))):
        labels = [outcomes.status, outcomes.time, training, None if batch is None else np.unique_inverse(batch)[1]]
        order = np.lexsort(np.vstack([store.values, *(each[keep] for each in labels if each is not None)])[::-1])
        store, rows = Measurements(store.schema, store.values.take(order, axis=1)), rows[order]
    cohort = Cohort(
        np.array(patients.ids, dtype=np.str_)[rows],
        Features(store, np.arange(len(rows))),
        outcomes.status[rows],
        None if outcomes.time is None else outcomes.time[rows],
        None if batch is None else batch[rows],
        None if design.groups is None else number_groups(design.groups[rows].tolist())[0],
        {CLASS: outcomes.other_class[rows]} if known and outcomes.other_class is not None else {},
    )
    repeats = np.array(design.reasons)[rows] != "" if known else None
    if repeats is not None and repeats.any():
        unlabelled["a copy of another row"] = int(repeats.sum())
    notes = [*design.notes, *(_counts("Scored but not evaluated", unlabelled, outcomes) if known else [])]
    if absent := [quote(name) for name in source.where if not patients.has(name)]:
        notes.append(Note(f"It has no column {listing(absent)}, so `where` leaves nobody out on that.", "warning"))
    notes += [note for link in patients.links for note in link.table.notes]
    parts = [Findings(assay.tables, assay.notes), profiles.findings, _exclusions(patients, reasons, outcomes)]
    findings = merge([leaks, *parts, Findings(notes=(*notes, *split_notes))])
    patient_of = {sample: patients.ids[index] for sample, index in patients.of_sample.items()}
    named = None if training is None else training[rows]
    others = None if known else _other_classes(patients, profiles, outcomes, source, store.schema)
    return Reading(cohort, named, findings.notes, findings.tables, patient_of, repeats, others, profiles.controls)


def _other_classes(
    patients: Patients, profiles: _Profiles, outcomes: ReadOutcomes, source: Source, schema: Schema
) -> Cohort | None:
    if outcomes.other_class is None or not (keep := (outcomes.other_class != "") & profiles.measured).any():
        return None
    store = _measurements(profiles, keep, read_covariates(patients, keep, source, schema))
    ids, classes = np.array(patients.ids, dtype=np.str_)[keep], {CLASS: outcomes.other_class[keep]}
    return Cohort(ids, Features(store, np.arange(len(ids))), outcomes.status[keep], annotations=classes)


def _leaks(store: Measurements, rows: Ints, patients: Patients, outcomes: ReadOutcomes) -> Findings:
    """Refuse a feature that is the follow-up time. Any other that may give the outcome away is the user's to judge."""
    table, owners = patients.links[0]
    present, first_row = np.unique(owners, return_index=True)
    order = np.argsort(first_row[np.searchsorted(present, rows)])
    time = None if outcomes.time is None else outcomes.time[rows[order]]
    notes = []
    found = find_leaks(store.schema.names, store.values.T[order], outcomes.status[rows[order]], time)
    for name, fault in found.items():
        remedy = "Remove it from `covariates`" if name in store.schema.covariates else "List it under `exclude`"
        if fault == TIME:
            patients.problems.add(f"{table.origin}: {quote(name)} {fault}, and so gives the outcome away. {remedy}.")
        text = f"{quote(name)} {fault}, and may give the outcome away. {remedy}, unless it is a true measurement."
        notes.append(Note(text, "warning"))
    patients.problems.refuse()
    return Findings({"leaks": pd.DataFrame(found.items(), columns=["marker", "fault"])} if found else {}, tuple(notes))


def _measurements(profiles: _Profiles, keep: Bools, covariates: dict[str, Covariate]) -> Measurements:
    levels = {name: each.levels for name, each in covariates.items() if each.levels is not None}
    values = np.vstack([profiles.values[keep].T, *(each.values for each in covariates.values())])
    # Adding 0 turns -0 into 0, so that equal values have equal bytes.
    return Measurements(
        Schema(profiles.names, tuple(covariates), levels, dict(profiles.codes)), np.add(values, 0.0, order="C")
    )


def _split(patients: Patients, source: Source, reasons: list[str]) -> tuple[Bools | None, list[Note]]:
    """Who trains. A patient whom the column puts in no cohort gets an entry in `reasons`."""
    if not (source.split and source.split.column and patients.has(source.split.column)):
        return None, []
    column = patients.column(source.split.column)
    require_value(column, "split.training", source.split.training, patients.problems)
    training = np.isin(column.meanings, list(map(meaning, source.split.training)))
    reasons[:] = [
        reason or ("" if label else "in neither cohort of the split")
        for reason, label in zip(reasons, column.text, strict=True)
    ]
    others = [label for label, trains, out in zip(column.text, training, reasons, strict=True) if not (trains or out)]
    if not others and not all(reasons):
        patients.problems.add(
            f"{column.title}: leaves nobody for validation. Narrow `split.training`, or drop `split`."
        )
    mixed = 1 < len(set(map(meaning, others))) < len(others)
    return training, [Note(f"The validation cohort joins {column.tally(others)}.", "warning")] if mixed else []


def _batches(patients: Patients, name: str | None) -> Texts | None:
    """A patient whose replicates ran in batches A and B is in the batch A+B."""
    if not name or not patients.has(name):
        return None
    cells = patients.every_cell(name)
    labels = [cell.text for each in cells for cell in each]
    spelling = dict(zip(labels, respell(labels), strict=True))
    joined = ["+".join(sorted({spelling[cell.text] for cell in each})) or _NO_BATCH for each in cells]
    return np.array(joined, dtype=np.str_)


def _exclusions(patients: Patients, reasons: list[str], outcomes: ReadOutcomes) -> Findings:
    rows = [(name, reason) for name, reason in zip(patients.ids, reasons, strict=True) if reason]
    rows += [(name, "no measurements") for name, table in patients.unmatched.items() if table == "samples"]
    rows += patients.set_aside.items()
    tables = {"excluded": pd.DataFrame(sorted(rows), columns=["id", "reason"])}
    counts = Counter(reason for _, reason in rows)
    notes = _counts("Left out", counts, outcomes)
    # Patients of a third class are scored and shown, so they are not lost.
    meant = {*_MEANT, COPY, *_third_classes(outcomes)}
    lost = sum(count for reason, count in counts.items() if reason not in meant)
    if lost > _HEAVY_LOSS * (everyone := lost + reasons.count("")):
        text = f"{lost:,} of the {everyone:,} patients ({lost / everyone:.0%}) were left out, so the results may not "
        notes.insert(0, Note(f"{text}hold for the whole cohort. Check the outcome's columns and values.", "warning"))
    if patients.unmatched:
        tables["unmatched"] = pd.DataFrame(sorted(patients.unmatched.items()), columns=["id", "only_in"])
        only = Counter(patients.unmatched.values())
        text = f"The two tables match in part: {counted(only['data'], 'id')} only in the measurements, and "
        notes.append(Note(f"{text}{only['samples']:,} only in the clinical table.", "warning"))
    return Findings(tables, tuple(notes))


def _third_classes(outcomes: ReadOutcomes) -> set[str]:
    """As reasons for leaving a patient out."""
    return set() if outcomes.other_class is None else set(compress(outcomes.reasons, outcomes.other_class))


def _counts(heading: str, reasons: Counter[str], outcomes: ReadOutcomes) -> list[Note]:
    parts = [f"{count:,} ({reason})" for reason, count in sorted(reasons.items(), key=lambda pair: (-pair[1], pair[0]))]
    # The report has a section and a caution for other classes. One of very few patients may be a misspelling.
    expected = set(reasons) <= _MEANT | {each for each in _third_classes(outcomes) if reasons[each] >= FEWEST_DESCRIBED}
    return [Note(f"{heading}: {listing(parts, 12)}.", "info" if expected else "warning")] if parts else []
