"""How the models were built, in sentences for the methods section."""

from collections.abc import Iterator

from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.messages import counted
from panelsmith.names import BASELINE
from panelsmith.report import words

_CLASSIFIERS = {
    "logistic": "logistic regression",
    "svm": "a radial-kernel support vector machine",
    "lda": "linear discriminant analysis",
    "qda": "quadratic discriminant analysis",
    "network": "a single-layer neural network",
    "tree": "a pruned classification tree",
    "boosting": "AdaBoost on stumps",
    "random_forest": "a random forest",
}


def diagnosis_methods(study: DiagnosisStudy, *, compared: bool) -> Iterator[str]:
    panels, selection = {name.split("-")[0] for name in study.freeze}, study.selection
    if compared or panels != {"compact"}:
        weights = ", with the smaller class weighted up to the larger" * selection.class_weights
        yield (
            "Markers were screened by two-sided Wilcoxon rank-sum tests at a Benjamini-Hochberg false discovery rate "
            f"of {study.screen.fdr:g}. Among those that passed, panels of at most {selection.max_markers} were chosen "
            f"by forward and stepwise logistic regression (p ≤ {selection.enter:g} to enter, p ≤ {selection.stay:g} "
            f"to stay){weights}, using Firth's penalty under separation. The common panel held the markers that both "
            "chose."
        )
    if compared or "compact" in panels:
        yield _compact(study, "logistic")
    if compared:
        names = (_CLASSIFIERS.get(each.name) or f"{each.name} ({each.estimator})" for each in study.classifiers)
        yield f"Each panel was standardised and classified by {words.joined(names)}."
    rule = "equal prior probabilities"
    if study.target_specificity:
        rule = (
            f"a threshold aimed at a specificity of {study.target_specificity:g}, set by cross-validation inside the "
            "training patients"
        )
    yield (
        f"{words.joined(map(model_label, study.freeze))} {'was' if len(study.freeze) == 1 else 'were'} saved, "
        f"with calls made at {rule}, and probabilities calibrated by cross-validation inside the training patients."
    )


def prognosis_methods(study: PrognosisStudy) -> Iterator[str]:
    if "compact" in study.models:
        yield _compact(study, "Cox")
        yield "It called high risk where the predicted risk exceeded the incidence in training."
    if searches := [name for name in ("svm1", "svm2") if {name, "svm3"} & set(study.models)]:
        settings, grid = study.elimination, study.elimination.grid
        losses = {
            "svm1": "false negatives plus false positives",
            "svm2": f"{settings.false_negative_cost} × false negatives plus false positives",
        }
        span = f"{grid.low:g} to {grid.high:g}".replace("-", words.MINUS)
        yield (
            "Radial-kernel support vector machines were fitted to the standardised features of the patients whose "
            "status at the horizon was known. Features were eliminated one at a time, and the subset with the lowest "
            "leave-one-out loss was kept. The loss was "
            f"{words.joined(f'{losses[name]} for {model_label(name)}' for name in searches)}. Log₂ σ and "
            f"log₂ C were searched from {span} in steps of {grid.step:g}, "
            f"{'after each elimination' if settings.retune == 'step' else 'for every candidate'}, on at most "
            f"{settings.max_patients:,} patients."
        )
    if "svm3" in study.models:
        yield f"SVM3 called high risk when {study.svm3} of the two did."
    if BASELINE in study.models:
        yield "The clinical baseline was a ridge Cox model of the covariates alone."


def _compact(study: AnyStudy, link: str) -> str:
    noun = "feature" if study.covariates else "marker"
    return (
        f"For the compact panel, each {noun} was replaced by its percentile in the training patients. Elastic nets of "
        f"the outcome's Gehan score, on a shortlist of the most associated {noun}s, were averaged with weights from "
        "an inner cross-validation. Forward ridge regression then chose at most "
        f"{counted(study.compact.max_markers, noun)} to reproduce that average. The score was calibrated by a "
        f"shrunken {link} regression slope on its inner out-of-fold values."
    )


def model_label(name: str) -> str:
    panel, _, classifier = name.partition("-")
    if classifier:
        label = words.classifier_label(classifier)
        return f"{panel.capitalize()} + {label if label.isupper() else label.lower()}"
    return {"compact": "Compact Cox", BASELINE: "Clinical baseline"}.get(name, name.upper())
