"""QuPath's measurements of a tissue microarray: a row for each core."""

import re
from collections.abc import Mapping
from dataclasses import replace

from panelsmith.config.base import OPEN
from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, Format, Request, read_data, roles, wide_assay
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.spelling import fold, meaning
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, Note, counted

_LOST, _PATIENT = ("Missing core", "Missing"), ("Case ID", "Unique ID", "Patient ID", "Patient")
_OWN = ("Image", "TMA core", "Object ID", "Centroid X µm", "Centroid X", "Unique ID")
_FLAGS = {"true": True, "1": True, "false": False, "0": False, "": False}
# The place and size of a core, and its count of cells, say how it was cut.
_NO_MARKERS = re.compile(
    r"image|name|missing(core)?|object.*|class(ification)?|parent|roi|tmacore|(centroid|area|perimeter|num).*"
)


def _lost_column(table: Table) -> int | None:
    """Older versions call it Missing, as any table might."""
    return table.find_header(_LOST if table.find_header(_OWN) is not None else _LOST[:1])


def _lost(table: Table, column: int) -> list[bool]:
    flags = [_FLAGS.get(meaning(cell)) for cell in table.text(column)]
    if None in flags:
        raise InputError(
            table.fault(flags.index(None), column, "does not say if the core is missing. Write True or False.")
        )
    return list(map(bool, flags))


def readable_cores(table: Table, source: Source) -> Table:
    """Without the cores of nobody, and the values of those marked as missing. Any other table is left as it is.

    QuPath scores what it finds in a missing core, often 0, so every format that could be given its export asks here.
    """
    if (lost_column := _lost_column(table)) is None:
        return table
    key = next((name for name in (source.subject, source.id) if name and table.find(name) is not None), None)
    if key is None:
        raise InputError(f"{table.origin}: has a row for each core. Name the column of patients with `subject`.")
    assigned = [bool(cell) and fold(cell) not in {"nan", "null"} for cell in table.text(table.find(key))]
    table = table.take(assigned)
    lost = _lost(table, lost_column)
    kept = {fold(name) for name in (*_OWN, *_LOST, source.long.marker, *(role.name for role in roles(source)))}
    for column, name in enumerate(table.names):
        if fold(name) not in kept:
            table.cells[lost, column] = ""
    text = f"Passed over {counted(sum(lost), 'missing core')}, and {assigned.count(False):,} that belong to no patient."
    notes = [Note(text)] if any(lost) or not all(assigned) else []
    if source.format != "long":
        _refuse_several_images(table, key)
    return replace(table, notes=(*table.notes, *notes))


def _refuse_several_images(table: Table, key: str) -> None:
    """Nothing in the file says whether they are blocks of one stain, or other stains, whose mean would be nonsense."""
    first: dict[str, str] = {}
    column = table.find("Image")
    for row, (patient, image) in enumerate(zip(table.text(table.find(key)), table.text(column), strict=True)):
        if column is not None and first.setdefault(patient, image) != image:
            remedy = (
                "is a second image of that patient. If each image is another stain, set `format: long` and "
                "`long: {marker: Image, value: <the column of scores>}`. If all are one stain, give them one name here."
            )
            raise InputError(table.fault(row, column, remedy))


def read_rows(request: Request) -> Assay:
    table = readable_cores(read_data(request.source, request.names), request.source)
    return wide_assay(table, request.source.id, request.problems)


def _recognise(glance: Glance) -> Mapping[str, object] | None:
    if not any(map(glance.has, _LOST)) or _lost_column(table := glance.table) is None:
        return None
    patient = table.find_header(_PATIENT)
    return dict.fromkeys(["id", "subject"], OPEN if patient is None else table.names[patient])


QUPATH = Format(
    "qupath",
    read_rows,
    lambda source: [
        f"Cores were measured in QuPath. A patient's value was the {source.ihc.combined} over those that were not "
        "marked as missing."
    ],
    gaps="median",
    recognise=_recognise,
    own_columns=_NO_MARKERS,
)
