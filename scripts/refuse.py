"""Fail with the problems that the check of a study's inputs found."""

from panelsmith.messages import InputError
from panelsmith.pipeline.job import Job


def main(job: Job) -> None:
    raise InputError(*job.task.problems)
