"""A row for each sample, and a column for each marker."""

from panelsmith.ingest.assay import Assay, Format, Request, read_data, wide_assay


def _read(request: Request) -> Assay:
    return wide_assay(read_data(request.source, request.names), request.source.id, request.problems)


TABLE = Format("table", _read)
