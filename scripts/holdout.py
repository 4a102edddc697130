"""Test some classifiers at one training fraction, on every panel and under both protocols.

Each classifier's rows are kept in a file of their own, so that adding one fits no other again.
"""

from dataclasses import replace
from typing import NamedTuple

from panelsmith.methods.comparison import HoldoutRow, compare
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.receipts import checksums
from panelsmith.pipeline.splits import splits_of
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.resampling.schemes import Holdout
from panelsmith.resampling.training import Training
from panelsmith.storage import atomic, load_or, save


class Kept(NamedTuple):
    """`digest` is of all that the rows depend on."""

    digest: str
    rows: list[HoldoutRow]


def main(job: Job) -> None:
    study, scheme, cohort = job.diagnosis, job.task.scheme, load_cohort(job.input("training"))
    assert isinstance(scheme, Holdout)
    files = {each.name: job.folder / f"work/holdout/{scheme.name}/{each.name}.json" for each in study.classifiers}
    inputs = checksums(job.folder, [job.input("training"), *job.inputs["panels"]])
    digests = {each["name"]: _digest(job, each, inputs) for each in job.stamp.settings["classifiers"]}
    kept = {name: load_or(path, Kept, Kept("", [])) for name, path in files.items()}
    if new := [each for each in study.classifiers if kept[each.name].digest != digests[each.name]]:
        rows = compare(new, splits_of(job, cohort), scheme.fraction, Training(cohort, study))
        for name in (each.name for each in new):
            kept[name] = Kept(digests[name], [row for row in rows if row.classifier == name])
            with atomic(files[name]) as partial:
                save(partial, Kept, kept[name])
    save(job.output["rows"], list[HoldoutRow], [row for _, rows in kept.values() for row in rows])


def _digest(job: Job, classifier: object, inputs: dict[str, int]) -> str:
    settings = {**job.stamp.settings, "classifiers": classifier, "inputs": inputs}
    return replace(job.stamp, settings=settings, task=replace(job.task, classifiers=())).digest
