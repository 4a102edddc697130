"""Refit the frozen models in each split, and predict its test patients."""

from panelsmith.methods.registry import methods_of
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import splits_of
from panelsmith.pipeline.workfiles import load_cohort, save_held_out
from panelsmith.resampling.loop import hold_out


def main(job: Job) -> None:
    cohort, fits = load_cohort(job.input("training")), {name: each.fit for name, each in methods_of(job.study).items()}
    save_held_out(job.output["held_out"], hold_out(cohort, splits_of(job, cohort), fits))
