"""All steps from raw spectra to peaks in one process, for the commands that run no workflow."""

from collections.abc import Container
from pathlib import Path
from tempfile import TemporaryDirectory

from panelsmith.config.source import Source, Spectra
from panelsmith.ingest.records import PeakMatrix
from panelsmith.ingest.sample_sheet import list_spectra
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.measure import measure
from panelsmith.ingest.spectra.reference import Reference, build_reference


def read_peaks(source: Source, at: Reference | Spectra, set_aside: Container[str] = ()) -> tuple[PeakMatrix, Reference]:
    """At the peaks of a reference, or at those that settings find in all but the paths `set_aside`."""
    files = list_spectra(source)
    with TemporaryDirectory() as folder:
        scratch = Path(folder, "traces")
        found = detect(files, at.settings if isinstance(at, Reference) else at, scratch)
        reference = at if isinstance(at, Reference) else build_reference([found], at, set_aside)
        return assemble(files, [measure(found, reference, scratch)], reference), reference
