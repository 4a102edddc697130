"""The second paper's three SVMs. See docs/svm-search.md."""

from collections.abc import Iterator
from functools import partial

from panelsmith.cohort import POSITIVE, UNKNOWN
from panelsmith.config.study import PrognosisStudy
from panelsmith.learn.model import Combined, Model, Panel
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.svm import fit_svm
from panelsmith.messages import listing
from panelsmith.methods.method import Method
from panelsmith.prognosis.limits import NARROWED_TO, WHOLE_SEARCH
from panelsmith.prognosis.search import Search, search_features
from panelsmith.resampling.training import PanelSearch, Training


def search_svm(name: str, training: Training) -> tuple[Search, Model]:
    """The search, and the SVM of its best subset on all patients who have a label at the horizon."""
    cohort, study = training.cohort, training.prognosis
    labels = cohort.labels(study.horizon)
    labelled, high_risk = cohort.features.take(labels != UNKNOWN), labels[labels != UNKNOWN] == POSITIVE
    names, settings = training.usable(labelled.schema.names), study.elimination
    cost = settings.false_negative_cost if name == TWO.name else 1
    search = search_features(
        name, labelled, high_risk, names, settings, cost=cost, seed=study.seed, label=training.label
    )
    preprocessor = fit_preprocessor(labelled, search.best.kept)
    rule = fit_svm(preprocessor.transform(labelled), high_risk, c=search.c, gamma=search.gamma)
    return search, Model(preprocessor, rule)


def _search(name: str) -> PanelSearch:
    return PanelSearch(name, "eliminate", lambda training: Panel.of(search_svm(name, training)[1]))


ONE, TWO = _search("svm1"), _search("svm2")


def _combined(training: Training) -> Combined:
    return Combined((training.panel(ONE).fitted, training.panel(TWO).fitted), training.prognosis.svm3)


def _sentences(study: PrognosisStudy) -> Iterator[str]:
    settings, grid = study.elimination, study.elimination.grid
    losses = {
        "svm1": "false negatives plus false positives for SVM1",
        "svm2": f"{settings.false_negative_cost} × false negatives plus false positives for SVM2",
    }
    searched = [loss for name, loss in losses.items() if {name, "svm3"} & set(study.models)]
    span = f"{grid.low:g} to {grid.high:g}".replace("-", "−")
    yield (
        "Radial-kernel support vector machines were fitted to the standardised features of the patients whose "
        "status at the horizon was known. Features were eliminated one at a time, and the subset with the lowest "
        f"leave-one-out loss was kept. The loss was {listing(searched)}. Log₂ σ and "
        f"log₂ C were searched from {span} in steps of {grid.step:g}, "
        f"{'after each elimination' if settings.retune == 'step' else 'for every candidate'}, on at most "
        f"{settings.max_patients:,} patients."
    )
    yield (
        f"Where there were over {WHOLE_SEARCH} features, Guyon's recursive elimination first narrowed them to "
        f"{NARROWED_TO}, several at a step, in the same training patients."
    )
    if "svm3" in study.models:
        yield f"SVM3 called high risk when {study.svm3} of the two did."


_svm = partial(
    Method, analysis="prognosis", sentences=_sentences, settings=("elimination", "svm3"), shuffles="svm_permutations"
)
METHODS = (
    _svm(name="svm1", label="SVM1", fit=lambda training: training.panel(ONE).fitted, searches=(ONE,), panel="svm1"),
    _svm(name="svm2", label="SVM2", fit=lambda training: training.panel(TWO).fitted, searches=(TWO,), panel="svm2"),
    _svm(name="svm3", label="SVM3", fit=_combined, searches=(ONE, TWO), panel="svm3"),
)
