"""What the formats share: a matrix with a column for each sample, and a long table with a row for each value."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, Request, empty_matrix, notation_of, quality_controls
from panelsmith.ingest.grades import recoded_by_marker
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.patients import QUALITY_CONTROL
from panelsmith.ingest.replicates import number_groups, refuse_repeats
from panelsmith.ingest.spelling import respell
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError

_REPLICATES = "If they are replicates of one patient, set `subject`; if not, correct the id."


def required(table: Table, spellings: Sequence[str], layout: str) -> int:
    """The column that a format cannot do without."""
    if (column := table.find_header(spellings)) is None:
        raise InputError(
            f"{table.origin}: has no column '{spellings[0]}', which `format: {layout}` needs. Check that it is the "
            "right file. For a plain table with a row for each sample, set `format: table`."
        )
    return column


def named_ids(table: Table, column: int, source: Source) -> tuple[Table, int]:
    """The table and its column of ids: the one that `id` names, or else the format's own `column`, so named."""
    if not source.id:
        return table, column
    named = table.find(source.id)
    return (table.renamed(column, source.id), column) if named is None else (table, named)


def matrix_assay(
    matrix: Table, samples: Mapping[int, str], names: Sequence[str], request: Request, labels: Sequence[str] = ()
) -> Assay:
    """`matrix` has a row for each of `names`. `samples` leads from its columns of values to their ids."""
    problems = request.problems
    if not samples or not len(matrix):
        raise InputError(f"{matrix.origin}: holds no {'marker' if samples else 'sample'}. Check the file and `format`.")
    refuse_repeats(matrix, [names], "name", "Delete or rename one of them.", problems)
    values = read_numbers(matrix, list(samples), notation_of(request.source), problems).T
    cells = np.array([[sample] for sample in samples.values()], dtype=object)
    numbers = np.array(list(samples)) + 1
    table = Table(matrix.origin, (request.source.id or "id",), cells, numbers, matrix.delimiter, True, matrix.notes)
    return measured_assay(table, 0, names, values, request, labels)


def measured_assay(
    table: Table, sample: int, names: Sequence[str], values: Floats, request: Request, labels: Sequence[str] = ()
) -> Assay:
    """`table` describes the samples, one on each row of `values`."""
    ids = table.filled(sample, request.problems)
    _refuse_repeats(table, ids, [""] * len(ids), "id", request)
    return Assay(table, ids, ids, tuple(names), values, (sample,), labels=dict(zip(names, labels, strict=False)))


def long_assay(table: Table, sample: int, marker: int, value: int, request: Request) -> Assay:
    """A sample's second value of a marker, as of a control on each plate, starts a second measurement."""
    source, problems = request.source, request.problems
    if not len(table):
        raise InputError(f"{table.origin}: holds nothing but controls. Check that it is the right file.")
    ids, markers = table.filled(sample, problems), respell(table.filled(marker, problems))
    _refuse_repeats(table, ids, markers, "id and marker", request)
    seen: Counter[tuple[str, str]] = Counter()
    turns = []
    for key in zip(ids, markers, strict=True):
        turns.append(seen[key])
        seen[key] += 1
    (rows, first), (columns, first_of_marker) = number_groups(ids, turns), number_groups(markers)
    values = empty_matrix(table.origin, len(first), len(first_of_marker))
    table = recoded_by_marker(table, value, markers, source.recode)
    values[rows, columns] = read_numbers(table, [value], notation_of(source), problems, markers=columns)[:, 0]
    names = tuple(markers[row] for row in first_of_marker)
    return Assay(table, ids, [ids[row] for row in first], names, values, (sample, marker, value))


def _refuse_repeats(table: Table, ids: list[str], markers: list[str], what: str, request: Request) -> None:
    if not request.source.subject:
        controls = quality_controls(table, request.source)
        keys = [row if control or not ids[row] else ids[row] for row, control in enumerate(controls)]
        refuse_repeats(table, [keys, markers], what, _REPLICATES, request.problems)


def without_controls(
    table: Table, controls: Sequence[bool], sample: int, source: Source
) -> tuple[list[bool], dict[str, str]]:
    """The rows to keep, and the samples set aside. The vendor's `controls` stay only where `qc` asks for them."""
    keep = [asked or not control for control, asked in zip(controls, quality_controls(table, source), strict=True)]
    ids = table.text(sample)
    return keep, dict.fromkeys(set(ids).difference(compress(ids, keep)), QUALITY_CONTROL)
