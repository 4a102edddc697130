"""Read the study's own cohort, and set its validation patients aside."""

from panelsmith.findings import load_findings
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.spectra.reference import Reference, build_reference
from panelsmith.pipeline.ingested import write_ingested
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.reading import detections_of, measured_peaks
from panelsmith.pipeline.receipts import take_ready
from panelsmith.pipeline.set_aside import spectra_set_aside


def main(job: Job) -> None:
    folder = job.output["training"].parent
    if not take_ready(job.input("stamp"), folder):
        reference = _reference(job) if job.study.is_spectra else None
        reading = read_cohort(job.study, peaks=measured_peaks(job, job.study, reference))
        write_ingested(folder, reading, job.study, reference)
    job.output["public"].mkdir(exist_ok=True)
    job.tell(load_findings(job.output["findings"]).notes)


def _reference(job: Job) -> Reference:
    """The peaks of the training spectra, at which every spectrum is measured."""
    set_aside = spectra_set_aside(job.study) if job.study.split else {}
    return build_reference(detections_of(job), job.study.spectra, set_aside)
