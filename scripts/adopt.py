"""Take a study's models from the file that it names."""

from panelsmith.models.frozen import read_models, write_models
from panelsmith.pipeline.job import Job


def main(job: Job) -> None:
    assert job.study.model is not None
    write_models(job.output["model"], read_models(job.study.model))
