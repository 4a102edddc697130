"""Read one batch of spectra at the reference peaks."""

from panelsmith.ingest.spectra.detections import Detections
from panelsmith.ingest.spectra.measure import Measured, measure
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.pipeline.job import Job
from panelsmith.storage import load, save


def main(job: Job) -> None:
    detections, reference = load(job.input("detections"), Detections), load(job.input("reference"), Reference)
    save(job.output["measured"], Measured, measure(detections, reference, job.input("traces")))
