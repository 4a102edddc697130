"""The compact panel, which both analyses have: on top of any covariates, and from the markers alone.

See docs/compact.md and docs/covariates.md.
"""

from collections.abc import Iterator

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.learn.compact import Compact, fit_compact
from panelsmith.learn.model import Panel
from panelsmith.learn.risk import Target
from panelsmith.messages import counted
from panelsmith.methods import clinical
from panelsmith.methods.method import Method, in_both
from panelsmith.metrics.discrimination import discrimination
from panelsmith.names import COMPACT, MARKERS_ALONE
from panelsmith.resampling.training import PanelSearch, Training


def _fit(training: Training, target: Target) -> Compact:
    markers, study = training.usable(training.cohort.features.schema.markers), training.study
    return fit_compact(target, markers, max_markers=study.compact.max_markers, seed=study.seed)


def fit_alone(training: Training) -> Compact:
    return _fit(training, Target(training.cohort, training.study.horizon))


def fit_on_top(training: Training) -> Compact:
    target = training.once(clinical.target)
    return _fit(training, target) if target.clinical else training.once(fit_alone)


ALONE = PanelSearch("compact", "compact", lambda training: Panel.of(training.once(fit_alone).model))
ON_TOP = PanelSearch("compact on covariates", "compact", lambda training: Panel.of(training.once(fit_on_top).model))


def headline_search(training: Training) -> PanelSearch:
    return ON_TOP if training.cohort.features.schema.covariates else ALONE


def discrimination_by_size(training: Training, test: Cohort) -> list[float]:
    """The test patients' AUC or C-index at each size of the panel."""
    scores = training.once(fit_on_top).scores_by_size(test.features)
    return [discrimination(score, test.case, test.time) for score in scores]


def sentences(study: AnyStudy) -> Iterator[str]:
    yield (
        "For the compact panel, each marker was replaced by its percentile in the training patients. Elastic nets of "
        "the outcome's Gehan score, on a shortlist of the most associated markers, were averaged with weights from "
        "an inner cross-validation. Forward ridge regression then chose at most "
        f"{counted(study.compact.max_markers, 'marker')} to reproduce that average. The score was calibrated by a "
        f"shrunken {'Cox' if study.horizon else 'logistic'} regression slope on its inner out-of-fold values."
    )


def on_top_sentences(study: AnyStudy) -> Iterator[str]:
    if study.covariates:
        yield (
            "The compact panel kept all the covariates, beside its markers, and chose those for what they add: the "
            "search regressed the clinical model's residuals on what the covariates left of each marker's percentiles, "
            "and the panel's score was added to the clinical one."
        )


def _cox_sentences(study: AnyStudy) -> Iterator[str]:
    yield from sentences(study)
    yield from on_top_sentences(study)
    yield "It called high risk where the predicted risk exceeded the incidence in training."


def _alone_sentences(study: AnyStudy) -> Iterator[str]:
    yield from sentences(study)
    yield "The same search without the covariates gave a panel of the markers alone."


METHODS = (
    Method(
        name=COMPACT["prognosis"],
        analysis="prognosis",
        label="Compact Cox",
        fit=lambda training: training.panel(headline_search(training)).fitted,
        sentences=_cox_sentences,
        settings=("compact",),
        searches=(ALONE,),
        panel=ALONE.name,
    ),
    *in_both(
        Method(
            name=MARKERS_ALONE,
            analysis="prognosis",
            label="Markers alone",
            fit=lambda training: training.panel(ALONE).fitted,
            sentences=_alone_sentences,
            settings=("compact",),
            searches=(ALONE,),
            panel=MARKERS_ALONE,
        )
    ),
)
