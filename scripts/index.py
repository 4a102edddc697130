"""Write the page that lists the studies."""

from panelsmith.pipeline.job import Job
from panelsmith.report.index import write_index
from panelsmith.report.summary import Summary
from panelsmith.storage import load


def main(job: Job) -> None:
    write_index(job.output["page"], [load(path, Summary) for path in job.inputs["summaries"]])
