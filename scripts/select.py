"""Choose the forward, stepwise and common panels among each split's screened markers."""

from panelsmith.methods.logistic_panels import SEARCHES
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import save_panels, splits_of


def main(job: Job) -> None:
    save_panels(job, splits_of(job), *SEARCHES)
