"""The screen, the selection steps and the logit equations, on all training patients."""

from panelsmith.diagnosis.selection_tables import selection_tables
from panelsmith.findings import save_findings
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort


def main(job: Job) -> None:
    study, cohort = job.diagnosis, load_cohort(job.input("training"))
    save_findings(job.output["findings"], selection_tables(cohort, study.screen, study.selection, study.max_missing))
