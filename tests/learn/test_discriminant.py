import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

from panelsmith.learn.discriminant import fit_lda, fit_qda
from tests.learn.designs import design, new_patients

SHAPES = [(60, 40, 4), (117, 18, 6), (9, 58, 6), (30, 30, 1)]


class UnbiasedCovariance:
    def fit(self, x):
        self.covariance_ = np.atleast_2d(np.cov(x.T))


def shrunk_log_odds(x, case, covariances, share):
    control_density, case_density = (
        multivariate_normal(x[group].mean(axis=0), (1 - share) * covariance + share * np.eye(x.shape[1])).logpdf(x)
        for group, covariance in zip((~case, case), covariances, strict=True)
    )
    return case_density - control_density + np.log(case.sum() / (~case).sum())


@pytest.mark.parametrize("shape", SHAPES)
def test_lda_agrees_with_scikit_learn(shape):
    (x, case), new = design(1, *shape), new_patients(shape[2])
    rule, prior = fit_lda(x, case), np.log(shape[0] / shape[1])
    # scikit-learn divides the pooled squares by n. We divide by n − 2, as the paper and R's MASS do.
    evidence = LinearDiscriminantAnalysis(solver="lsqr").fit(x, case).decision_function(new) - prior
    assert rule.score(new) == pytest.approx(prior + evidence * (len(x) - 2) / len(x))
    assert not rule.stabilised


@pytest.mark.parametrize("shape", SHAPES)
def test_qda_agrees_with_scikit_learn(shape):
    (x, case), new = design(2, *shape), new_patients(shape[2])
    oracle = QuadraticDiscriminantAnalysis(solver="eigen", covariance_estimator=UnbiasedCovariance()).fit(x, case)
    assert fit_qda(x, case).score(new) == pytest.approx(oracle.decision_function(new))
    assert not fit_qda(x, case).stabilised


@pytest.mark.parametrize(("kind", "controls"), [("plain", 9), ("plain", 2), ("zero in a class", 30), ("identical", 30)])
def test_qda_shrinks_a_singular_covariance(kind, controls):
    x, case = design(3, 58, controls, 8, kind)
    rule, covariances = fit_qda(x, case), [np.cov(x[~case].T), np.cov(x[case].T)]
    assert rule.stabilised
    assert rule.score(x) == pytest.approx(shrunk_log_odds(x, case, covariances, 8 / (8 + controls - 1)))


@pytest.mark.parametrize("kind", ["identical", "separated"])
def test_lda_shrinks_a_singular_covariance(kind):
    x, case = design(4, 60, 40, 4, kind)
    rule, pooled = fit_lda(x, case), (39 * np.cov(x[~case].T) + 59 * np.cov(x[case].T)) / 98
    assert rule.stabilised
    assert rule.score(x) == pytest.approx(shrunk_log_odds(x, case, [pooled, pooled], 4 / 102))


@pytest.mark.parametrize("fit", [fit_lda, fit_qda])
@pytest.mark.parametrize("controls", [3, 40])
def test_a_constant_column_changes_nothing(fit, controls):
    (x, case), new = design(5, 60, controls, kind="constant"), new_patients(4)
    rule, without = fit(x, case), fit(x[:, 1:], case)
    assert rule.score(new) == pytest.approx(without.score(new[:, 1:]))
    assert rule.stabilised == without.stabilised
