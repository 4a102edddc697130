"""The classifiers of the comparison, by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from panelsmith.arrays import Bools, Floats
from panelsmith.config.methods import Classifier
from panelsmith.learn.rules import Rule

SVM_COST = 1.0
FitRule = Callable[[Floats, Bools], Rule]


class Described(NamedTuple):
    """`label` heads a column and `phrase` stands in a sentence. Scores that are `log_odds` have a known threshold."""

    label: str
    phrase: str
    log_odds: bool = False


CLASSIFIERS = {
    "logistic": Described("Logistic", "logistic regression", log_odds=True),
    "svm": Described("SVM", "a radial-kernel support vector machine"),
    "lda": Described("LDA", "linear discriminant analysis", log_odds=True),
    "qda": Described("QDA", "quadratic discriminant analysis", log_odds=True),
    "network": Described("Neural network", "a single-layer neural network"),
    "tree": Described("Tree", "a pruned classification tree"),
    "boosting": Described("Boosting", "AdaBoost on stumps"),
    "random_forest": Described("Random forest", "a random forest"),
}


def make_classifier(spec: Classifier, *, class_weights: bool, seed: int) -> FitRule:
    """The function that fits `spec` to a standardised (patients, columns) matrix and who is a case.

    A fit depends on its arguments and `seed` alone, not on the fits before it. Only `logistic` takes `class_weights`.
    Only the module that is needed is imported, since each job pays for its imports.
    """
    match spec.name if spec.estimator is None else None:
        case "logistic":
            from panelsmith.learn.logistic import fit_logistic

            return partial(fit_logistic, class_weights=class_weights)
        case "svm":
            from panelsmith.learn.svm import fit_svm

            return lambda x, case: fit_svm(x, case, c=SVM_COST, gamma=1 / x.shape[1])
        case "lda" | "qda":
            from panelsmith.learn.discriminant import fit_lda, fit_qda

            return fit_lda if spec.name == "lda" else fit_qda
        case "network":
            from panelsmith.learn.network import fit_network

            return fit_network
        case "tree":
            from panelsmith.learn.tree import fit_tree

            return partial(fit_tree, seed=seed)
        case "boosting":
            from panelsmith.learn.boosting import fit_boosting

            return fit_boosting
        case _:
            from panelsmith.learn.external import external_classifier

            return external_classifier(spec, seed)
