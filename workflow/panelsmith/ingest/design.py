"""Which rows of a cohort belong together: the pairs that the config names, and the repeats that it does not."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import UNKNOWN
from panelsmith.config.source import Source
from panelsmith.ingest.assay import roles
from panelsmith.ingest.kinship import find_kinships, level_codes, may_relate, nested
from panelsmith.ingest.outcomes import ReadOutcomes
from panelsmith.ingest.patients import Patients
from panelsmith.ingest.problems import quote
from panelsmith.ingest.replicates import find_copies, group_means, number_groups
from panelsmith.ingest.resemblance import coordinates, joined, near_copies
from panelsmith.ingest.spelling import fold, meaning
from panelsmith.messages import Note, counted, listing

COPY = "the markers repeat another patient's exactly"
NEAR_COPY = "a near-copy of another row, and averaged with it"
PARTED = "in validation, but paired with or a near-copy of a training patient"


class Design(NamedTuple):
    """An entry for each patient. `reasons` says why one does not count, and `values` has near-copies averaged.

    `groups` is None where all who count are independent.
    """

    values: Floats
    groups: Ints | None
    reasons: list[str]
    notes: list[Note]


def find_design(
    patients: Patients,
    source: Source,
    markers: Collection[str],
    values: Floats,
    outcomes: ReadOutcomes,
    *,
    eligible: Bools,
    training: Bools | None,
    new: bool,
) -> Design:
    """How the `eligible` patients are related. A patient who stood twice would be tested on themselves.

    Which of several copies counts does not depend on the order of the rows. A `new` cohort's values stay as they are.
    """
    reasons = np.full(len(values), "", dtype=object)
    trains = np.ones(len(values), dtype=np.bool_) if training is None else training
    keys = [values[:, :5].T, *([] if outcomes.time is None else [outcomes.time]), outcomes.status, ~trains]
    rows = np.lexsort(np.vstack(keys))
    rows = rows[(eligible & (outcomes.status != UNKNOWN))[rows]]
    copies = find_copies(values, rows)[rows]
    reasons[rows[copies]], rows = COPY, rows[~copies]
    pair = source.pair if source.pair and patients.has(source.pair) else None
    sets = level_codes(patients.column(pair).meanings if pair else [""] * len(patients.ids))
    notes: list[Note] = []
    if len(rows) and values.shape[1]:
        said = [name for name in (source.pair, source.batch, *source.unrelated) if name and patients.has(name)]
        explained = [level_codes(_labels(patients, name, rows)) for name in said]
        notes += _unused_columns(patients, source, markers, values[rows], outcomes, rows, explained, new=new)
        vouched = fold(source.subject or source.id or "") in map(fold, source.unrelated)
        near = np.arange(len(rows)) if vouched else near_copies(values[rows], explained)
        sets = joined(sets.max() + 1, sets[rows], sets[rows[near]])[sets]
        time = np.zeros(len(values)) if outcomes.time is None else outcomes.time
        same, first = _replicates(near, outcomes.status[rows], time[rows], trains[rows])
        if len(first) < len(rows):
            reasons[np.delete(rows, first)] = NEAR_COPY
            if not new:
                values = values.copy()
                values[rows[first]] = group_means(values[rows], same, len(first))
        notes += _near_copy_notes(near, len(first), source, new=new)
        rows = rows[first]
    parted = ~trains[rows] & np.isin(sets[rows], sets[rows[trains[rows]]])
    reasons[rows[parted]], rows = PARTED, rows[~parted]
    related = len(np.unique(sets[rows])) < len(rows)
    if source.pair and not related and not new and len(rows):
        text = (
            f"`pair` names {quote(source.pair)}, but no two patients share a value of it. They are analysed unpaired."
        )
        notes.append(Note(text, "warning"))
    return Design(values, sets if related else None, reasons.tolist(), notes)


def _replicates(near: Ints, status: Ints, time: Floats, trains: Bools) -> tuple[Ints, Ints]:
    """Numbers the near-copies that count once, as `number_groups` does.

    Where most sets hold several outcomes they are before and after, and two rows with one outcome are two people.
    """
    outcomes = np.bincount(near[number_groups(near.tolist(), status.tolist(), time.tolist())[1]], minlength=len(near))
    paired = 2 * np.count_nonzero(outcomes > 1) > np.count_nonzero(np.bincount(near) > 1)
    return number_groups(range(len(near)) if paired else near.tolist(), status.tolist(), time.tolist(), trains.tolist())


def _labels(patients: Patients, name: str, rows: Ints) -> list[str]:
    cells = patients.every_cell(name)
    return ["+".join(sorted({meaning(cell.text) for cell in cells[row]})) for row in rows]


def _unused_columns(
    patients: Patients,
    source: Source,
    markers: Collection[str],
    values: Floats,
    outcomes: ReadOutcomes,
    rows: Ints,
    explained: Sequence[Ints],
    *,
    new: bool,
) -> Iterator[Note]:
    """Refuse a column that looks like a subject, and remark on one that looks like a pair."""
    used = {*map(fold, markers), *(fold(role.name) for role in roles(source)), ""}
    unused = {
        name: table.origin
        for table, _ in patients.links
        for column, name in enumerate(table.names)
        if fold(name) not in used and may_relate(table.cells[:, column].tolist()) and table.names.count(name) == 1
    }
    paired = explained[0] if source.pair and patients.has(source.pair) else np.arange(len(rows))
    columns = {}
    for name in unused:
        levels = level_codes(labels := _labels(patients, name, rows))
        if not nested(levels, paired) and not any(nested(levels, e) and nested(e, levels) for e in explained):
            columns[name] = labels
    time = None if outcomes.time is None else outcomes.time[rows]
    found = find_kinships(columns, cache(lambda: coordinates(values, explained)), outcomes.status[rows], time)
    if not found:
        return
    best, name = found[0], quote(found[0].column)
    shown = f"{len(rows):,} rows hold {best.levels:,} values of it"
    if best.leaks:
        others = [quote(each.column) for each in found[1:] if each.leaks]
        patients.problems.add(
            f"{unused[best.column]}, column {name}: {shown}, and rows with one value share an outcome and resemble "
            "each other, as one person's do. Counted as separate patients, they can make noise look like a finding. "
            f"Say what the column is{', under this cohort in `cohorts`' if new else ''}: `subject` to average each "
            "person's rows, `pair` to keep related rows together, `batch` for a plate, site or day, or list it under "
            "`unrelated`." + (f" The same holds for {listing(others)}." if others else "")
        )
    elif not source.pair:
        text = f"The column {name} looks like matched sets, or people sampled more than once: {shown}. If so, set "
        yield Note(f"{text}`pair`, or a real difference may be missed. If not, list it under `unrelated`.", "warning")


def _near_copy_notes(near: Ints, counting: int, source: Source, *, new: bool) -> Iterator[Note]:
    sizes = np.bincount(near)
    if not (sizes > 1).any():
        return
    text = f"{sizes[sizes > 1].sum():,} rows form {counted(int((sizes > 1).sum()), 'set')} of near-copies, as repeated "
    text += "measurements of one person do. "
    if counting < len(near):
        text += f"Those with one outcome {'are all scored, but' if new else 'were averaged, and'} count once. "
    if counting > np.count_nonzero(sizes):
        text += "Those whose outcomes or cohorts differ are never used to test each other. "
    own = quote(name) if (name := source.subject or source.id) else "the column of `id`"
    yield Note(
        f"{text}Name the people with `subject` or `pair`; or, if all differ, list {own} under `unrelated`.", "warning"
    )
