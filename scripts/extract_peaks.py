"""Take the frozen reference peaks out of the model file, for the batches of a new cohort's spectra."""

from panelsmith.ingest.spectra.reference import Reference
from panelsmith.models.frozen import read_models
from panelsmith.pipeline.job import Job
from panelsmith.storage import save


def main(job: Job) -> None:
    reference = read_models(job.input("model")).spectra
    assert reference is not None
    save(job.output["reference"], Reference, reference)
