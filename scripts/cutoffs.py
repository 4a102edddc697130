"""Learn each feature's cutoff on the training patients."""

from panelsmith.learn.normalise import normalised
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.prognosis.frozen_cutoff import Cutoff
from panelsmith.resampling.training import Training
from panelsmith.storage import save


def main(job: Job) -> None:
    study, cohort = job.prognosis, load_cohort(job.input("training"))
    cohort = normalised(cohort, Training(cohort, study).normaliser)
    cutoffs = learn_cutoffs(
        cohort,
        study.cutoffs,
        horizon=study.survival.horizon,
        max_missing=study.max_missing,
        seed=study.seed,
        threads=job.threads,
    )
    save(job.output["cutoffs"], list[Cutoff], list(cutoffs))
