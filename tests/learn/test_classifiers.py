"""What every built-in classifier promises, on every kind of hard design."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from sklearn.metrics import roc_auc_score

import panelsmith
from panelsmith.config.methods import BUILT_IN_CLASSIFIERS, Classifier
from panelsmith.learn.classifiers import make_classifier
from panelsmith.learn.rules import StoredRule
from tests.learn.designs import HARD_DESIGNS, design, new_patients, raw_design, standardise

RULES = TypeAdapter(StoredRule)
SIZES = st.sampled_from([2, 3, 9, 23, 60])
DESIGNS = st.builds(raw_design, st.integers(0, 999), SIZES, SIZES, st.integers(1, 8), st.sampled_from(HARD_DESIGNS))


@pytest.fixture(scope="module", params=BUILT_IN_CLASSIFIERS)
def fit(request):
    return make_classifier(Classifier(name=request.param), class_weights=True, seed=1)


@given(DESIGNS)
def test_scores_are_finite_and_the_same_alone_or_after_json(fit, drawn):
    x, case = standardise(drawn[0]), drawn[1]
    before = x.copy()
    rule, new = fit(x, case), np.vstack([x, 1e6 * x[:2], new_patients(x.shape[1], 11)])
    scores = rule.score(new)
    loaded = RULES.validate_json(RULES.dump_json(rule))
    assert np.array_equal(x, before)
    assert np.isfinite(scores).all()
    assert type(loaded) is type(rule)
    assert RULES.dump_json(loaded) == RULES.dump_json(rule)
    assert np.array_equal(loaded.score(new), scores)
    assert np.array_equal([rule.score(row[None])[0] for row in new], scores)


@given(DESIGNS)
def test_row_order_and_units_do_not_matter(fit, drawn):
    raw, case = drawn
    x, order = standardise(raw), np.random.default_rng(0).permutation(len(case))
    other = standardise(raw[order] * np.resize([1e-6, 1e9, 3], raw.shape[1]))
    scores = fit(x, case).score(x)[order]
    assert fit(other, case[order]).score(other) == pytest.approx(scores, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(("cases", "controls"), [(146, 23), (23, 146)])
def test_signal_is_found_with_either_majority(fit, cases, controls):
    x, case = design(1, 2 * cases, 2 * controls, shift=1.8)
    training = np.arange(len(case)) % 2 == 0
    scores = fit(x[training], case[training]).score(x[~training])
    assert roc_auc_score(case[~training], scores) > 0.8
    assert np.mean((scores > 0) == case[~training]) > 0.9


def test_a_separating_marker_calls_everyone_right(fit):
    x, case = design(2, kind="separated")
    assert np.array_equal(fit(x, case).score(x) > 0, case)


@pytest.mark.parametrize("name", [name for name in BUILT_IN_CLASSIFIERS if name != "logistic"])
@pytest.mark.parametrize(("cases", "controls"), [(30, 10), (10, 30), (20, 20)])
def test_without_information_the_majority_is_called_and_a_tie_is_a_control(name, cases, controls):
    x, case = design(3, cases, controls, kind="all constant")
    scores = make_classifier(Classifier(name=name), class_weights=True, seed=1)(x, case).score(x)
    assert set(scores > 0) == {cases > controls}


def test_a_fit_does_not_depend_on_the_fits_before_it(fit):
    first = RULES.dump_json(fit(*design(4)))
    fit(*design(5, 30, 20))
    assert RULES.dump_json(fit(*design(4))) == first


def test_only_the_classifier_asked_for_is_imported():
    code = (
        "import sys; from panelsmith.learn.classifiers import Classifier, make_classifier;"
        "make_classifier(Classifier(name='lda'), class_weights=True, seed=1); print(*sys.modules)"
    )
    library = Path(panelsmith.__file__).parents[1]
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=library, text=True).split())
    assert "panelsmith.learn.discriminant" in loaded
    assert not loaded & {"sklearn", "pandas", "panelsmith.learn.svm", "panelsmith.learn.tree"}
