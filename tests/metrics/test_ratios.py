from dataclasses import replace

import numpy as np
import pytest
from firthmodels import FirthCoxPH
from scipy.stats import chi2
from statsmodels.duration.hazard_regression import PHReg

from panelsmith.metrics.intervals import Z
from panelsmith.metrics.likelihoods import penalised
from panelsmith.metrics.partial_likelihood import Likelihood, RiskSets
from panelsmith.metrics.proportional_hazards import proportional_hazards
from panelsmith.metrics.ratios import fit_ratios
from panelsmith.metrics.variables import batch_codes
from tests.cohorts import cohort_of, prognosis_cohort
from tests.follow_up import liver_cohort, tied_cohort


def coefficients(fit):
    return np.log([ratio.value for ratio in fit.ratios])


def errors(fit):
    return np.log([ratio.high / ratio.value for ratio in fit.ratios]) / Z


def matrix(cohort):
    return cohort.features.matrix(cohort.features.schema.names)


def test_liver_reference_values(public_data):
    names = ["Age", "Tumorsize", "Vascularinvasion", "CXCL17T"]
    cohort, x = liver_cohort(public_data, names)
    fit = fit_ratios(cohort, x, "efron")
    assert coefficients(fit) == pytest.approx([-0.002025444, 0.577645222, 0.722890818, 0.001203422])
    assert errors(fit) == pytest.approx([0.0084188244, 0.2169901838, 0.2372633500, 0.0004142641])
    breslow = coefficients(fit_ratios(cohort, x, "breslow"))
    assert breslow == pytest.approx([-0.002034556, 0.575020296, 0.713168313, 0.001191784])
    tests = {name: test.chi2 for name, test in proportional_hazards(cohort, fit, names)}
    assert list(tests) == [*names, "GLOBAL"]
    assert list(tests.values()) == pytest.approx([0.65, 4.34, 7.33, 1.50, 13.89], abs=0.005)


