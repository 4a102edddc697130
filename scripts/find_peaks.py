"""Cluster the peaks of the training spectra into the reference at which every spectrum is measured."""

from panelsmith.ingest.spectra.detections import Detections
from panelsmith.ingest.spectra.reference import Reference, build_reference
from panelsmith.pipeline.job import Job
from panelsmith.storage import load, save


def main(job: Job) -> None:
    batches = [load(path, Detections) for path in job.inputs["detections"]]
    set_aside = {}
    if job.study.split:
        from panelsmith.pipeline.set_aside import spectra_set_aside  # pandas takes as long to import as this job

        set_aside = spectra_set_aside(job.study)
    save(job.output["reference"], Reference, build_reference(batches, job.study.spectra, set_aside))
