"""A cohort's peak matrix, from the batches that jobs have measured, or in one go."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from panelsmith.config.source import Source
from panelsmith.ingest.reading import PeakMatrix
from panelsmith.ingest.sample_sheet import list_spectra
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.measure import Measured, measure
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.storage import load


def gather_peaks(source: Source, batches: Iterable[Path], reference: Path) -> PeakMatrix:
    return assemble(list_spectra(source), [load(path, Measured) for path in batches], load(reference, Reference))


def read_peaks(source: Source, reference: Reference) -> PeakMatrix:
    files = list_spectra(source)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "traces")
        return assemble(files, [measure(detect(files, reference.settings, scratch), reference, scratch)], reference)
