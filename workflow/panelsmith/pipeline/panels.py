"""A job's splits, and the panels that it finds in them, as they are passed on under `work/`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort
from panelsmith.learn.model import Panel
from panelsmith.messages import progress
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort, load_mask
from panelsmith.storage import load, save

SplitPanels = dict[str, list[Panel]]


def load_splits(job: Job) -> tuple[Cohort, Bools]:
    """The training cohort and the job's splits of it: all of them, or its `part` where jobs share them out."""
    shares = np.array_split(load_mask(job.input("splits")), int(job.wildcards.get("parts", 1)))
    return load_cohort(job.input("training")), shares[int(job.wildcards.get("part", 1)) - 1]


def training_sets(job: Job) -> Iterator[Cohort]:
    cohort, splits = load_splits(job)
    return (cohort.take(split) for split in progress(list(splits), job.label))


def save_panels(path: Path, panels: SplitPanels) -> None:
    save(path, SplitPanels, panels)


def load_panels(paths: Iterable[Path]) -> SplitPanels:
    """Where several files hold the same panel, each continues the splits of the one before."""
    panels: SplitPanels = {}
    for path in paths:
        for name, each in load(path, SplitPanels).items():
            panels.setdefault(name, []).extend(each)
    return panels


def of_split(panels: Mapping[str, Sequence[Panel]], index: int = 0) -> dict[str, Panel]:
    return {name: each[index] for name, each in panels.items()}
