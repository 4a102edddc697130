"""Refit the frozen models in each split, and predict its test patients; blinded too, where gaps follow the outcome."""

from panelsmith.methods.registry import methods_of
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.splits import splits_of
from panelsmith.pipeline.workfiles import load_cohort, save_held_out
from panelsmith.resampling.blinded import blinded
from panelsmith.resampling.loop import each_split, hold_out

# Each repeats the whole search, so only the first so many are used.
BLINDED_SPLITS = 100


def main(job: Job) -> None:
    cohort, fits = load_cohort(job.input("training")), {name: each.fit for name, each in methods_of(job.study).items()}
    save_held_out(job.output["held_out"], hold_out(cohort, splits_of(job, cohort), fits))
    found, headline = {}, next(iter(fits))
    if job.task.scheme and job.task.share[0] == 0 and (without := blinded(cohort, job.study.horizon, job.study.seed)):
        splits = job.task.scheme.draw(without, job.study.horizon)[:BLINDED_SPLITS]
        found = hold_out(without, each_split(without, splits, job.study, label=job.label), {headline: fits[headline]})
    save_held_out(job.output["blinded"], found)
