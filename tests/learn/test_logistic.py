import numpy as np
import pytest
import statsmodels.api as sm
from firthmodels import FirthLogisticRegression
from scipy.optimize import linprog
from scipy.special import expit

from panelsmith.learn.logistic import fit_logistic, signed_weights


def sample(seed, n=90, columns=4, effect=0.7):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, columns))
    return x, rng.uniform(size=n) < expit(effect * x.sum(axis=1) + 1)


def estimates(rule):
    return np.r_[rule.intercept, rule.coefficients]


def separable(x, case):
    """Whether some direction lowers no patient's margin and raises one, by linear programming."""
    margins = np.c_[np.ones(len(x)), x] * np.where(case, 1, -1)[:, None]
    return -linprog(-margins.sum(axis=0), A_ub=-margins, b_ub=np.zeros(len(x)), bounds=(-1, 1)).fun > 1e-7


@pytest.mark.parametrize(
    ("case", "class_weights", "expected"),
    [
        ([1, 1, 1, 0], True, [1, 1, 1, -3]),
        ([1, 0, 0], True, [2, -1, -1]),
        ([1, 0, 0], False, [1, -1, -1]),
        ([1, 1], True, [1, 1]),
    ],
)
def test_the_smaller_class_is_weighted_up(case, class_weights, expected):
    np.testing.assert_allclose(signed_weights(np.array(case, dtype=bool), class_weights=class_weights), expected)


@pytest.mark.parametrize("class_weights", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_maximum_likelihood_matches_statsmodels(seed, class_weights):
    x, case = sample(seed)
    weights = abs(signed_weights(case, class_weights=class_weights))
    expected = sm.GLM(case, sm.add_constant(x), sm.families.Binomial(), var_weights=weights).fit(tol=1e-12)
    rule = fit_logistic(x, case, class_weights=class_weights)
    assert not rule.stabilised
    np.testing.assert_allclose(estimates(rule), expected.params, atol=1e-7)


@pytest.mark.parametrize("class_weights", [False, True])
@pytest.mark.parametrize("separation", ["complete", "quasi-complete"])
def test_separation_gives_firths_fit(separation, class_weights):
    x, _ = sample(0, n=40, columns=3)
    case = np.arange(40) < 30
    x[:, 0] = x[:, 0] + 6 * case if separation == "complete" else np.arange(40) < 12
    rule = fit_logistic(x, case, class_weights=class_weights)
    # A weight of 3 is the same as three copies of the patient.
    rows = np.repeat(np.arange(40), np.where(case | (not class_weights), 1, 3))
    oracle = FirthLogisticRegression(backend="numpy", max_iter=500, gtol=1e-6, xtol=1e-6).fit(x[rows], case[rows])
    assert rule.stabilised
    np.testing.assert_allclose(estimates(rule), np.r_[oracle.intercept_, oracle.coef_], atol=1e-5)


@pytest.mark.parametrize("kind", ["normal", "ordinal", "skewed", "mostly zero"])
def test_firth_is_used_just_when_the_classes_are_separable_and_every_fit_converges(kind):
    rng = np.random.default_rng(1)
    verdicts = []
    for _ in range(60):
        shape = rng.integers(20, 60), rng.integers(1, 6)
        x = {
            "normal": rng.normal(size=shape),
            "ordinal": rng.integers(3, size=shape),
            "skewed": rng.lognormal(0, 3, shape),
            "mostly zero": rng.lognormal(size=shape) * (rng.permuted(np.indices(shape)[0], axis=0) < 7),
        }[kind]
        x = (x - x.mean(axis=0)) / x.std(axis=0)
        case = rng.uniform(size=len(x)) < expit(3 * x @ rng.normal(size=shape[1]))
        rule = fit_logistic(x, case, class_weights=False)
        assert rule.stabilised == separable(x, case)
        verdicts.append(rule.stabilised)

        design, p = np.c_[np.ones(len(x)), x], expit(rule.score(x))
        hat = (np.linalg.qr(design * np.sqrt(p * (1 - p))[:, None])[0] ** 2).sum(axis=1)
        np.testing.assert_allclose(design.T @ (case - p + rule.stabilised * hat * (0.5 - p)), 0, atol=1e-6)
    assert set(verdicts) == {False, True}


def test_one_overlapping_pair_is_not_separation():
    x = np.r_[np.linspace(-2, -0.1, 20), 1e-3, -1e-3, np.linspace(0.1, 2, 20)][:, None]
    assert not fit_logistic(x, np.arange(42) > 20, class_weights=False).stabilised


@pytest.mark.parametrize("effect", [0.7, 50])
def test_redundant_columns_get_zero(effect):
    x, case = sample(2, columns=2, effect=effect)
    padded = np.c_[np.zeros(90), x[:, 0], x[:, 0], np.full(90, 3.0), x[:, 1], x @ [2, -1] + 5]
    plain, rule = fit_logistic(x, case, class_weights=True), fit_logistic(padded, case, class_weights=True)
    assert rule.stabilised == (effect == 50)
    np.testing.assert_allclose(rule.coefficients, [0, plain.coefficients[0], 0, 0, plain.coefficients[1], 0])


@pytest.mark.parametrize("effect", [0.7, 50])
def test_scale_and_order_change_no_score(effect):
    x, case = sample(3, effect=effect)
    other = (x * [1e-6, 1e9, 1, -1])[::-1, ::-1]
    expected = fit_logistic(x, case, class_weights=True).score(x)[::-1]
    np.testing.assert_allclose(fit_logistic(other, case[::-1], class_weights=True).score(other), expected, atol=1e-6)


@pytest.mark.parametrize(("class_weights", "intercept"), [(False, np.log(3)), (True, 0)])
def test_no_columns_give_the_intercept(class_weights, intercept):
    rule = fit_logistic(np.empty((8, 0)), np.arange(8) < 6, class_weights=class_weights)
    assert estimates(rule) == pytest.approx([intercept])
    assert not rule.stabilised


def test_more_columns_than_patients_give_the_saturated_firth_fit():
    x, case = sample(4, n=6, columns=10)
    rule = fit_logistic(x, case, class_weights=False)
    np.testing.assert_allclose(expit(rule.score(x)), np.where(case, 0.75, 0.25), atol=1e-6)
