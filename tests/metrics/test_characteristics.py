import subprocess
import sys

import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from scipy import stats

from panelsmith.evaluation_sets import (
    TRAINING,
)
from panelsmith.metrics.association import compare_counts
from panelsmith.metrics.characteristics import characteristics
from tests.cohorts import by_set, cohort_of
from tests.follow_up import tied_cohort


def test_covariates_by_cohort():
    def cohort(age, grade, sex, levels):
        x = np.column_stack([np.zeros(6), age, grade, sex])
        return cohort_of(x, [1, 1, 0, 0, 0, 0], covariates=["age", "grade", "sex"], levels={"sex": levels})

    ages = [40, 50, 60, 70, 80, np.nan], [71, 72, 73, 74, 85, 86]
    cohorts = {
        "training": cohort(ages[0], [1, 1, 2, 2, 3, 3], [0, 0, 0, 0, 1, np.nan], ("f", "m")),
        "validation": cohort(ages[1], np.full(6, np.nan), np.zeros(6), ("m",)),
    }
    tables = characteristics(by_set(cohorts), None).tables
    rows = tables["characteristics"].set_index(["cohort", "variable", "level"])
    assert rows.loc["training", "age", ""][["n", "q1", "median", "q3", "missing"]].tolist() == [5, 50, 60, 70, 1]
    rank_sum = stats.mannwhitneyu(ages[0][:5], ages[1], method="asymptotic", use_continuity=False)
    assert rows.p["validation", "age", ""] == pytest.approx(rank_sum.pvalue)
    assert (rows.percent["training", "sex", "f"], rows.n["validation", "sex", "m"]) == (80, 6)
    assert rows.p["validation", "sex", "f"] == pytest.approx(stats.fisher_exact([[4, 1], [0, 6]]).pvalue)
    assert (rows.n["training", "grade", "2"], rows.n["training", "class", "case"]) == (2, 2)
    assert tables["missing"].to_numpy().tolist() == [
        ["training", "age", 1, 1 / 6],
        ["training", "sex", 1, 1 / 6],
        ["validation", "grade", 6, 1.0],
    ]


def test_follow_up_and_horizon_labels():
    cohort = tied_cohort(batches=True)
    rows = characteristics({TRAINING: cohort}, 5.0).tables["characteristics"].set_index("variable")
    reverse = KaplanMeierFitter().fit(cohort.time, cohort.status == 0)
    assert rows["median"]["follow-up"] == reverse.median_survival_time_
    assert rows.n["outcome"].tolist() == [22, 9, 5]
    assert rows.n["at the horizon"].tolist() == [10, 24, 2]
    assert rows.n["batch"].tolist() == [20, 16]


def test_a_sparse_table_does_not_trust_the_chi_square_distribution():
    # One case among 101 patients: it falls in the batch of one with chance 1/101, but chi-square says 1e-22.
    assert compare_counts(np.array([[1, 0, 0], [0, 50, 50]])).p == pytest.approx(1 / 101, abs=0.003)


def test_a_lone_diagnosis_cohort_loads_no_statistics_library(pytestconfig):
    script = (
        "import sys; sys.path += ['workflow', '.']\n"
        "from panelsmith.metrics.batch import batch_checks\n"
        "from panelsmith.metrics.characteristics import characteristics\n"
        "from tests.cohorts import diagnosis_cohort\n"
        "from panelsmith.evaluation_sets import TRAINING\n"
        "characteristics({TRAINING: diagnosis_cohort(0)}, None); batch_checks(diagnosis_cohort(0), None)\n"
        "print(*{'scipy.stats', 'lifelines', 'statsmodels'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=pytestconfig.rootpath).strip() == b""
