"""The layouts of `data`. Importing a `Format` here registers it. Every start loads them, so none imports pandas."""

# ruff: noqa: F401
from panelsmith.ingest.assay import Format
from panelsmith.ingest.formats.ihc_scores import IHC_SCORES
from panelsmith.ingest.formats.peak_list import PEAK_LIST
from panelsmith.ingest.formats.spectra import SPECTRA
from panelsmith.ingest.formats.table import TABLE
from panelsmith.ingest.formats.transposed import TRANSPOSED

FORMATS = {each.name: each for each in globals().values() if isinstance(each, Format)}
