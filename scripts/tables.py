"""Gather every job's results into the study's tables."""

from panelsmith.findings import save_findings
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.tables import collect, publish


def main(job: Job) -> None:
    findings = collect(job)
    save_findings(job.output["findings"], findings)
    publish(job, findings)
