"""Cuts many features down to a number that the paper's search can take. See docs/svm-search.md."""

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.learn.svm import fit_svm
from panelsmith.prognosis.limits import NARROWED_TO, WHOLE_SEARCH

# The share of features that each step keeps. Above `VERY_WIDE`, most are plainly noise.
KEPT, KEPT_WHEN_VERY_WIDE, VERY_WIDE = 0.8, 0.5, 500


def narrow(x: Floats, groups: Ints, high_risk: Bools) -> Ints:
    """Guyon's recursive elimination, many at a step. `groups` gives the feature of each standardised column of `x`."""
    kept = np.unique(groups)
    if len(kept) <= WHOLE_SEARCH:
        return kept
    while len(kept) > NARROWED_TO:
        columns = np.isin(groups, kept)
        worth = np.bincount(groups[columns], margin_shares(np.ascontiguousarray(x[:, columns]), high_risk))[kept]
        count = max(NARROWED_TO, int(len(kept) * (KEPT_WHEN_VERY_WIDE if len(kept) > VERY_WIDE else KEPT)))
        kept = np.sort(kept[np.argsort(-worth, kind="stable")[:count]])
    return kept


def margin_shares(x: Floats, high_risk: Bools) -> Floats:
    """How fast the SVM's squared weight would fall as each column shrinks, with its coefficients held."""
    gamma = 1 / x.shape[1]
    svm = fit_svm(x, high_risk, c=1.0, gamma=gamma)
    vectors = svm.vectors.reshape(len(svm.weights), x.shape[1])
    lengths = (vectors**2).sum(axis=1)
    terms = np.outer(svm.weights, svm.weights) * np.exp(-gamma * (lengths[:, None] + lengths - 2 * vectors @ vectors.T))
    return np.asarray(2 * gamma * ((terms @ vectors * vectors).sum(axis=0) - terms.sum(axis=1) @ vectors**2))
