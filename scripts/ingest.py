"""Read the study's own cohort, and set its validation patients aside."""

import numpy as np

from panelsmith.evaluation_sets import (
    WHOLE_STUDY,
)
from panelsmith.findings import Findings, save_findings, write_table
from panelsmith.ingest.read import read_cohort
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.reading import cohort_table, measured_peaks
from panelsmith.pipeline.set_aside import spectra_set_aside
from panelsmith.pipeline.workfiles import save_cohort, save_mask
from panelsmith.resampling.schemes import training_mask


def main(job: Job) -> None:
    study = job.study
    reading = read_cohort(study, peaks=measured_peaks(job, study))
    job.tell(reading.notes)
    if study.format == "spectra" and study.split:
        training = ~np.isin(reading.cohort.ids, list(spectra_set_aside(study).values()))
    else:
        training = training_mask(reading.cohort.labels(study.horizon), reading.training, study, reading.cohort.groups)
    save_cohort(job.output["cohort"], reading.cohort)
    save_mask(job.output["is_training"], training)
    save_cohort(job.output["training"], reading.cohort.take(training))
    write_table(job.output["table"], cohort_table(reading.cohort, training, study))
    save_findings(job.output["findings"], Findings(reading.tables, reading.notes).of_cohort(WHOLE_STUDY.name))
