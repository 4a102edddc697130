"""DIA-NN's matrix of protein groups or of genes: a row for each, and a column for each run, headed by its path."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

from panelsmith.ingest.assay import Assay, Format, Request, read_data
from panelsmith.ingest.layouts import matrix_assay, required
from panelsmith.ingest.spelling import letters
from panelsmith.messages import InputError, Note, counted

_NAMES = ("Protein.Group", "Genes")
_ANNOTATION = (*_NAMES, "Protein.Ids", "Protein.Names", "First.Protein.Description", "N.Sequences")
_NO_RUNS = {*map(letters, (*_ANNOTATION, "N.Proteotypic.Sequences")), ""}
_ENDING = re.compile(r"(\.(d|raw|wiff2?|mzml|dia))+$", re.I)
_CONTAMINANT = re.compile(r"crap-|cont(am)?_|con__", re.I)


def _read(request: Request) -> Assay:
    table = read_data(request.source, _ANNOTATION)
    name = required(table, _NAMES, "diann")
    if table.find_header(["Precursor.Id"]) is not None:
        raise InputError(f"{table.origin}: lists precursors. Name the pg_matrix.tsv that DIA-NN wrote beside it.")
    paths = {column: path for column, path in enumerate(table.names) if letters(path) not in _NO_RUNS}
    runs = {column: _ENDING.sub("", PureWindowsPath(path).name) for column, path in paths.items()}
    keep = [not _CONTAMINANT.match(group) for group in table.text(name)]
    table = table.take(keep)
    genes = [each.partition(";")[0] for each in table.text(table.find_header(["Genes"]))]
    # Runs of one name in two folders are two samples.
    ids = runs if len(set(runs.values())) == len(runs) else paths
    assay = matrix_assay(table, ids, table.filled(name, request.problems), request, genes)
    notes = () if all(keep) else (Note(f"Passed over {counted(keep.count(False), 'contaminant')}."),)
    return replace(assay, notes=notes)


DIANN = Format(
    "diann",
    _read,
    lambda _: ["Markers were DIA-NN's normalised quantities, without tagged contaminants. A blank was undetected."],
    gaps="low",
    zero_is_blank=True,
    recognise=lambda glance: (
        {} if glance.has("Protein.Group") or (glance.has("Genes") and glance.mentions(_ENDING)) else None
    ),
)
