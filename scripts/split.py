"""Draw one set of splits, which every panel and classifier then shares."""

from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import draw_splits
from panelsmith.pipeline.workfiles import load_cohort, save_mask


def main(job: Job) -> None:
    cohort = load_cohort(job.input("training"))
    save_mask(job.output["splits"], draw_splits(job.wildcards["scheme"], cohort, job.study))
