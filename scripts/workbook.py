"""Write every table into one workbook."""

from panelsmith.findings import load_findings
from panelsmith.pipeline.job import Job
from panelsmith.report.workbook import write_workbook


def main(job: Job) -> None:
    write_workbook(job.output["workbook"], load_findings(job.input("findings")).tables, job.inputs["tables"])
