"""Refit the frozen models in each split, and predict its test patients."""

from panelsmith.learn.validation import predict_splits
from panelsmith.pipeline.analyses import fit_models
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.panels import load_panels, load_splits, of_split, training_sets
from panelsmith.pipeline.workfiles import save_held_out


def main(job: Job) -> None:
    panels, (cohort, splits) = load_panels(job.inputs["panels"]), load_splits(job)
    fits = [fit_models(each, job.study, of_split(panels, index)) for index, each in enumerate(training_sets(job))]
    held_out = {name: predict_splits(cohort, splits, (fit[name] for fit in fits)) for name in job.study.models}
    save_held_out(job.output["held_out"], held_out)
