"""Odds or hazard ratios of the models and of each marker, and the description of the markers."""

import numpy as np

from panelsmith.findings import save_findings
from panelsmith.pipeline.cohorts import gather
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.regressions import regressions
from panelsmith.regression.out_of_fold import load_trials


def main(job: Job) -> None:
    controls = np.load(job.input("controls")) if job.inputs["controls"] else None
    findings = regressions(gather(job), load_trials(job.inputs["trials"]), job.study, controls)
    save_findings(job.output["findings"], findings)
