"""The compact panel, which both analyses have. See docs/compact.md."""

from collections.abc import Iterator

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.learn.compact import Compact, fit_compact_cox, fit_compact_logistic
from panelsmith.learn.model import Panel
from panelsmith.messages import counted
from panelsmith.methods.method import Method
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.resampling.training import PanelSearch, Training

# The model that is the panel's own fit.
MODEL = {"diagnosis": "compact-logistic", "prognosis": "compact"}


def fit_compact(training: Training) -> Compact:
    cohort, study = training.cohort, training.study
    names, most = training.usable(cohort.features.schema.names), study.compact.max_markers
    if study.horizon is None:
        return fit_compact_logistic(cohort, names, max_markers=most, seed=study.seed)
    return fit_compact_cox(cohort, names, horizon=study.horizon, max_markers=most, seed=study.seed)


def discrimination_by_size(training: Training, test: Cohort) -> list[float]:
    """The test patients' AUC or C-index at each size of the panel."""
    return [
        auc(score, test.case) if test.time is None else c_index(score, test.time, test.case)
        for score in training.once(fit_compact).scores_by_size(test.features)
    ]


def sentences(study: AnyStudy) -> Iterator[str]:
    noun, link = "feature" if study.covariates else "marker", "Cox" if study.horizon else "logistic"
    yield (
        f"For the compact panel, each {noun} was replaced by its percentile in the training patients. Elastic nets of "
        f"the outcome's Gehan score, on a shortlist of the most associated {noun}s, were averaged with weights from "
        "an inner cross-validation. Forward ridge regression then chose at most "
        f"{counted(study.compact.max_markers, noun)} to reproduce that average. The score was calibrated by a "
        f"shrunken {link} regression slope on its inner out-of-fold values."
    )
    if study.horizon:
        yield "It called high risk where the predicted risk exceeded the incidence in training."


SEARCH = PanelSearch("compact", "compact", lambda training: Panel.of(training.once(fit_compact).model))
COX = Method(
    name=MODEL["prognosis"],
    analysis="prognosis",
    label="Compact Cox",
    fit=lambda training: training.panel(SEARCH).fitted,
    sentences=sentences,
    settings=("compact",),
    searches=(SEARCH,),
    panel=SEARCH.name,
)
