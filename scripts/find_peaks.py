"""Cluster the peaks of the study's own spectra into the reference at which every spectrum is measured."""

from panelsmith.ingest.spectra.detections import Detections
from panelsmith.ingest.spectra.reference import Reference, build_reference
from panelsmith.pipeline.job import Job
from panelsmith.storage import load, save


def main(job: Job) -> None:
    batches = [load(path, Detections) for path in job.inputs["detections"]]
    save(job.output["reference"], Reference, build_reference(batches, job.study.spectra))
