"""Read the study's own cohort, and set its validation patients aside."""

from panelsmith.findings import load_findings
from panelsmith.ingest.read import read_cohort
from panelsmith.pipeline.ingested import write_ingested
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.reading import measured_peaks
from panelsmith.pipeline.receipts import take_ready


def main(job: Job) -> None:
    folder = job.output["training"].parent
    if not take_ready(job.input("stamp"), folder):
        write_ingested(folder, read_cohort(job.study, peaks=measured_peaks(job, job.study)), job.study)
    job.tell(load_findings(job.output["findings"]).notes)
