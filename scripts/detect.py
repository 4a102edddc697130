"""Find the peaks of one batch of spectra."""

from pathlib import Path

from panelsmith.ingest.reading import SpectrumFile
from panelsmith.ingest.spectra.detect import detect
from panelsmith.ingest.spectra.detections import Detections
from panelsmith.pipeline.job import Job
from panelsmith.storage import save


def main(job: Job) -> None:
    files = [SpectrumFile(Path(path), "", fraction) for path, fraction in job.stamp.extra]
    save(job.output["detections"], Detections, detect(files, job.study.spectra, job.output["traces"]))
