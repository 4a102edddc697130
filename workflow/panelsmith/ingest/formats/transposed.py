"""A column for each sample, and a row for each marker."""

from dataclasses import replace

from panelsmith.ingest.assay import Assay, Format, Request, read_data, roles, wide_assay
from panelsmith.ingest.spelling import fold


def _read(request: Request) -> Assay:
    table, id_name = read_data(request.source, request.names, transposed=True), request.source.id
    if fold(table.names[0]) not in {fold(role.name) for role in roles(request.source)}:
        # The header holds the ids, whatever stands in its corner.
        id_name = id_name or table.names[0] or "id"
        if table.find(id_name) is None:
            table = replace(table, names=(id_name, *table.names[1:]))
    return wide_assay(table, id_name, request.problems)


TRANSPOSED = Format("transposed", _read)
