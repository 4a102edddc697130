"""`panelsmith predict`: a file scored as the workflow scores a new cohort, without the workflow."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from panelsmith.config.source import Source
from panelsmith.findings import write_table
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.reading import PeakMatrix
from panelsmith.ingest.sample_sheet import list_spectra
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.measure import measure
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.messages import InputError
from panelsmith.models.frozen import read_models
from panelsmith.models.scoring import score_cohort
from panelsmith.pipeline.configs import load_config
from panelsmith.storage import atomic


def predict(model: Path, data: Path, reading: Mapping[str, str], output: Path | None) -> None:
    frozen, name = read_models(model), "new"
    cohort = {"data": str(data), "outcome": None, **reading}
    [study] = load_config({"studies": [{"name": name, "model": str(model), "cohorts": {name: cohort}}]}, Path()).studies
    source, peaks = study.cohorts[name], None
    if output and output.exists() and any(output.samefile(path) for path in (model, data, source.samples) if path):
        raise InputError(f"{output} is one of the inputs, and would be lost. Name another file for --output.")
    if output and output.suffix.lower() in {".csv", ".xls", ".xlsx"}:
        raise InputError(f"{output}: the scores are tab-separated text. Name {output.with_suffix('.tsv')} instead.")
    if source.format == "spectra":
        if frozen.spectra is None:
            raise InputError(f"{model} was not fitted to raw spectra, so it cannot score them.")
        peaks = _read_peaks(source, frozen.spectra)
    known = frozen.training.schema
    scored = score_cohort(data.name, source, read_cohort(source, known=known, need_outcome=False, peaks=peaks), frozen)
    for note in scored.findings.notes:
        print(note.text, file=sys.stderr)
    if output:
        with atomic(output) as partial:
            write_table(partial, scored.predictions)
    else:
        write_table(sys.stdout, scored.predictions)


def _read_peaks(source: Source, reference: Reference) -> PeakMatrix:
    from panelsmith.ingest.spectra.detect import detect  # scipy.signal takes a second to import

    files = list_spectra(source)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "traces")
        return assemble(files, [measure(detect(files, reference.settings, scratch), reference, scratch)], reference)
