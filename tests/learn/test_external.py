import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB

from panelsmith.config.methods import Classifier
from panelsmith.learn.classifiers import make_classifier
from panelsmith.messages import InputError
from tests.learn.designs import design, new_patients

FOREST = "sklearn.ensemble.RandomForestClassifier"


class CallsOnly(ClassifierMixin, BaseEstimator):
    def __init__(self, n_jobs=-1):
        self.n_jobs = n_jobs

    def fit(self, _x, _y):
        return self

    def predict(self, x):
        return (x[:, 0] > 1).astype(int)


class Contrary(CallsOnly):
    def decision_function(self, x):
        return np.where(x[:, 1] > 1, np.inf, x[:, 1])


class NoEstimator:
    def __init__(self):
        pytest.fail("a class that is no classifier was instantiated")


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    """This file's classifiers would be in the working folder."""
    monkeypatch.chdir(tmp_path)


def make(path, seed=1, **params):
    spec = Classifier.model_validate({"name": "mine", "class": path, "params": params})
    return make_classifier(spec, class_weights=True, seed=seed)


@pytest.mark.parametrize(
    ("path", "params"),
    [
        (FOREST, {"n_estimators": 4}),
        ("sklearn.naive_bayes.GaussianNB", {}),
        ("sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 2}),
        ("sklearn.linear_model.LogisticRegression", {"C": 0.1}),
        ("sklearn.svm.SVC", {"kernel": "poly"}),
        (f"{__name__}.CallsOnly", {}),
        (f"{__name__}.Contrary", {}),
    ],
)
def test_the_score_is_above_zero_where_the_classifier_calls_a_case(path, params):
    rule, new = make(path, **params)(*design(1)), new_patients(4)
    assert np.isfinite(rule.score(new)).all()
    assert np.array_equal(rule.score(new) > 0, rule.estimator.predict(new) == 1)


def test_probabilities_become_log_odds():
    (x, case), new = design(2), new_patients(4)
    logs = GaussianNB().fit(x, case).predict_log_proba(new)
    assert make("sklearn.naive_bayes.GaussianNB")(x, case).score(new) == pytest.approx(logs[:, 1] - logs[:, 0])


def test_the_seed_fixes_the_fit_unless_one_is_given():
    x, case = design(3)
    first, again, other = (make(FOREST, seed, n_estimators=3)(x, case).score(x) for seed in (1, 1, 2**40))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert make(FOREST, n_estimators=3, random_state=7)(x, case).estimator.random_state == 7


def test_one_core_is_used_unless_more_are_asked_for():
    assert make(f"{__name__}.CallsOnly")(*design(4)).estimator.n_jobs == 1
    assert make(f"{__name__}.CallsOnly", n_jobs=2)(*design(4)).estimator.n_jobs == 2


@pytest.mark.parametrize(
    ("path", "params", "message"),
    [
        ("GaussianNB", {}, "is not a class path"),
        ("sklearn.__main__.X", {}, "is not a class path"),
        ("sklearn.bayes.GaussianNB", {}, "cannot import"),
        ("sklearn.naive_bayes.GausianNB", {}, "Did you mean 'GaussianNB'"),
        ("sklearn.linear_model.Ridge", {}, "is not a scikit-learn classifier"),
        ("sklearn.base.clone", {}, "is not a scikit-learn classifier"),
        (f"{__name__}.NoEstimator", {}, "is not a scikit-learn classifier"),
        (FOREST, {"n_estimator": 5}, "Did you mean 'n_estimators'"),
        (FOREST, {"n_estimators": -5}, "'n_estimators' parameter"),
        ("sklearn.ensemble.VotingClassifier", {}, "cannot be set up"),
        ("sklearn.naive_bayes.MultinomialNB", {}, "Negative values"),
    ],
)
def test_a_bad_entry_is_refused_before_any_fit(path, params, message):
    with pytest.raises(InputError, match=f"classifiers: 'mine'.*{message}"):
        make(path, **params)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("os.system", "is not a scikit-learn classifier"),
        ("this.X", "is not a scikit-learn classifier"),
        ("absent.X", "is not installed"),
        ("beside_the_study.X", "is in the working folder"),
        ("unrelated.X", "never imports sklearn"),
    ],
)
def test_only_an_installed_package_that_uses_scikit_learn_is_imported(path, message, tmp_path, monkeypatch):
    installed = tmp_path / "venv"
    installed.mkdir()
    (installed / "unrelated.py").write_text("raise SystemExit('it ran')")
    (tmp_path / "beside_the_study.py").write_text("import sklearn\nraise SystemExit('it ran')")
    for folder in (tmp_path, installed):
        monkeypatch.syspath_prepend(folder)
    with pytest.raises(InputError, match=message):
        make(path)
    assert "this" not in sys.modules


def test_a_package_may_be_installed_in_an_environment_inside_the_working_folder(tmp_path, monkeypatch):
    package = tmp_path / "venv" / "third_party"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from third_party.bayes import Mine")
    (package / "bayes.py").write_text("from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB): pass")
    monkeypatch.syspath_prepend(package.parent)
    assert type(make("third_party.Mine")(*design(1)).estimator).__name__ == "Mine"


def test_a_failure_on_the_real_patients_names_the_classifier():
    x, case = design(5, 10, 10)
    with pytest.raises(InputError, match=r"'mine' cannot score.*n_neighbors"):
        make("sklearn.neighbors.KNeighborsClassifier", n_neighbors=50)(x, case).score(x)
