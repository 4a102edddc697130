"""A row for each marker of each sample."""

from collections.abc import Mapping

from panelsmith.ingest.assay import Assay, Format, Request, read_data
from panelsmith.ingest.formats.qupath import readable_cores
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.layouts import long_assay
from panelsmith.messages import InputError

_MARKER = (
    "marker",
    "biomarker",
    "analyte",
    "assay",
    "protein",
    "gene",
    "metabolite",
    "compound",
    "feature",
    "variable",
)
_VALUE = ("value", "concentration", "conc", "result", "abundance", "intensity", "expression", "area", "level", "score")


def _read(request: Request) -> Assay:
    source = request.source
    if not source.id:
        raise InputError(f"{source.data}: `format: long` needs `id`. Name the column that says whose each value is.")
    keys = {"id": source.id, "long.marker": source.long.marker, "long.value": source.long.value}
    table = readable_cores(read_data(source, keys.values()), source)
    sample, marker, value = (table.require(name, key) for key, name in keys.items())
    return long_assay(table, sample, marker, value, request)


def _recognise(glance: Glance) -> Mapping[str, object] | None:
    """Each marker stands many times, and so does each id, but no two together."""
    table = glance.table
    marker, value = table.find_header(_MARKER), table.find_header(_VALUE)
    if marker is None or value is None or not 1 < len(set(markers := table.text(marker))) <= len(table) / 2:
        return None
    for column, name in enumerate(table.names):
        ids = table.text(column)
        if name and len(set(ids)) <= len(table) / 2 < len(set(zip(ids, markers, strict=True))) and column != value:
            return {"id": name, "long": {"marker": table.names[marker], "value": table.names[value]}}
    return None


LONG = Format("long", _read, recognise=_recognise, generic=True)
