"""Who the patients are, and each one's cell in a clinical column, whichever table and rows it stands on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, notation_of, quality_controls
from panelsmith.ingest.numbers import Notation, read_numbers
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.replicates import refuse_repeats
from panelsmith.ingest.spelling import fold, meaning, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, listing

QUALITY_CONTROL = "quality-control sample"
NOT_JOINED = "not in the clinical table"
NOT_CHOSEN = "not chosen by `where`"


class Link(NamedTuple):
    """A table, and for each of its rows the index of its owner (a sample or a patient), or -1."""

    table: Table
    owners: Ints


class Cell(NamedTuple):
    table: Table
    row: int
    column: int
    text: str

    @property
    def place(self) -> str:
        return self.table.place(self.row, self.column)

    def fault(self, cause: str) -> str:
        return self.table.fault(self.row, self.column, cause)


@dataclass(frozen=True, eq=False)
class Column:
    """Each owner's cell: None where it is missing."""

    origin: str
    name: str
    cells: list[Cell | None]
    notation: Notation

    @property
    def title(self) -> str:
        return f"{self.origin}, column {quote(self.name)}"

    @property
    def text(self) -> list[str]:
        return [cell.text if cell else "" for cell in self.cells]

    @property
    def meanings(self) -> list[str]:
        return list(map(meaning, self.text))

    @property
    def filled(self) -> list[Cell]:
        return list(filter(None, self.cells))

    def tally(self, labels: Sequence[str] | None = None) -> str:
        """The column's values, or `labels`, with their counts."""
        counts = Counter(respell(filter(None, self.text if labels is None else labels)))
        commonest = sorted(counts, key=lambda label: (-counts[label], label))
        return listing(f"{quote(label)} ({counts[label]:,})" for label in commonest) or "nothing"

    def numbers(self, problems: Problems, hint: str = "") -> Floats:
        places = dict.fromkeys((cell.table, cell.column) for cell in self.filled)
        read = {table: read_numbers(table, [at], self.notation, problems, hint)[:, 0] for table, at in places}
        return np.array([read[cell.table][cell.row] if cell else np.nan for cell in self.cells])


@dataclass(frozen=True, eq=False)
class Patients:
    """`ids` are sorted. `of_sample` leads from a sample's id to its patient, for all but the samples `set_aside`.

    `unmatched` holds, with the file that has it, each id that only one of the two tables has.
    """

    ids: list[str]
    of_sample: dict[str, int]
    links: tuple[Link, ...]
    notation: Notation
    problems: Problems
    set_aside: dict[str, str]
    unmatched: dict[str, str]

    def has(self, name: str) -> bool:
        return any(link.table.find(name) is not None for link in self.links)

    def every_cell(self, name: str) -> list[list[Cell]]:
        """Each patient's filled cells, one for each spelling."""
        blanks = self.notation.blanks
        cells: list[dict[str, Cell]] = [{} for _ in self.ids]
        for table, owners in self.links:
            if (column := table.find(name)) is not None:
                for row, (owner, text) in enumerate(zip(owners.tolist(), table.text(column), strict=True)):
                    if owner >= 0 and text not in cells[owner] and fold(text) not in blanks:
                        cells[owner][text] = Cell(table, row, column, text)
        return [list(each.values()) for each in cells]

    def column(self, name: str, same: Callable[[str], str] = meaning) -> Column:
        """A column on which all the rows of a patient agree: in meaning, or with `same=str` to the letter."""
        cells = self.every_cell(name)
        self.problems.add_each(
            [
                (self.ids[owner], each[0], other)
                for owner, each in enumerate(cells)
                for other in each[1:]
                if same(other.text) != same(each[0].text)
            ],
            lambda clash: clash[2].fault(
                f"differs from {quote(clash[1].text)} ({clash[1].place}), though both belong to {quote(clash[0])}. "
                "Correct one of them, or the id."
            ),
        )
        origin = next(link.table.origin for link in self.links if link.table.find(name) is not None)
        chosen = [min(each, key=lambda cell: cell.text, default=None) for each in cells]
        return Column(origin, name, chosen, self.notation)


def find_patients(assay: Assay, clinical: Sequence[Table], source: Source, problems: Problems) -> Patients:
    """Set quality controls aside, join the clinical tables, apply `where`, and group replicates."""
    key = source.id or (assay.table.names[assay.layout[0]] if assay.layout else "")
    controls = quality_controls(assay.table, source)
    clinical = [_keyed(table, key, source) for table in clinical]
    by_id = [table for table in clinical if table.find(key) is not None]
    for table in by_id:
        listed = set(compress(table.text(table.find(key)), quality_controls(table, source)))
        controls = [control or sample in listed for control, sample in zip(controls, assay.row_ids, strict=True)]
    set_aside = {sample: QUALITY_CONTROL for sample, qc in zip(assay.row_ids, controls, strict=True) if qc}
    problems.add_each(
        [row for row, sample in enumerate(assay.row_ids) if sample in set_aside and not controls[row]],
        lambda row: f"{assay.table.place(row)}: its id is also that of a quality control. Correct one of them.",
    )
    ids = sorted(set(assay.row_ids).difference(set_aside))
    of_sample = {sample: index for index, sample in enumerate(ids)}
    link = Link(assay.table, _owners(assay.row_ids, of_sample))
    samples = Patients(
        ids, of_sample, (link,), notation_of(source).clinical(), problems, {**assay.set_aside, **set_aside}, {}
    )
    for table in by_id:
        samples = _join(samples, table, key, unique=not (source.subject or source.where))
    patients = _by_subject(_chosen(samples, assay, source), source.subject)
    for table in (table for table in clinical if table not in by_id):
        if not (source.subject and samples.has(source.subject) and table.find(source.subject) is not None):
            raise InputError(
                f"{table.lacks(key, 'id')} If its ids stand under another header, name that with `samples_id`."
                if key
                else f"{table.origin}: is joined on `id`, which is not set. Set it."
            )
        patients = _chosen(_join(patients, table, source.subject, unique=False), assay, source)
    return patients


