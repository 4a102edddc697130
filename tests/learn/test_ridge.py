import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from statsmodels.api import Logit, PHReg, add_constant

from panelsmith.learn.ranks import Outcome
from panelsmith.learn.ridge import fit_ridge
from tests.cohorts import diagnosis_cohort, prognosis_cohort


def matrix(cohort):
    return cohort.features.matrix(cohort.features.schema.names)


@pytest.mark.parametrize(("shift", "penalty"), [(0, 30), (1, 1), (10, 0.05)])
def test_logistic_agrees_with_scikit_learn(shift, penalty):
    cohort = diagnosis_cohort(1, cases=70, controls=12, markers=6, shift=shift)
    oracle = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=1e-12).fit(matrix(cohort), cohort.case)
    fit = fit_ridge(matrix(cohort), Outcome(cohort.case), penalty)
    assert fit.coefficients == pytest.approx(oracle.coef_[0], abs=1e-3)


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_cox_agrees_with_scikit_survival_under_ties(decimals):
    cohort = prognosis_cohort(2, markers=5)
    time = cohort.time.round(decimals)
    oracle = CoxPHSurvivalAnalysis(alpha=2.0, ties="breslow").fit(matrix(cohort), Surv.from_arrays(cohort.case, time))
    fit = fit_ridge(matrix(cohort), Outcome(cohort.case, time), 2.0)
    assert fit.coefficients == pytest.approx(oracle.coef_, abs=1e-5)


def test_gain_is_half_the_likelihood_ratio():
    cohort = prognosis_cohort(3, markers=3)
    x, cox = matrix(cohort), PHReg(cohort.time, matrix(cohort), cohort.case)
    gain = cox.fit().llf - cox.loglike(np.zeros(3))
    assert fit_ridge(x, Outcome(cohort.case, cohort.time), 1e-6).gain == pytest.approx(gain, abs=1e-4)
    logit = Logit(cohort.case, add_constant(x)).fit(disp=False)
    assert fit_ridge(x, Outcome(cohort.case), 1e-6).gain == pytest.approx(logit.llr / 2, abs=1e-4)


def test_cox_is_finite_when_a_column_orders_the_deaths():
    time = np.arange(1.0, 201)
    x, event = -(time[:, None] - time.mean()) / time.std(), np.ones(200, dtype=bool)
    beta = fit_ridge(x, Outcome(event, time), 0.05).coefficients
    assert PHReg(time, x, event).score(beta) == pytest.approx(0.05 * beta, rel=1e-3)
