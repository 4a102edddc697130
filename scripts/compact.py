"""Fit the compact panel in each split, and score the test patients at each panel size."""

from panelsmith.methods.compact import ALONE, discrimination_by_size, headline_search
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import splits_of
from panelsmith.resampling.loop import Found
from panelsmith.storage import save


def main(job: Job) -> None:
    found, by_size = Found(), []
    for split in splits_of(job):
        searches = [ALONE]
        if job.task.validates:
            searches.append(headline_search(split.training))
            by_size.append(discrimination_by_size(split.training, split.test))
        found[split.key] = {search.name: split.training.panel(search) for search in searches}
    save(job.output["panels"], Found, found)
    save(job.output["by_size"], list[list[float]], by_size)