@pytest.mark.parametrize(
    ("ties", "beta", "zph"),
    [
        ("efron", [0.1003756674, 0.3203939741, 0.3473300512], [0.001765161513, 1.050449598, 1.064548558]),
        ("breslow", [0.0978746232, 0.287116998, 0.340866541], [0.003264308004, 1.082324868, 1.100329215]),
    ],
)
def test_strata_ties_and_competing_events_agree_with_r(ties, beta, zph):
    cohort = tied_cohort(batches=True)
    number, code = matrix(cohort).T
    fit = fit_ratios(cohort, np.column_stack([number, code == 1, code == 2]), ties)
    assert coefficients(fit) == pytest.approx(beta)
    tests = [test for _, test in proportional_hazards(cohort, fit, ["number", "code", "code"])]
    assert [test.chi2 for test in tests] == pytest.approx(zph)
    assert [test.df for test in tests] == [1, 2, 3]


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_statsmodels_at_any_scale(ties, seed):
    cohort = prognosis_cohort(seed, markers=4)
    cohort = replace(cohort, time=np.ceil(cohort.time * 4), batch=np.array(list("abcd") * 25))
    oracle = PHReg(cohort.time, matrix(cohort), cohort.case, strata=cohort.batch, ties=ties).fit()
    scale = np.array([0.2, 1, 1e3, 1e6])
    fit = fit_ratios(cohort, matrix(cohort) * scale + 1e3, ties)
    assert fit.method == "Cox"
    assert coefficients(fit) * scale == pytest.approx(oracle.params, abs=1e-7)
    assert [ratio.p for ratio in fit.ratios] == pytest.approx(oracle.pvalues, rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_separation_agrees_with_firthmodels(seed):
    cohort = prognosis_cohort(seed, patients=50, markers=2)
    x = np.column_stack([cohort.case, matrix(cohort)])
    fit, oracle = fit_ratios(cohort, x, "breslow"), FirthCoxPH(backend="numpy").fit(x, (cohort.case, cohort.time)).lrt()
    assert fit.method == "Firth"
    assert coefficients(fit) == pytest.approx(oracle.coef_, abs=1e-4)
    assert np.log([fit.ratios[0].low, fit.ratios[0].high]) == pytest.approx(oracle.conf_int(method="pl")[0], abs=1e-3)
    assert fit.ratios[0].p == pytest.approx(oracle.lrt_pvalues_[0], rel=1e-4)
    assert proportional_hazards(cohort, fit, ["a", "b", "c"]) == []


def test_a_small_group_takes_the_more_cautious_of_wald_and_the_profile_likelihood():
    time = np.arange(1.0, 61)
    cohort = cohort_of(np.isin(time, [1, 3, 9])[:, None], time % 2 == 1, time)
    [ratio] = fit_ratios(cohort, matrix(cohort), "efron").ratios
    model = PHReg(cohort.time, matrix(cohort), cohort.case)
    wald = model.fit(start_params=[2.0])

    def deviance(hr):
        return 2 * (wald.llf - model.loglike(np.log([hr])))

    assert ratio.value == pytest.approx(np.exp(wald.params[0]))
    assert ratio.p == pytest.approx(chi2.sf(deviance(1), 1))
    assert ratio.p > 3 * wald.pvalues[0]
    assert [deviance(ratio.low), deviance(ratio.high)] == pytest.approx([Z**2, Z**2], abs=1e-4)
    assert np.log(ratio.low) < wald.conf_int()[0, 0] < wald.conf_int()[0, 1] < np.log(ratio.high)


def test_a_group_of_three_is_not_significant_too_often():
    rng, group = np.random.default_rng(0), (np.arange(75) < 3)[:, None] * 1.0
    cohorts = (cohort_of(group, rng.random(75) < 0.5, rng.exponential(size=75)) for _ in range(500))
    assert np.mean([fit_ratios(cohort, group, "efron").ratios[0].p < 0.02 for cohort in cohorts]) <= 0.025


def test_firth_gradient_under_strata_and_efron_ties():
    cohort = tied_cohort(batches=True)
    sets = RiskSets(cohort.time, cohort.case, batch_codes(cohort), "efron")
    point = Likelihood(sets, matrix(cohort)[sets.order], np.array([0.3, -0.7]), firth=True)
    up, down = ([penalised(replace(point, beta=point.beta + step)) for step in h * np.eye(2)] for h in (1e-5, -1e-5))
    assert point.gradient == pytest.approx(np.subtract(up, down) / 2e-5)


def test_terms_that_cannot_be_estimated_say_why_and_leave_the_rest_alone():
    cohort = prognosis_cohort(0, markers=1)
    cohort = replace(cohort, batch=np.repeat(["a", "b"], 50))
    marker = matrix(cohort)[:, 0]
    x = np.column_stack([marker, np.full(100, 0.1), np.arange(100) < 2, 3 * marker + 1, cohort.batch == "a"])
    first, *others = fit_ratios(cohort, x, "efron").ratios
    assert first[:4] == pytest.approx(fit_ratios(cohort, x[:, :1], "efron").ratios[0][:4])
    for ratio, reason in zip(others, ["the same in", "fewer than 3", "nothing to", "nothing to"], strict=True):
        assert np.isnan(ratio[:4]).all()
        assert reason in ratio.note


@pytest.mark.parametrize(("events", "reason"), [(0, "no events"), (2, "more terms (3) than events (2)")])
def test_too_few_events(events, reason):
    x = np.random.default_rng(0).normal(size=(20, 3))
    fit = fit_ratios(cohort_of(x, np.arange(20) < events, np.arange(20.0)), x, "efron")
    assert {ratio.note for ratio in fit.ratios} == {f"not estimable: {reason}"}


def test_tiny_cohorts_give_an_ordered_interval_or_a_reason():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        n, terms = rng.integers(1, 25), rng.integers(1, 5)
        x = np.where(rng.random(terms) < 0.5, rng.random((n, terms)) < 0.3, rng.normal(size=(n, terms)))
        time = np.ceil(10 * rng.exponential(np.exp(-2 * x[:, 0])))
        cohort = cohort_of(x, rng.random(n) < 0.5, time, rng.choice(["a", "b"], n) if seed % 2 else None)
        for ratio in fit_ratios(cohort, x, "efron").ratios:
            estimated = (
                0 < ratio.low < ratio.value < ratio.high < np.inf and 1e-4 < ratio.value < 1e4 and 0 < ratio.p <= 1
            )
            assert estimated or (np.isnan(ratio.value) and ratio.note.startswith("not estimable")), (seed, ratio)
