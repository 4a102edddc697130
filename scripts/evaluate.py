"""Describe each cohort, and judge the frozen models on it."""

from panelsmith.findings import save_findings
from panelsmith.pipeline.cohorts import evaluate, gather
from panelsmith.pipeline.job import Job


def main(job: Job) -> None:
    save_findings(job.output["findings"], evaluate(gather(job), job.study))
