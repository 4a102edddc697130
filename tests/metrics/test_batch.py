from dataclasses import replace

import numpy as np
import pytest
from lifelines.statistics import multivariate_logrank_test
from scipy.stats import chi2_contingency

from panelsmith.config.methods import Evidence
from panelsmith.evaluation_sets import (
    NESTED,
    set_named,
)
from panelsmith.metrics.batch import batch_checks
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.metrics.incidence import incidence_at
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.sampling import holdout_splits
from tests.cohorts import cohort_of, diagnosis_cohort, prognosis_cohort
from tests.follow_up import tied_cohort

PLATES = np.repeat(["a", "b", "c"], 20)


def within_batches(cohort, score, test=None):
    said, among = Prediction(score, score * np.nan, (score > 0) * 1, np.zeros(len(score), int)), set_named("site")
    if test is not None:
        said, among = HeldOut(test, test * score, test * np.nan, test * said.call, ()), NESTED
    horizon = None if cohort.time is None else 1.0
    found = evaluate_cohort(
        among, cohort, {"m": said}, horizon=horizon, evidence=Evidence(), seed=0, within_batches=True
    )
    return found.tables["performance"].query("metric.str.endswith('_batch')")[["value", "low", "high"]].to_numpy()[0]


def test_nested_validation_within_batches_averages_the_pairs_of_each_split():
    rng = np.random.default_rng(0)
    cohort = cohort_of(np.zeros((60, 1)), np.tile(np.arange(20), 3) < np.repeat([16, 10, 4], 20), batch=PLATES)
    score = np.repeat([9, 5, 1], 20) + rng.normal(size=60)
    test = ~holdout_splits(cohort.status, 0.6, 30, rng)
    pairs = (PLATES[:, None] == PLATES) & cohort.case[:, None] & ~cohort.case
    expected = np.mean([(score[:, None] > score)[pairs & own[:, None] & own].mean() for own in test])
    value, low, high = within_batches(cohort, score, test)
    assert value == pytest.approx(expected)
    assert low < 0.5 < high


def test_class_confounded_with_batch():
    found = batch_checks(
        cohort_of(np.zeros((60, 1)), np.tile(np.arange(20), 3) < np.repeat([18, 10, 2], 20), batch=PLATES), None
    )
    assert found.tables["batch"].positive_share.tolist() == [0.9, 0.5, 0.1]
    assert found.tables["batch_tests"].p[0] == pytest.approx(chi2_contingency([[18, 10, 2], [2, 10, 18]]).pvalue)
    (note,) = found.notes
    assert note.level == "warning"
    assert "from 10% to 90%" in note.text


def test_concordance_within_batches_is_rs_with_strata():
    cohort = tied_cohort(batches=True)
    score, classes = cohort.features.store.values[0], replace(cohort, time=None, status=cohort.case * 1)
    assert within_batches(cohort, score) == pytest.approx([0.601522843, 0.442049383, 0.742016821])
    assert within_batches(classes, score) == pytest.approx([0.516025641, 0.326440133, 0.701107943])


@pytest.mark.parametrize(("cases", "within"), [([18, 10, 2], [0.5]), ([20, 20, 0], [np.nan]), ([10, 10, 10], [])])
def test_a_score_that_only_knows_the_batch_is_exposed_in_a_confounded_cohort(cases, within):
    cohort = cohort_of(np.zeros((60, 1)), np.tile(np.arange(20), 3) < np.repeat(cases, 20), batch=PLATES)
    score = np.repeat([0.9, 0.5, 0.1], 20)
    said = {"m": Prediction(score, score, (score > 0.3) * 1, np.zeros(60, int))}
    table = evaluate_cohort(set_named("site"), cohort, said, horizon=None, evidence=Evidence(), seed=0).tables[
        "performance"
    ]
    np.testing.assert_array_equal(table.value[table.metric == "auc_within_batch"], within)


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
