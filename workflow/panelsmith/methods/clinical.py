"""The covariates alone: the baseline that the markers have to beat."""

from collections.abc import Iterator

from panelsmith.config.study import PrognosisStudy
from panelsmith.learn.compact import fit_clinical_cox
from panelsmith.learn.model import Model
from panelsmith.methods.method import Method
from panelsmith.names import BASELINE
from panelsmith.resampling.training import Training


def _fit(training: Training) -> Model:
    covariates = training.usable(training.cohort.features.schema.covariates)
    return fit_clinical_cox(training.cohort, covariates, horizon=training.prognosis.survival.horizon)


def _sentences(_: PrognosisStudy) -> Iterator[str]:
    yield "The clinical baseline was a ridge Cox model of the covariates alone."


COX = Method(BASELINE, "prognosis", "Clinical baseline", _fit, _sentences, shuffles=None, panel=BASELINE)
