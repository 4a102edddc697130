"""From a study's files, in any format, to a checked cohort."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Texts
from panelsmith.cohort import Cohort, Features, Measurements, Schema
from panelsmith.config.source import Source
from panelsmith.findings import Findings, merge
from panelsmith.ingest.assay import Assay, Request, outcome_roles, quality_controls, roles
from panelsmith.ingest.covariates import Covariate, read_covariates
from panelsmith.ingest.formats import FORMATS
from panelsmith.ingest.limits import check_limit
from panelsmith.ingest.markers import read_markers
from panelsmith.ingest.outcomes import NO_OUTCOME, Outcomes, read_outcomes, require_value, unknown_outcomes
from panelsmith.ingest.patients import NOT_JOINED, QUALITY_CONTROL, Patients, find_patients
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.records import PeakMatrix, Reading
from panelsmith.ingest.replicates import all_zero, find_copies, group_means, refuse_repeats
from panelsmith.ingest.spelling import fold, meaning, respell
from panelsmith.ingest.table import read_table
from panelsmith.messages import InputError, Note, collecting, counted, listing

_NO_MARKERS = "no marker values"
_COPY = "the markers repeat another patient's exactly"
_NO_BATCH = "(none)"


class _Profiles(NamedTuple):
    """`values` is (patients, names). `measured` marks the patients who have any assayed value."""

    names: tuple[str, ...]
    values: Floats
    measured: Bools
    findings: Findings = Findings()


def read_cohort(
    source: Source, *, known: Schema | None = None, need_outcome: bool = True, peaks: PeakMatrix | None = None
) -> Reading:
    """Read a study's cohort or, given the `known` features of frozen models, a new one. All faults are raised together.

    Spectra without `peaks` give a cohort without markers, as a check of the sample sheet.

    Tables: `excluded` (id, reason); `unmatched` (id, only_in: data or samples) and `blank_samples` (id), where there
    are any; and those of the format.
    """
    problems = Problems()
    with collecting(problems.found):
        assay, patients = _open(source, peaks, known, problems)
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


def _open(source: Source, peaks: PeakMatrix | None, known: Schema | None, problems: Problems) -> tuple[Assay, Patients]:
    assay = clinical = None
    with collecting(problems.found):
        assay = FORMATS[source.format].read(Request(source, known, peaks, problems))
    with collecting(problems.found):
        names, sheet = [role.name for role in roles(source)], source.samples_sheet
        if source.samples:
            clinical = read_table(source.samples, names, sheet, source.encoding, sheet_key="samples_sheet")
    if assay is None or (source.samples and clinical is None):
        raise problems.error()
    check_limit(assay.table.origin, len(assay.ids), "samples")
    patients = find_patients(assay, clinical, source, problems)
    if assay.values is None and not (source.subject and patients.has(source.subject)):
        _refuse_repeated_ids(assay, source, problems)
    return assay, patients


def _refuse_repeated_ids(assay: Assay, source: Source, problems: Problems) -> None:
    """For a table without subjects. One quality-control pool may be measured many times."""
    rows = zip(assay.row_ids, quality_controls(assay.table, source), strict=True)
    keys = [row if control or not sample else sample for row, (sample, control) in enumerate(rows)]
    remedy = "If they are replicates of one patient, set `subject`; if not, correct the id."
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
        if key == "qc.column" and data.find(name) is None:
            patients.problems.add(data.lacks(name, key))
        elif not patients.has(name):
            patients.problems.add(last.lacks(name, key, () if last is data else data.names))
    return all(present)


def _profiles(assay: Assay, patients: Patients, source: Source, known: Schema | None) -> _Profiles:
    markers = read_markers(assay, patients, source, known)
    owners = np.array([patients.of_sample.get(sample, -1) for sample in assay.ids], dtype=np.int64)
    failed, doubtful = all_zero(markers.values, owners)
    values = group_means(markers.values, np.where(failed, -1, owners), len(patients.ids))
    measured = np.asarray(~np.isnan(values).all(axis=1)) | (not markers.assayed)
    names = [*markers.assayed, *markers.clinical]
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
    return _Profiles(tuple(sorted(names)), values, measured, Findings(tables, tuple(notes)))


def _assemble(
    assay: Assay, patients: Patients, profiles: _Profiles, outcomes: Outcomes, source: Source, known: Schema | None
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
    if not known:
        _leave_out_copies(profiles, outcomes, training, reasons)
    keep = np.array([not reason for reason in reasons], dtype=bool)
    covariates = read_covariates(patients, keep, source, known)
    batch = _batches(patients, source.batch)
    patients.problems.refuse()
    if not keep.any():
        why = listing(sorted({*reasons, *patients.set_aside.values()}))
        raise InputError(f"{assay.table.origin}: no patient is left ({why}). Check the file and the settings.")

    store = _measurements(profiles, keep, covariates)
    rows = np.flatnonzero(keep)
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
    )
    notes = _counts("Scored but not evaluated", unlabelled) if known else []
    notes += [note for link in patients.links for note in link.table.notes]
    parts = [Findings(assay.tables, assay.notes), profiles.findings, _exclusions(patients, reasons)]
    findings = merge([*parts, Findings(notes=(*notes, *split_notes))])
    patient_of = {sample: patients.ids[index] for sample, index in patients.of_sample.items()}
    return Reading(cohort, None if training is None else training[rows], findings.notes, findings.tables, patient_of)


def _leave_out_copies(profiles: _Profiles, outcomes: Outcomes, training: Bools | None, reasons: list[str]) -> None:
    """A patient who stood twice would be tested on themselves. Which one stays does not depend on the rows' order."""
    keys = [outcomes.time, outcomes.status, None if training is None else ~training]
    order = np.lexsort([key for key in keys if key is not None])
    for row in np.flatnonzero(find_copies(profiles.values, order[[not reasons[row] for row in order]])):
        reasons[row] = _COPY


def _measurements(profiles: _Profiles, keep: Bools, covariates: dict[str, Covariate]) -> Measurements:
    levels = {name: each.levels for name, each in covariates.items() if each.levels is not None}
    values = np.vstack([profiles.values[keep].T, *(each.values for each in covariates.values())])
    # Adding 0 turns -0 into 0, so that equal values have equal bytes.
    return Measurements(Schema(profiles.names, tuple(covariates), levels), np.add(values, 0.0, order="C"))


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


def _exclusions(patients: Patients, reasons: list[str]) -> Findings:
    rows = [(name, reason) for name, reason in zip(patients.ids, reasons, strict=True) if reason]
    rows += [(name, "no measurements") for name, table in patients.unmatched.items() if table == "samples"]
    rows += patients.set_aside.items()
    tables = {"excluded": pd.DataFrame(sorted(rows), columns=["id", "reason"])}
    notes = _counts("Left out", Counter(reason for _, reason in rows))
    if patients.unmatched:
        tables["unmatched"] = pd.DataFrame(sorted(patients.unmatched.items()), columns=["id", "only_in"])
        only = Counter(patients.unmatched.values())
        text = f"The two tables match in part: {counted(only['data'], 'id')} only in the measurements, and "
        notes.append(Note(f"{text}{only['samples']:,} only in the clinical table.", "warning"))
    return Findings(tables, tuple(notes))


def _counts(fate: str, reasons: Counter[str]) -> list[Note]:
    parts = [f"{count:,} ({reason})" for reason, count in sorted(reasons.items(), key=lambda pair: (-pair[1], pair[0]))]
    expected = set(reasons) == {QUALITY_CONTROL}
    return [Note(f"{fate}: {listing(parts, 12)}.", "info" if expected else "warning")] if parts else []
