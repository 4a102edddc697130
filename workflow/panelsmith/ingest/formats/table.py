"""A row for each sample, and a column for each marker."""

from panelsmith.ingest.assay import Format
from panelsmith.ingest.formats.qupath import read_rows

TABLE = Format("table", read_rows)
