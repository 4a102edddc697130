from dataclasses import replace

import numpy as np
import pytest
from lifelines.statistics import multivariate_logrank_test
from scipy.stats import chi2_contingency

from panelsmith.metrics.batch import batch_checks
from panelsmith.metrics.incidence import incidence_at
from tests.cohorts import cohort_of, diagnosis_cohort, prognosis_cohort

PLATES = np.repeat(["a", "b", "c"], 20)


def test_class_confounded_with_batch():
    found = batch_checks(
        cohort_of(np.zeros((60, 1)), np.tile(np.arange(20), 3) < np.repeat([18, 10, 2], 20), batch=PLATES), None
    )
    assert found.tables["batch"].positive_share.tolist() == [0.9, 0.5, 0.1]
    assert found.tables["batch_tests"].p[0] == pytest.approx(chi2_contingency([[18, 10, 2], [2, 10, 18]]).pvalue)
    (note,) = found.notes
    assert note.level == "warning"
    assert "from 10% to 90%" in note.text


def test_survival_confounded_with_batch():
    cohort = prognosis_cohort(0, informative=1, effect=1.5)
    cohort = replace(cohort, batch=np.where(cohort.features.matrix(["m000"])[:, 0] > 0, "a", "b"))
    found, oracle = batch_checks(cohort, 1.0), multivariate_logrank_test(cohort.time, cohort.batch, cohort.case)
    assert found.tables["batch_tests"].statistic[0] == pytest.approx(oracle.test_statistic)
    assert found.tables["batch"].positive_share[0] == pytest.approx(incidence_at(cohort.take(cohort.batch == "a"), 1))
    assert "outcome differs" in found.notes[0].text


def test_missing_values_confounded_with_batch():
    x = np.column_stack([np.zeros(60), np.where(PLATES == "c", np.nan, 1)])
    found = batch_checks(cohort_of(x, np.arange(60) % 2, batch=PLATES), None)
    assert found.tables["batch"].missing_share.tolist() == [0, 0, 0.5]
    (note,) = found.notes
    assert "lack more values" in note.text


@pytest.mark.parametrize("batch", [None, PLATES, np.full(60, "a"), np.arange(60).astype(str)])
def test_balanced_absent_single_or_singleton_batches_raise_no_alarm(batch):
    cohort = replace(diagnosis_cohort(0, 30, 30), status=np.arange(60) % 2, batch=batch)
    assert batch_checks(cohort, None).notes == ()
