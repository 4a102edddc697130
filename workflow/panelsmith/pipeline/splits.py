"""A job's splits of the training cohort, with the panels that earlier jobs found in them."""

from collections.abc import Iterable, Iterator

from panelsmith.cohort import Cohort
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.resampling.loop import Found, Split, each_split
from panelsmith.resampling.schemes import Everyone
from panelsmith.resampling.training import PanelSearch
from panelsmith.storage import load, save


def splits_of(job: Job, cohort: Cohort | None = None) -> Iterator[Split]:
    """Without a scheme there is one, in which everyone trains."""
    cohort, found = cohort or load_cohort(job.input("training")), Found()
    for path in job.inputs.get("panels", ()):
        for key, panels in load(path, Found).items():
            found.setdefault(key, {}).update(panels)
    splits = (job.task.scheme or Everyone()).draw(cohort, job.study.horizon)
    first, last = (round(share * len(splits)) for share in job.task.share)
    return each_split(cohort, splits[first:last], job.study, found, job.label)


def save_panels(job: Job, splits: Iterable[Split], *searches: PanelSearch) -> None:
    found = {split.key: {search.name: split.training.panel(search) for search in searches} for split in splits}
    save(job.output["panels"], Found, found)
