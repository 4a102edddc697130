"""Compile one part of the kernels, ahead of the jobs that would each do so for themselves."""

from panelsmith.pipeline.job import Job
from panelsmith.pipeline.warm_up import compile_part


def main(job: Job) -> None:
    compile_part(job.task.wildcards["part"])
    job.output["done"].touch()
