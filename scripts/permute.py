"""Cross-validate the whole method under some of the permutations of the outcome."""

from panelsmith.learn.validation import permutation_statistics
from panelsmith.pipeline.analyses import fit_family
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.storage import save


def main(job: Job) -> None:
    study, family = job.study, job.wildcards["family"]
    statistics = permutation_statistics(
        load_cohort(job.input("training")),
        lambda cohort: fit_family(family, cohort, study),
        range(int(job.wildcards["first"]), int(job.wildcards["last"]) + 1),
        horizon=study.horizon,
        folds=study.folds,
        seed=study.seed,
        label=job.label,
    )
    save(job.output["statistics"], dict[str, list[float]], statistics)
