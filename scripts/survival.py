"""Kaplan-Meier estimates, tests and Cox tables, for each model and each feature's cutoff."""

from panelsmith.findings import merge, save_findings
from panelsmith.pipeline.cohorts import gather
from panelsmith.pipeline.job import Job
from panelsmith.prognosis.cutoff_tables import cutoff_tables
from panelsmith.prognosis.cutoffs import Cutoff
from panelsmith.prognosis.survival import survival_tables
from panelsmith.storage import load


def main(job: Job) -> None:
    study, judged = job.prognosis, gather(job)
    parts = [cutoff_tables(load(path, list[Cutoff]), judged.cohorts, study) for path in job.inputs["cutoffs"]]
    if judged.cohorts:
        parts.append(survival_tables(judged.cohorts, judged.predictions, judged.held_out.get("nested", {}), study))
    save_findings(job.output["findings"], merge(parts))
