"""Follow-up data shared by the survival tests."""

import numpy as np
import pandas as pd

from panelsmith.config.source import SurvivalOutcome
from panelsmith.config.study import PrognosisStudy
from tests.cohorts import cohort_of


def study_of(horizon=1.0, **settings):
    outcome = {"time": "t", "event": "e", "horizon": horizon}
    return PrognosisStudy.model_construct(outcome=SurvivalOutcome(**outcome), **settings)


def tied_cohort(*, batches):
    """36 patients with tied times, competing events, a number and a three-level code: the data behind R's figures."""
    time = [1, 2, 2, 2, 3, 4, 4, 5, 5, 5, 6, 7, 7, 8, 9, 9, 10, 11, 12, 12]
    time = np.array([*time, 1, 2, 3, 3, 3, 4, 6, 6, 7, 8, 8, 8, 9, 10, 13, 14], dtype=float)
    status = [int(code) for code in "111021101210121101011211011101120110"]
    i = np.arange(36)
    x = np.column_stack([i * 7 % 11 - time / 3, (i * 5 + i // 4) % 3])
    return cohort_of(x, status, time, np.where(i >= 20, "b", "a") if batches else None)


def liver_cohort(public_data, columns):
    """Overall survival of the patients of Li et al. 2014 who have all `columns`, and those columns."""
    table = pd.read_csv(public_data / "ihc-liver" / "patients.csv").dropna(subset=columns)
    x = table[columns].to_numpy(dtype=float)
    return cohort_of(x, table.Death, table.OS.to_numpy(dtype=float)), x
