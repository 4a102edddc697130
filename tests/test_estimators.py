import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, mannwhitneyu
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from panelsmith.estimators import LogisticSelection, SVMElimination, WilcoxonScreen
from tests.studies import diagnosis_table


@pytest.fixture
def data():
    table = diagnosis_table(1, markers=16)
    return table.filter(like="M"), table["label"] == "cancer"


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [WilcoxonScreen(), LogisticSelection(), SVMElimination(max_patients=30)])
def test_scikit_learn_accepts_the_estimator(estimator):
    assert {result["status"] for result in check_estimator(estimator)} <= {"passed", "skipped"}


def test_the_screen_agrees_with_scipy_in_the_order_of_the_columns(data):
    x, y = data
    p = mannwhitneyu(x[y], x[~y], method="asymptotic").pvalue
    screen = WilcoxonScreen().fit(x, y)
    assert screen.pvalues_ == pytest.approx(p)
    assert screen.get_support().tolist() == (false_discovery_control(p) <= 0.05).tolist()


def test_the_first_papers_method_is_a_pipeline(data):
    pipeline = make_pipeline(WilcoxonScreen(), LogisticSelection(), LinearDiscriminantAnalysis())
    assert cross_val_score(pipeline, *data, scoring="roc_auc").mean() > 0.8


def test_the_elimination_reports_the_loss_of_libsvm(data):
    x, y = data
    search = SVMElimination().fit(x, y)
    kept = pd.DataFrame(search.transform(x))
    svm = SVC(C=search.C_, gamma=search.gamma_, tol=1e-6)
    calls = cross_val_predict(svm, (kept - kept.mean()) / kept.std(), y, cv=LeaveOneOut())
    assert np.sum(calls != y) == min(step.loo_loss for step in search.steps_)


@pytest.mark.parametrize("kind", [LogisticSelection, SVMElimination])
def test_the_order_of_named_columns_does_not_matter(kind, data):
    x, y = data
    assert set(kind().fit(x, y).get_feature_names_out()) == set(kind().fit(x.iloc[:, ::-1], y).get_feature_names_out())
