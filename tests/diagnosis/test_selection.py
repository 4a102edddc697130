import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from scipy.stats import chi2

from panelsmith.config.methods import Selection
from panelsmith.diagnosis.selection import Selector
from panelsmith.learn.logistic import fit_logistic, signed_weights
from tests.cohorts import features_of


def correlated(seed, n=80, markers=8):
    """The first marker is a noisy sum of the true ones, so it tends to enter first and to leave later."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, markers))
    signal = x[:, 1:4].sum(axis=1)
    x[:, 0] += signal
    return x, rng.uniform(size=n) < expit(signal + 0.8)


def selector_of(x, case, **settings):
    features = features_of(x)
    return Selector(features, case, features.schema.markers, Selection(**settings))


def slow_steps(x, case, enter, stay):
    """Stepwise selection from statsmodels' fits, scores and Hessians."""

    def model(columns):
        weights = abs(signed_weights(case, class_weights=True))
        design = np.c_[np.ones(len(x)), x[:, columns]]
        return sm.GLM(case, design, sm.families.Binomial(), var_weights=weights)

    def fit(columns):
        return model(columns).fit(tol=1e-12)

    def rao(larger, params):
        score = larger.score(params)
        return -score @ np.linalg.solve(larger.hessian(params), score)

    panel, steps = [], []
    while others := [j for j in range(x.shape[1]) if j not in panel]:
        params = np.r_[fit(panel).params, 0]
        score, best = max((rao(model([*panel, j]), params), j) for j in others)
        if chi2.sf(score, 1) > enter:
            break
        panel.append(best)
        steps.append(("enter", f"m{best:03d}", pytest.approx(score, rel=1e-5)))
        while panel and chi2.sf((wald := fit(panel).tvalues[1:] ** 2).min(), 1) > stay:
            steps.append(("remove", f"m{panel.pop(wald.argmin()):03d}", pytest.approx(wald.min(), rel=1e-5)))
        if best not in panel:
            break
    return steps


@pytest.mark.parametrize(("enter", "stay"), [(0.05, 0.05), (0.3, 0.05)])
def test_every_step_matches_statsmodels(enter, stay):
    removals = 0
    for seed in range(8):
        x, case = correlated(seed)
        selector = selector_of(x, case, enter=enter, stay=stay)
        assert [step[:3] for step in selector.forward.steps] == slow_steps(x, case, enter, 1)
        assert [step[:3] for step in selector.stepwise.steps] == slow_steps(x, case, enter, stay)
        removals += sum(step.action == "remove" for step in selector.stepwise.steps)
    assert removals


def test_after_separation_the_tests_are_made_at_firths_fit():
    x, case = correlated(0)
    x[:, 0] = case & (np.arange(80) % 4 > 0)
    first, second, *_ = selector_of(x, case).forward.steps
    assert (first.marker, first.firth, second.firth) == ("m000", False, True)

    p = expit(fit_logistic(x[:, :1], case, class_weights=True).score(x[:, :1]))
    weights = abs(signed_weights(case, class_weights=True))
    design = np.c_[np.ones(80), x[:, [0, int(second.marker[1:])]]]
    score, information = design.T @ (weights * (case - p)), design.T * weights * p * (1 - p) @ design
    own = score[:2] @ np.linalg.solve(information[:2, :2], score[:2])
    assert second.chi2 == pytest.approx(score @ np.linalg.solve(information, score) - own)


@pytest.mark.parametrize("seed", range(6))
def test_the_common_panel_is_what_both_searches_chose(seed):
    panels = selector_of(*correlated(seed)).panels
    assert panels.common == tuple(marker for marker in panels.forward if marker in panels.stepwise)


@pytest.mark.parametrize("n", [30, 80])
@pytest.mark.parametrize("seed", range(10))
def test_scales_copies_constants_order_and_other_patients_change_nothing(seed, n):
    x, case = correlated(seed, n, markers=12)
    x[:, 6:] *= abs(x[:, 6:]) > 1.3
    x[::7, 2] = np.nan
    settings = {"enter": 0.3, "stay": 0.2, "max_markers": 8}
    expected = selector_of(x, case, **settings).panels

    wider = np.c_[x * np.tile([1e-6, 1e9], 6), x, 5 - 3 * x, np.ones(n)][::-1]
    features = features_of(np.r_[np.full((5, 37), 1e12), wider]).take(np.arange(n + 5) >= 5)
    assert expected.forward
    assert Selector(features, case[::-1], features.schema.markers[::-1], Selection(**settings)).panels == expected


def test_a_separating_marker_is_kept():
    x, case = correlated(1)
    x[:, 5] += 12 * case
    assert selector_of(x, case).panels == (("m005",),) * 3


@pytest.mark.parametrize(("controls", "max_markers", "size"), [(20, 3, 3), (5, 20, 4), (1, 20, 0), (30, 20, 20)])
def test_panels_are_capped(controls, max_markers, size):
    x = np.random.default_rng(0).normal(size=(70, 40))
    panels = selector_of(x, np.arange(70) >= controls, enter=1, stay=1, max_markers=max_markers).panels
    assert [len(panel) for panel in panels] == [size] * 3


def test_an_empty_panel_is_a_result():
    x, case = correlated(0)
    assert Selector(features_of(x), case, (), Selection()).panels == ((), (), ())
    assert selector_of(x, case, enter=1e-30).panels == ((), (), ())
    assert selector_of(np.ones((80, 2)), case, enter=1).panels == ((), (), ())


def test_stepwise_stops_when_the_marker_just_entered_leaves():
    path = selector_of(*correlated(0), stay=1e-30).stepwise
    assert path.panel == ()
    assert [step.action for step in path.steps] == ["enter", "remove"]
