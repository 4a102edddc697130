"""Each kernel against the library that it replaces, as a ratio of CPU times, on simulated cohorts."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from lifelines.utils import concordance_index
from scipy.stats import mannwhitneyu, rankdata
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from statsmodels.duration.hazard_regression import PHReg

from benchmarks.timing import cpu_seconds, rounded
from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.methods import Classifier, Screen
from panelsmith.diagnosis.screen import screen
from panelsmith.learn import tree
from panelsmith.learn.classifiers import make_classifier
from panelsmith.learn.svm import fit_svm
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.metrics.ratios import fit_ratios

MARKERS, LEAST_SECONDS = 228, 0.2
Work = Callable[[], object]
LIBRARY = {
    "logistic": LogisticRegression(C=np.inf, class_weight="balanced"),
    "svm": SVC(gamma="auto"),
    "lda": LinearDiscriminantAnalysis(),
    "qda": QuadraticDiscriminantAnalysis(reg_param=0.01),
    "network": MLPClassifier(hidden_layer_sizes=(), solver="lbfgs", random_state=1),
    "tree": DecisionTreeClassifier(min_samples_leaf=tree.MIN_LEAF, random_state=1),
    "boosting": AdaBoostClassifier(random_state=1),
}


class Shape(NamedTuple):
    """The screen sees all markers, and the fits the first `panel` of them."""

    cases: int = 1460
    controls: int = 230
    panel: int = 6
    change: Callable[[Floats], Floats] = np.exp


SHAPES = {
    "146 + 23": Shape(146, 23),
    "1,460 + 230": Shape(),
    "230 + 1,460": Shape(230, 1460),
    "20 markers": Shape(panel=20),
    "90% zeros": Shape(change=lambda x: np.exp(x) * (x > np.quantile(x, 0.9, axis=0))),
    "4 values": Shape(change=lambda x: np.ceil(4 * rankdata(x, axis=0) / len(x))),
}


def fit_library(estimator: BaseEstimator, x: Floats, case: Bools) -> None:
    # The library's tree is grown in the inner folds too, but is spared all the pruning.
    if isinstance(estimator, DecisionTreeClassifier):
        cross_validate(estimator, x, case, cv=tree.FOLDS)
    clone(estimator).fit(x, case).predict(x)


def pairs(shape: Shape) -> dict[str, tuple[Work, Work]]:
    rng = np.random.default_rng(11)
    case = np.repeat([True, False], [shape.cases, shape.controls])
    effects = np.resize([0.3, -0.3], MARKERS) * (np.arange(MARKERS) < 20)
    wide = shape.change(0.5 * rng.normal(size=(len(case), MARKERS)) + np.outer(case, effects))
    features = Features.from_matrix(wide, Schema(tuple(f"m{j:03d}" for j in range(MARKERS))))
    x, time = scale(wide[:, : shape.panel]).copy(order="C"), rng.exponential(size=len(case)).round(2)
    cohort = Cohort(np.arange(len(case)).astype(str), features, case.astype(np.int64), time)

    def classifier(name: str) -> tuple[Work, Work]:
        fit = make_classifier(Classifier(name=name), class_weights=True, seed=1)
        return lambda: fit(x, case).score(x), lambda: fit_library(LIBRARY[name], x, case)

    return {
        "Wilcoxon screen; SciPy": (
            lambda: screen(features, case, Screen()),
            lambda: mannwhitneyu(wide[case], wide[~case], method="asymptotic"),
        ),
        **{f"`{name}`; scikit-learn": classifier(name) for name in LIBRARY},
        "SVM at C = 1,024; libsvm": (
            lambda: fit_svm(x, case, c=1024, gamma=1 / 32),
            lambda: SVC(C=1024, gamma=1 / 32).fit(x, case),
        ),
        "AUC; scikit-learn": (lambda: auc(x[:, 0], case), lambda: roc_auc_score(case, x[:, 0])),
        "C-index; lifelines": (lambda: c_index(x[:, 0], time, case), lambda: concordance_index(time, x[:, 0], case)),
        "Cox; statsmodels": (lambda: fit_ratios(cohort, x, "efron"), lambda: PHReg(time, x, case, ties="efron").fit()),
    }


def seconds_each(work: Work) -> float:
    work()
    times = [cpu_seconds(work)]
    while sum(times) < LEAST_SECONDS:
        times.append(cpu_seconds(work))
    return float(np.mean(times))


def main() -> None:
    warnings.simplefilter("ignore")  # the libraries', on convergence
    rows: dict[str, list[str]] = {}
    for shape in SHAPES.values():
        for name, (ours, theirs) in pairs(shape).items():
            rows.setdefault(name, []).append(f"{rounded(seconds_each(theirs) / seconds_each(ours), 2)}×")
    print("| Kernel; library |", " | ".join(SHAPES), "|\n|---|" + "--:|" * len(SHAPES))
    for name, ratios in rows.items():
        print(f"| {name} |", " | ".join(ratios), "|")


if __name__ == "__main__":
    main()
