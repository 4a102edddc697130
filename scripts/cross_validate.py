"""The first paper's own check: one cross-validation of the whole method."""

from panelsmith.diagnosis.holdout import HoldoutRow, cross_validate
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.storage import save


def main(job: Job) -> None:
    save(job.output["rows"], list[HoldoutRow], cross_validate(load_cohort(job.input("training")), job.diagnosis))
