"""Kaplan-Meier estimates, tests and Cox tables, for each model and each feature's cutoff."""

from panelsmith.evaluation_sets import NESTED
from panelsmith.findings import merge, save_findings
from panelsmith.pipeline.cohorts import gather
from panelsmith.pipeline.job import Job
from panelsmith.prognosis.cutoff_tables import cutoff_tables
from panelsmith.prognosis.survival import survival_tables


def main(job: Job) -> None:
    study, judged = job.prognosis, gather(job)
    parts = []
    if judged.cohorts:
        parts.append(cutoff_tables(judged.frozen.cutoffs, judged.cohorts, study))
        parts.append(survival_tables(judged.cohorts, judged.predictions, judged.held_out.get(NESTED, {}), study))
    save_findings(job.output["findings"], merge(parts))
