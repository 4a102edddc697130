"""Find the peaks of one batch of spectra."""

from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.detections import Detections
from panelsmith.pipeline.job import Job
from panelsmith.storage import save


def main(job: Job) -> None:
    save(job.output["detections"], Detections, detect(job.task.spectra, job.study.spectra, job.output["traces"]))
