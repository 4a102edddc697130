"""The first paper's analysis of all training patients: the screen, the selection, and one cross-validation."""

import pandas as pd

from panelsmith.diagnosis.selection_tables import selection_tables
from panelsmith.findings import Findings, merge, save_findings
from panelsmith.methods.comparison import cross_validate, in_order
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.resampling.training import Training


def main(job: Job) -> None:
    study, cohort = job.diagnosis, load_cohort(job.input("training"))
    selected = selection_tables(Training(cohort, study).cohort, study.screen, study.selection, study.max_missing)
    folds = pd.DataFrame(map(vars, in_order(cross_validate(cohort, study), study)))
    save_findings(job.output["findings"], merge([selected, Findings({"cross_validation": folds})]))
