"""The model of all markers, which shows what the cap on the panel costs. See docs/compact.md."""

from collections.abc import Iterator

from panelsmith.config.study import AnyStudy
from panelsmith.learn.full import fit_full
from panelsmith.learn.model import Model
from panelsmith.methods import clinical, compact
from panelsmith.methods.method import Method, in_both
from panelsmith.names import FULL
from panelsmith.resampling.training import Training


def _fit(training: Training) -> Model:
    markers = training.usable(training.cohort.features.schema.markers)
    panel = training.panel(compact.headline_search(training)).fitted
    return fit_full(training.once(clinical.target), markers, panel, seed=training.study.seed)


def _sentences(study: AnyStudy) -> Iterator[str]:
    yield from compact.sentences(study)
    yield from compact.on_top_sentences(study)
    on_top = ", on top of the covariates in the same way" if study.covariates else ""
    yield (
        f"The full model was a ridge regression on the normal scores of all markers{on_top}, with its penalty from the "
        "marginal likelihood. It was calibrated on inner out-of-fold scores, and averaged with the compact panel."
    )


METHODS = in_both(Method(FULL, "diagnosis", "Full model", _fit, _sentences, ("compact",), (compact.ALONE,)))
