"""Cross-validate the whole method under some permutations: of the outcome, and of what covariates leave of markers."""

from panelsmith.methods.registry import methods_of
from panelsmith.names import BASELINE, COMPACT
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.out_of_fold import Recorder, Trials
from panelsmith.resampling.added_value import added_statistics
from panelsmith.resampling.permutation import Statistics, permutation_statistics
from panelsmith.storage import save


def main(job: Job) -> None:
    study, cohort, numbers = job.study, load_cohort(job.input("training")), job.task.shuffles
    methods, headline = methods_of(study), study.models[0]
    tested = [each for each in methods.values() if each.shuffles == job.task.wildcards["family"]]
    fits = {each.name: each.fit_scores or each.fit for each in tested}
    adjusters = Adjusters.of(cohort, cohort, study.max_missing, {}, study.seed)
    # `fit_scores` may leave the threshold to `fit`.
    calls = bool(study.horizon) or (headline == COMPACT[study.analysis] and not job.diagnosis.target_specificity)
    ratios = Recorder(headline, adjusters, study.ties, calls)
    statistics = {"permutation_p": permutation_statistics(cohort, study, fits, numbers, job.label, ratios.alone)}
    if headline in fits and BASELINE in methods:
        added = added_statistics(
            cohort, study, fits[headline], methods[BASELINE].fit, numbers, job.label, ratios.adjusted
        )
        statistics["added_p"] = {headline: added}
    save(job.output["statistics"], Statistics, statistics)
    save(job.output["trials"], Trials, ratios.trials)
