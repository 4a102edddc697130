"""Read all of a study's inputs, and refuse with all their problems at once."""

from panelsmith.pipeline.checks import check_study
from panelsmith.pipeline.costs import Size
from panelsmith.pipeline.job import Job
from panelsmith.storage import save


def main(job: Job) -> None:
    save(job.output["size"], Size, check_study(job.study).size)
