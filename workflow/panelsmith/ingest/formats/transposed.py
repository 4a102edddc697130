"""A column for each sample, and a row for each marker, as in cBioPortal's files."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from panelsmith.ingest.assay import Assay, Format, Request, data_path, notation_of, roles, wide_assay
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.grades import grades_of, recoded
from panelsmith.ingest.layouts import matrix_assay
from panelsmith.ingest.numbers import Notation, to_number
from panelsmith.ingest.replicates import group_means, number_groups
from panelsmith.ingest.spelling import BLANKS, fold, letters
from panelsmith.ingest.table import Table, read_table, turned
from panelsmith.messages import Note, counted

# cBioPortal's headers. Its files may have a gene on several rows, or one with a number and no symbol.
_GENES = ("Hugo_Symbol", "Composite.Element.REF", "Entrez_Gene_Id")
_MARKERS = re.compile(
    r"(gene|probe(set)?|protein|peptide|metabolite|compound|feature|marker|analyte|transcript|mirna)s?(id|name|symbol)?s?"
    r"|hugosymbol|compositeelementref|symbol|accession|idref|entitystableid|(row)?mz"
)
# Annotation that is all numbers is known only by its header.
_NUMERIC = re.compile(
    r"entrez.*|chr(omosome)?|start|end|length|mass|mw.*|mol(ecular)?weight.*|(row)?(rt|retentiontime)(min|s|sec)?|charge"
    r"|(unique)?peptides|coverage|score|[pq]val(ue)?|padj|fdr|log2?f(old)?c(hange)?|mean|median|average|total|sd|rowid"
)
_ROWS_TO_JUDGE = 200


def _read(request: Request) -> Assay:
    source, id_name = request.source, request.source.id
    matrix = read_table(data_path(source), request.names, source.sheet, source.encoding, source.delimiter, turning=True)
    annotation = _annotation(matrix, notation_of(source))
    clinical = {fold(role.name) for role in roles(source)}
    if matrix.find_header(_GENES) is not None and clinical.isdisjoint(map(fold, matrix.text(0))):
        return _genes(matrix, annotation, request)
    table = turned(matrix, request.names)
    keep = [number - 1 not in annotation for number in table.row_numbers]
    table = recoded(table.take(keep), source.recode)
    if fold(table.names[0]) not in clinical:
        # The header holds the ids, whatever stands in its corner.
        id_name = id_name or table.names[0] or "id"
        if table.find(id_name) is None:
            table = table.renamed(0, id_name)
    notes = () if all(keep) else (Note(f"Passed over {counted(keep.count(False), 'column')} of annotation."),)
    return replace(wide_assay(table, id_name, request.problems), notes=notes)


def _annotation(matrix: Table, notation: Notation) -> set[int]:
    """The columns that hold no sample: by their headers, or since they have text where the others have numbers."""
    sample, blanks = matrix.cells[:: max(1, len(matrix) // _ROWS_TO_JUDGE)].tolist(), notation.blanks
    kinds = {cell: _kind(cell, blanks) for row in sample for cell in row}
    votes = np.array([[kinds[cell] for cell in row] for row in sample])
    # A row of classes or dates is text throughout, and one word may be a slip.
    worded = votes[(votes > 0).any(axis=1)].sum(axis=0) < -1
    headed = [bool(_MARKERS.fullmatch(name) or _NUMERIC.fullmatch(name)) for name in map(letters, matrix.names)]
    return set(np.flatnonzero(worded | headed).tolist())


def _kind(cell: str, blanks: frozenset[str]) -> int:
    """1 for a number, -1 for text, and 0 for a blank or a grade, which either may hold."""
    if to_number(cell) is not None:
        return 1
    return 0 if fold(cell) in blanks or cell.strip() == "-" or grades_of([cell], []) else -1


def _genes(matrix: Table, annotation: set[int], request: Request) -> Assay:
    """A gene's rows are averaged, since nothing tells them apart in another cohort."""
    symbols, numbers = (matrix.text(matrix.find_header(headers)) for headers in (_GENES[:2], _GENES[2:]))
    names = [
        symbol if fold(symbol) not in BLANKS else f"Entrez {number}" if fold(number) not in BLANKS else ""
        for symbol, number in zip(symbols, numbers, strict=True)
    ]
    matrix, names = matrix.take(list(map(bool, names))), list(filter(None, names))
    samples = {column: name for column, name in enumerate(matrix.names) if name and column not in annotation}
    assay = matrix_assay(matrix, samples, list(map(str, range(len(names)))), request)
    genes, first = number_groups(names)
    assert assay.values is not None
    notes = []
    if repeated := np.count_nonzero(np.bincount(genes) > 1):
        notes.append(Note(f"Averaged the rows of {counted(int(repeated), 'gene')} with more than one."))
    if nameless := len(symbols) - len(names):
        notes.append(Note(f"Passed over {counted(nameless, 'row')} with no gene."))
    values = group_means(assay.values.T, genes, len(first)).T
    return replace(assay, markers=tuple(names[row] for row in first), values=values, notes=tuple(notes))


def _recognise(glance: Glance) -> Mapping[str, object] | None:
    """The corner names markers, or the header has the clinical table's ids, or a row has classes."""
    table = glance.table
    named = bool(_MARKERS.fullmatch(letters(table.names[0]))) or table.find_header(_GENES) is not None
    if named and len(set(table.text(0))) > len(table) / 2:
        return {}
    shared, width = glance.clinical.intersection, max(len(table.names), 4)
    if 2 * len(shared(table.names)) > width > 2 * len(shared(table.text(0))):
        return {}
    kinds = [{_kind(cell, BLANKS) for cell in row[1:]} - {0} for row in table.cells[:_ROWS_TO_JUDGE].tolist()]
    classes = {-1} in kinds and len(set(table.cells[kinds.index({-1}), 1:])) < len(table.names) / 2
    return {} if classes and kinds.count({1}) > len(kinds) / 2 else None


TRANSPOSED = Format("transposed", _read, recognise=_recognise, generic=True)
