"""Test one classifier at one training fraction, on every panel and under both protocols."""

from panelsmith.diagnosis.holdout import HoldoutRow, compare
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import load_panels, load_splits, of_split
from panelsmith.storage import save


def main(job: Job) -> None:
    study, fraction = job.diagnosis, float(job.wildcards["scheme"])
    [classifier] = study.classifiers
    nested, published = load_panels(job.inputs["nested"]), of_split(load_panels(job.inputs["published"]))
    rows = compare(classifier, *load_splits(job), fraction, nested, published, study)
    save(job.output["rows"], list[HoldoutRow], rows)
