"""Kaplan-Meier estimates and tests, for each model and each feature's cutoff."""

import numpy as np

from panelsmith.evaluation_sets import NESTED
from panelsmith.findings import merge, save_findings
from panelsmith.pipeline.cohorts import gather
from panelsmith.pipeline.job import Job
from panelsmith.prognosis.cutoff_tables import cutoff_tables
from panelsmith.prognosis.survival import majority_call, survival_tables
from panelsmith.regression.out_of_fold import load_trials, shuffled_p


def main(job: Job) -> None:
    study, judged = job.prognosis, gather(job)
    parts, tested = [], {}
    if judged.cohorts:
        parts.append(cutoff_tables(judged.frozen.cutoffs, judged.cohorts, study))
        calls = {model: majority_call(folds) for model, folds in judged.held_out.get(NESTED, {}).items()}
        if (trials := load_trials(job.inputs["trials"])).calls:
            # The headline's curves are those that were tested.
            calls[headline := next(iter(calls))] = np.array(trials.calls)
            tested = {headline: shuffled_p(trials.logranks)}
        parts.append(survival_tables(judged.cohorts, judged.predictions, calls, tested, study))
    save_findings(job.output["findings"], merge(parts))
