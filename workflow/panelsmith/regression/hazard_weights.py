"""Weights for the imputations of a prognosis, from Cox's own likelihood, as in R's smcfcs.

A linear draw cannot say that a long survivor is unlikely to have a high risk. That weakens the covariate's effect, and
a marker which follows it takes up the rest.
"""

from collections.abc import Sequence

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.cohort import Cohort
from panelsmith.metrics.partial_likelihood import Likelihood, RiskSets
from panelsmith.metrics.variables import batch_codes
from panelsmith.regression.terms import Covariate, joined, standardised

# Keeps the fit finite where the terms separate the outcomes.
RIDGE = 0.1


class Hazards:
    """Cox's model of the imputed patients, which follows their values from sweep to sweep."""

    def __init__(self, cohort: Cohort, covariates: Sequence[Covariate], helpers: Floats, codes: Sequence[Ints]) -> None:
        self._sets = RiskSets(cohort.follow_up, cohort.case, batch_codes(cohort), "breslow")
        self._case, self._covariates, self._helpers = cohort.case, covariates, standardised(helpers, axis=-2)
        self._columns = [standardised(np.hstack([each.columns, each.curves]), axis=0) for each in covariates]
        self._beta = np.zeros(())
        for _ in range(2):
            self._step(self._design(codes))

    def _design(self, codes: Sequence[Ints]) -> Floats:
        blocks = (columns[own] for columns, own in zip(self._columns, codes, strict=True))
        return joined(*blocks, self._helpers).take(self._sets.order, axis=-2)

    def _step(self, x: Floats) -> Floats:
        """One of Newton's, which is enough from so near. It gives the coefficients' covariance."""
        point = Likelihood(self._sets, x, np.broadcast_to(self._beta, (*x.shape[:-2], x.shape[-1])))
        covariance = np.linalg.inv(point.information + RIDGE * np.eye(x.shape[-1]))
        step = (covariance @ (point.gradient - RIDGE * point.beta)[..., None])[..., 0]
        self._beta = point.beta + step / np.maximum(np.abs(step).max(axis=-1, keepdims=True), 1)
        return np.asarray(covariance)

    def gains(self, candidates: Ints, j: int, codes: Sequence[Ints], rng: np.random.Generator) -> Floats:
        """What each gap's `candidates` for covariate `j` would add to the log-likelihood of that patient's outcome."""
        x, gaps = self._design(codes), self._covariates[j].codes < 0
        spread = np.linalg.cholesky(self._step(x))
        beta = self._beta + (spread @ rng.normal(size=(*spread.shape[-3:-1], 1)))[..., 0]
        expected = Likelihood(self._sets, x, beta).expected[..., self._sets.order.argsort()[gaps], None]
        first = sum(columns.shape[1] for columns in self._columns[:j])
        effects = (beta[..., first : first + self._columns[j].shape[1]] @ self._columns[j].T)[..., None, :]
        now, then = (np.take_along_axis(effects, own, -1) for own in (codes[j][..., gaps, None], candidates))
        return np.asarray(self._case[gaps, None] * (then - now) - expected * np.exp(then - now))
