"""Score a new cohort with the frozen models."""

from panelsmith.findings import save_findings, write_table
from panelsmith.models.frozen import read_models
from panelsmith.models.scoring import score_cohort
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.reading import measured_peaks, read_new_cohort
from panelsmith.pipeline.workfiles import save_cohort


def main(job: Job) -> None:
    [(name, source)] = job.study.cohorts.items()
    frozen = read_models(job.input("model"))
    reading = read_new_cohort(source, job.study, frozen.training.schema, measured_peaks(job, source))
    scored = score_cohort(name, source, reading, frozen)
    job.tell(scored.findings.notes)
    write_table(job.output["predictions"], scored.predictions)
    save_cohort(job.output["cohort"], scored.cohort.take(scored.counts))
    save_findings(job.output["findings"], scored.findings)
