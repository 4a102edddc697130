"""Screen the markers in each split's training patients."""

from panelsmith.methods.logistic_panels import SCREENED
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import save_panels, splits_of


def main(job: Job) -> None:
    save_panels(job, splits_of(job), SCREENED)
