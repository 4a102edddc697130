"""Odds or hazard ratios: of each model, of the panel's members together, and of each marker."""

from panelsmith.findings import save_findings
from panelsmith.pipeline.cohorts import gather
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.regressions import regressions
from panelsmith.regression.out_of_fold import load_trials


def main(job: Job) -> None:
    save_findings(job.output["findings"], regressions(gather(job), load_trials(job.inputs["trials"]), job.study))
