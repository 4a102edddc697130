"""The classifiers against R at the first paper's size, and against scikit-learn at ten times it.

The data are simulated as in peers/holdout.R. Our side also pays for imputation and scaling in every fit.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, show
from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Features, Schema
from panelsmith.config.methods import BUILT_IN_CLASSIFIERS, Classifier
from panelsmith.learn import tree
from panelsmith.learn.classifiers import make_classifier
from panelsmith.learn.model import Model
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.sampling import holdout_splits

CASES, CONTROLS, MARKERS = 146, 23, 6
FRACTIONS = (0.4, 0.6, 0.8)
SPLITS, LARGE_SPLITS = 3000, 10
LIBRARY = {
    "logistic": LogisticRegression(C=np.inf, class_weight="balanced"),
    "svm": SVC(gamma="auto"),
    "lda": LinearDiscriminantAnalysis(),
    "qda": QuadraticDiscriminantAnalysis(),
    "network": MLPClassifier(hidden_layer_sizes=(), solver="lbfgs", random_state=1),
    "tree": DecisionTreeClassifier(min_samples_leaf=tree.MIN_LEAF, random_state=1),
    "boosting": AdaBoostClassifier(random_state=1),
}


def simulate(times: int, splits: int, zeros: float = 0.0) -> tuple[Floats, Bools, Bools]:
    rng = np.random.default_rng(1)
    case = np.repeat([True, False], [times * CASES, times * CONTROLS])
    x = np.exp(0.4 * (rng.normal(size=(len(case), MARKERS)) + np.outer(case, np.resize([1.1, -1.1], MARKERS))))
    x *= rng.random(x.shape) >= zeros
    masks = [holdout_splits(case.astype(np.int64), fraction, splits, rng) for fraction in FRACTIONS]
    return (x - x.mean(axis=0)) / x.std(axis=0), case, np.vstack(masks)


def fit_ours(name: str, x: Floats, case: Bools, splits: Bools) -> None:
    names = tuple(f"m{j}" for j in range(MARKERS))
    features = Features.from_matrix(x, Schema(names))
    fit = make_classifier(Classifier(name=name), class_weights=True, seed=1)
    for split in splits:
        training = features.take(split)
        preprocessor = fit_preprocessor(training, names)
        Model(preprocessor, fit(preprocessor.transform(training), case[split])).score(features.take(~split))


def fit_library(estimator: BaseEstimator, x: Floats, case: Bools, splits: Bools) -> None:
    for split in splits:
        # The library's tree is grown in the inner folds too, but is spared all the pruning.
        if isinstance(estimator, DecisionTreeClassifier):
            cross_validate(estimator, x[split], case[split], cv=tree.FOLDS)
        clone(estimator).fit(x[split], case[split]).predict(x[~split])


def warm_seconds(work: Callable[[Floats, Bools, Bools], None], x: Floats, case: Bools, splits: Bools) -> float:
    work(x, case, splits[-1:])
    return cpu_seconds(lambda: work(x, case, splits))


def against_r() -> list[Timing]:
    *table, _ = output_of("Rscript", PEERS / "holdout.R").strip().splitlines()
    theirs = dict(zip(" ".join(table[::2]).split(), map(float, " ".join(table[1::2]).split()), strict=True))
    data = simulate(1, SPLITS)
    rows = [
        Timing(f"`{name}`, 9,000 fits", warm_seconds(partial(fit_ours, name), *data), "R", theirs[name])
        for name in BUILT_IN_CLASSIFIERS
    ]
    return [*rows, Timing("All 63,000 fits", sum(row.seconds for row in rows), "R", sum(theirs.values()))]


def against_library(times: int, splits: int, zeros: float) -> list[Timing]:
    data = simulate(times, splits, zeros)
    work = f"{len(data[2])} fits, {len(data[1]):,} patients" + (f", {zeros:.0%} zeros" if zeros else "")
    return [
        Timing(
            f"`{name}`, {work}",
            warm_seconds(partial(fit_ours, name), *data),
            "scikit-learn",
            warm_seconds(partial(fit_library, estimator), *data),
        )
        for name, estimator in LIBRARY.items()
    ]


def measure() -> list[Timing]:
    return [*against_r(), *against_library(10, LARGE_SPLITS, 0.0), *against_library(10, LARGE_SPLITS, 0.9)]


if __name__ == "__main__":
    show(measure())
