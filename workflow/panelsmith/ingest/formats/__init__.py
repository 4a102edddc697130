"""The layouts of `data`. Importing a `Format` here registers it. Every start loads them, so none imports pandas."""

# ruff: noqa: F401
from panelsmith.ingest.assay import Format
from panelsmith.ingest.formats.diann import DIANN
from panelsmith.ingest.formats.geo import GEO
from panelsmith.ingest.formats.ihc_scores import IHC_SCORES
from panelsmith.ingest.formats.long import LONG
from panelsmith.ingest.formats.maxquant import MAXQUANT
from panelsmith.ingest.formats.olink import OLINK
from panelsmith.ingest.formats.peak_list import PEAK_LIST
from panelsmith.ingest.formats.qupath import QUPATH
from panelsmith.ingest.formats.somascan import SOMASCAN
from panelsmith.ingest.formats.spectra import SPECTRA
from panelsmith.ingest.formats.table import TABLE
from panelsmith.ingest.formats.transposed import TRANSPOSED

FORMATS = {each.name: each for each in globals().values() if isinstance(each, Format)}