def _keyed(clinical: Table, key: str, source: Source) -> Table:
    """With the column that `samples_id` names under the name of the ids."""
    column = next((at for at in map(clinical.find, source.samples_id) if at is not None), None)
    if column is None or not key:
        return clinical
    namesake = clinical.find(key)
    return (clinical if namesake is None else clinical.renamed(namesake, "")).renamed(column, key)


def _owners(keys: Sequence[str], index: dict[str, int]) -> Ints:
    return np.array([index.get(key, -1) for key in keys], dtype=np.int64)


def _join(patients: Patients, clinical: Table, key: str, *, unique: bool) -> Patients:
    column = clinical.find(key) or 0
    keys = clinical.filled(column, patients.problems)
    if unique:
        own = [row if patients.set_aside.get(name) == QUALITY_CONTROL else name for row, name in enumerate(keys)]
        refuse_repeats(clinical, [own], "id", "Give each patient one row.", patients.problems)
    data = patients.links[0].table
    owners = _owners(keys, {name: index for index, name in enumerate(patients.ids)})
    if (owners < 0).all():
        raise InputError(
            f"{clinical.origin}: none of its ids ({listing(map(quote, keys), 3)}) is in {data.origin} "
            f"({listing(map(quote, patients.ids), 3)}). Write them alike in both; letter case and leading zeros count. "
            "Where the ids stand inside longer names, set `id_pattern`."
        )
    unmatched = patients.unmatched | dict.fromkeys(set(patients.ids).difference(keys), "data")
    unmatched |= dict.fromkeys(set(keys).difference(patients.ids, patients.set_aside), "samples")
    return replace(patients, links=(*patients.links, Link(clinical, owners)), unmatched=unmatched)


def _chosen(patients: Patients, assay: Assay, source: Source) -> Patients:
    """Those who have a row that `where` keeps, in each table that it names a column of. Other rows lose their owner."""
    reasons, links = [""] * len(patients.ids), []
    for table, owners in patients.links:
        kept = np.ones(len(table), dtype=np.bool_)
        for name, values in source.where.items():
            if (column := table.find(name)) is None:
                continue
            wanted = set(map(meaning, values))
            kept &= [meaning(cell) in wanted for cell in table.text(column)]
            for owner in set(range(len(reasons))).difference(owners[kept].tolist()):
                absent = patients.ids[owner] in patients.unmatched and table is not assay.table
                reasons[owner] = reasons[owner] or (NOT_JOINED if absent else NOT_CHOSEN)
            # Such a file's values were gathered by sample, and can no longer be told apart by row.
            if table is assay.table and assay.ids != assay.row_ids:
                patients.column(name)
        links.append(Link(table, np.where(kept, owners, -1)))
    ids = [name for name, reason in zip(patients.ids, reasons, strict=True) if not reason]
    # The last entry keeps -1 as it is.
    renumber = np.append(_owners(patients.ids, {name: index for index, name in enumerate(ids)}), -1)
    left_out = {name: reason for name, reason in zip(patients.ids, reasons, strict=True) if reason}
    return replace(
        patients,
        ids=ids,
        of_sample={sample: int(renumber[at]) for sample, at in patients.of_sample.items() if not reasons[at]},
        links=tuple(Link(table, renumber[owners]) for table, owners in links),
        set_aside=patients.set_aside | left_out,
    )


def _by_subject(samples: Patients, name: str | None) -> Patients:
    if not name or not samples.has(name):
        return samples
    column = samples.column(name, same=str)
    subject_of = {sample: subject for sample, subject in zip(samples.ids, column.text, strict=True) if subject}
    nameless = [sample for sample in samples.ids if sample not in subject_of]
    samples.problems.add_each(
        [sample for sample in nameless if sample not in samples.unmatched],
        lambda sample: f"{column.title}: sample {quote(sample)} has no subject. Fill it in on every row.",
    )
    ids = sorted(set(subject_of.values()))
    position = {subject: index for index, subject in enumerate(ids)}
    of_sample = {sample: position[subject] for sample, subject in subject_of.items()}
    regroup = np.append(_owners(samples.ids, of_sample), -1)
    links = tuple(Link(table, regroup[owners]) for table, owners in samples.links)
    set_aside = samples.set_aside | dict.fromkeys(nameless, NOT_JOINED)
    return replace(samples, ids=ids, of_sample=of_sample, links=links, set_aside=set_aside)
