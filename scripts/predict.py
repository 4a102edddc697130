"""Score a new cohort with the frozen models, or the patients whom `split` set aside."""

import numpy as np

from panelsmith.cohort import CLASS
from panelsmith.findings import Findings, save_findings, write_table
from panelsmith.models.frozen import read_models
from panelsmith.models.scoring import (
    compare_with_training,
    predict,
    prediction_table,
    score_cohort,
    units_in_doubt,
    without_doubted,
)
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.reading import measured_peaks, read_new_cohort
from panelsmith.pipeline.workfiles import load_cohort, save_cohort


def main(job: Job) -> None:
    name, frozen = job.task.wildcards["cohort"], read_models(job.input("model"))
    if source := job.study.cohorts.get(name):
        peaks = measured_peaks(job, source, frozen.spectra)
        reading = read_new_cohort(source, job.study, frozen.training.schema, peaks)
        scored = score_cohort(name, source, reading, frozen)
        cohort, table, findings = scored.cohort.take(scored.counts), scored.predictions, scored.findings
        third = scored.cohort.annotations.get(CLASS, np.full(len(scored.cohort), "")) != ""
        others = scored.cohort.take(third & (not units_in_doubt(findings)))
    else:
        cohort = load_cohort(job.input("cohort")).take(~np.load(job.input("is_training")))
        findings = compare_with_training(name, cohort, frozen, job.study.horizon, job.study.same_units)
        # Patients drawn by lot from one file cannot be in other units, so any alarm would be a false one.
        if job.study.split and job.study.split.fraction:
            findings = Findings({"drift": findings.tables["drift"].assign(flag="")})
        table = without_doubted(prediction_table(cohort, predict(frozen, cohort)), frozen, findings)
        others = cohort.take(np.zeros(len(cohort), dtype=np.bool_))
    job.tell(findings.notes)
    write_table(job.output["predictions"], table)
    save_cohort(job.output["cohort"], cohort)
    save_cohort(job.output["others"], others)
    save_findings(job.output["findings"], findings)
