"""Cross-validate the whole method under some permutations: of the outcome, and of what covariates leave of markers."""

import math

from panelsmith.messages import progress
from panelsmith.methods.registry import methods_of
from panelsmith.names import ADDED, BASELINE, COMPACT
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.regression.out_of_fold import Recorder, Trials
from panelsmith.resampling.added_value import added_permutations
from panelsmith.resampling.permutation import Statistics, permutation_statistics
from panelsmith.storage import save


def main(job: Job) -> None:
    study, cohort, numbers = job.study, load_cohort(job.input("training")), job.task.shuffles
    methods, headline = methods_of(study), study.models[0]
    tested = [each for each in methods.values() if each.shuffles == job.task.wildcards["family"]]
    fits = {each.name: each.fit_scores or each.fit for each in tested}
    # `fit_scores` may leave the threshold to `fit`.
    calls = bool(study.horizon) or (headline == COMPACT[study.analysis] and not job.diagnosis.target_specificity)
    ratios = Recorder.of(headline, cohort, study, calls=calls)
    statistics = {"permutation_p": permutation_statistics(cohort, study, fits, numbers, job.label, ratios.alone)}
    if headline in fits and BASELINE in methods:
        added: dict[str, list[float]] = {}
        shown = progress(numbers, job.label)
        for crossed in added_permutations(ratios.adjusters, study, fits[headline], methods[BASELINE].fit, shown):
            ratios.adjusted(crossed.own, crossed.clinical, crossed.imputed)
            for metric, z in crossed.z.items():
                added.setdefault(metric, []).append(z)
        statistics |= {metric: {headline: z} for metric, z in (added or {ADDED: [math.nan]}).items()}
    save(job.output["statistics"], Statistics, statistics)
    save(job.output["trials"], Trials, ratios.trials)
