from pathlib import Path

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score

from panelsmith.config.methods import Classifier
from panelsmith.ingest.read import read_cohort
from panelsmith.learn.model import Panel
from panelsmith.methods.classified import SEARCHES
from panelsmith.methods.comparison import compare, cross_validate
from panelsmith.resampling.loop import each_split
from panelsmith.resampling.schemes import Holdout
from panelsmith.resampling.training import Training
from tests.cohorts import diagnosis_cohort
from tests.studies import DIAGNOSIS, study_of

LDA = Classifier(name="lda")


def holdout(cohort, study, fraction, spec=LDA, names=None):
    """With `names`, those markers are every panel of every split."""
    splits = list(each_split(cohort, Holdout(fraction, study.holdout.iterations, 1).draw(cohort, None), study))
    for split in splits if names else ():
        split.training.found.update({search.name: Panel(names) for search in SEARCHES})
    return {(row.protocol, row.panel): row for row in compare([spec], splits, fraction, Training(cohort, study))}


@pytest.mark.parametrize(("fraction", "cases", "controls"), [(0.4, 88, 14), (0.6, 58, 9), (0.8, 29, 5)])
def test_the_counts_add_up_as_in_the_paper(fraction, cases, controls):
    study = study_of(DIAGNOSIS, Path(__file__).parents[2], data="examples/serum.csv", markers=["F?_M*"])
    cohort = read_cohort(study).cohort
    row = holdout(cohort, study, fraction, names=cohort.features.schema.markers[:2])["published", "forward"]
    assert (row.tp + row.fn, row.tn + row.fp) == (1000 * cases, 1000 * controls)


def test_a_row_is_scikit_learns_on_the_same_splits():
    cohort, study, names = diagnosis_cohort(1), study_of(DIAGNOSIS, holdout={"iterations": 15}), ("m000", "m001")
    splits, x, y = Holdout(0.6, 15, 1).draw(cohort, None), cohort.features.matrix(names), cohort.case
    row = holdout(cohort, study, 0.6, names=names)["nested", "forward"]
    fits = [(LinearDiscriminantAnalysis().fit(x[split], y[split]), ~split) for split in splits]
    assert row.auc == pytest.approx(np.mean([roc_auc_score(y[t], fit.decision_function(x[t])) for fit, t in fits]))
    # Our covariance is the unbiased one, which can move a patient on the boundary.
    assert row.tp == pytest.approx(sum((fit.predict(x[t]) & y[t]).sum() for fit, t in fits), abs=3)


def test_on_noise_the_nested_auc_is_a_half_and_the_published_one_is_not():
    study = study_of(DIAGNOSIS, screen={"fdr": 1}, holdout={"iterations": 8})
    logistic = Classifier(name="logistic")
    cohorts = [diagnosis_cohort(seed, 50, 30, markers=60, informative=0) for seed in range(40)]
    rows = [holdout(cohort, study, 0.8, logistic) for cohort in cohorts]
    for panel in ("forward", "compact"):
        assert np.mean([row["nested", panel].panel_size for row in rows]) > 2
        assert np.mean([row["nested", panel].auc for row in rows]) == pytest.approx(0.5, abs=0.04)
        assert np.mean([row["published", panel].auc for row in rows]) > 0.7


def test_an_empty_panel_calls_the_majority_and_is_counted():
    cohort, study = (
        diagnosis_cohort(1, informative=0),
        study_of(DIAGNOSIS, screen={"fdr": 1e-6}, holdout={"iterations": 5}),
    )
    row = holdout(cohort, study, 0.8)["nested", "forward"]
    assert (row.empty_fraction, row.auc, row.tp, row.fp, row.tn, row.fn) == (1, 0.5, 60, 40, 0, 0)


def test_the_cross_validation_tests_everyone_once():
    rows = cross_validate(diagnosis_cohort(1), study_of(DIAGNOSIS))
    assert len(rows) == 7 * 4
    assert {(row.tp + row.fn, row.tn + row.fp) for row in rows} == {(60, 40)}
