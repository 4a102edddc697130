"""Cross-validate the whole method under some of the permutations of the outcome."""

from panelsmith.methods.registry import methods_of
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.resampling.permutation import permutation_statistics
from panelsmith.storage import save


def main(job: Job) -> None:
    tested = [each for each in methods_of(job.study).values() if each.shuffles == job.task.wildcards["family"]]
    fits = {each.name: each.fit_scores or each.fit for each in tested}
    statistics = permutation_statistics(
        load_cohort(job.input("training")), job.study, fits, job.task.shuffles, job.label
    )
    save(job.output["statistics"], dict[str, list[float]], statistics)
