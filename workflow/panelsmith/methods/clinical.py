"""The covariates alone: the baseline that the markers have to add to. See docs/covariates.md."""

from collections.abc import Iterator
from dataclasses import replace

from panelsmith.config.study import AnyStudy
from panelsmith.learn.clinical import fit_clinical
from panelsmith.learn.risk import Target
from panelsmith.methods.method import Method, in_both
from panelsmith.names import BASELINE
from panelsmith.resampling.training import Training


def target(training: Training) -> Target:
    """With the clinical model, where these patients have covariates."""
    cohort = training.cohort
    plain, names = Target(cohort, training.study.horizon), training.usable(cohort.features.schema.covariates)
    return replace(plain, clinical=fit_clinical(cohort.features, plain.outcome, names)) if names else plain


def _sentences(study: AnyStudy) -> Iterator[str]:
    yield (
        f"The clinical baseline was an additive {'Cox' if study.horizon else 'logistic'} model of the covariates. "
        "A number had a linear term, a term in its normal scores and curvature; a category had a term for each level "
        "and a trend across them; a missing value had a term of its own. Each kind of term had a ridge penalty, set by "
        "empirical Bayes."
    )


METHODS = in_both(
    Method(
        name=BASELINE,
        analysis="prognosis",
        label="Clinical baseline",
        fit=lambda training: training.once(target).without_markers(),
        sentences=_sentences,
        shuffles=None,
        panel=BASELINE,
    )
)
