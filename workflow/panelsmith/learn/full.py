"""The model of all markers: ridge regression on normal scores, leaning on the compact panel. See docs/compact.md."""

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.learn.compact import inner_folds
from panelsmith.learn.model import Model
from panelsmith.learn.preprocess import only_filling
from panelsmith.learn.ridge import fit_ridge
from panelsmith.learn.risk import Target
from panelsmith.learn.rules import NormalScores
from panelsmith.learn.scoring import NORMAL_SHARES, normal_scores

# The prior: the variance of the outcome that the markers explain, over what they do not.
SIGNALS = np.geomspace(0.01, 100, 17)
# The ridge's share of the score, where it and the panel are equally good. The better of the two gets more.
RIDGE_SHARE = 0.7
# A direction with less than this share of the largest one's variance is rounding.
ROUNDING = 1e-10


def fit_full(target: Target, names: tuple[str, ...], panel: Model, *, seed: int) -> Model:
    """`panel` is the compact model of the same `target`. A ridge alone would lose a few strong markers among many."""
    features, clinical = target.cohort.features, target.clinical
    if not panel.preprocessor.names:
        return panel
    values = features.by_feature(names)
    rising = np.sort(values, axis=1)
    preprocessor = only_filling(features, names, rising[:, [(len(features) - 1) // 2, len(features) // 2]].mean(axis=1))
    knots = _knots(rising)
    scores = normal_scores(values, knots)
    means = scores.mean(axis=1)
    scores -= means[:, None]
    x = clinical.left_of(scores) if clinical else scores
    residuals = clinical.residuals if clinical else fit_ridge(np.empty((len(features), 0)), target.outcome, 1).residuals
    ridge, held_out = _ridge(x, residuals, inner_folds(target.cohort, seed), target)
    spread = float(held_out.std()) or 1
    slopes = target.slopes(held_out / spread)
    ridge, held_out = (each * slopes.markers / spread for each in (ridge, held_out))

    place = [names.index(name) for name in panel.panel]
    sparse = np.zeros(len(names))
    sparse[place] = panel.weights / np.maximum(scores[place].std(axis=1), ROUNDING)
    # Each part is calibrated, so its covariance with the true score is its own variance. That calibrates their sum.
    parts = np.array([held_out, sparse[place] @ x[place]])
    shares = np.array([RIDGE_SHARE, 1 - RIDGE_SHARE]) * parts.std(axis=1)
    shares *= shares @ parts.var(axis=1) / ((shares @ parts).var() or 1)
    coefficients = shares[0] * ridge + shares[1] * sparse
    rule = NormalScores(0.0, knots, coefficients)
    return target.model(preprocessor, rule, coefficients @ scores + coefficients @ means, slopes.clinical)


def _knots(rising: Floats) -> Floats:
    """(markers, knots) quantiles of sorted rows. Each is a patient's own value, so that ties stay exact."""
    return np.asarray(rising.take((NORMAL_SHARES * rising.shape[1]).astype(np.int64), axis=1))


def _ridge(x: Floats, y: Floats, folds: Bools, target: Target) -> tuple[Floats, Floats]:
    """The coefficients of centred (markers, patients) `x`, and each patient's out-of-fold score."""
    wide = len(x) >= len(y)
    variances, vectors = np.linalg.eigh(x.T @ x if wide else x @ x.T)
    keep = variances > ROUNDING * variances[-1]
    variances, vectors = variances[keep], vectors[:, keep]
    components = vectors * np.sqrt(variances) if wide else x.T @ vectors
    pulls = y @ components
    penalties = variances.sum() / len(y) / SIGNALS
    unexplained = np.maximum(y @ y - (pulls**2 / (variances + penalties[:, None])).sum(axis=1), ROUNDING)
    support = -(np.log1p(variances / penalties[:, None]).sum(axis=1) + (len(y) - 1) * np.log(unexplained)) / 2
    penalty = np.exp(np.average(np.log(penalties), weights=np.exp(support - support.max())))
    fitted = components @ (pulls / (variances + penalty))
    coefficients = x @ (y - fitted) / penalty

    # Each fold fits the constant and the covariates anew: all patients' centring would tell it of those left out.
    design, shrinkage = np.ones((len(y), 1)), np.full(1, ROUNDING)
    if clinical := target.clinical:
        design = np.hstack([design, clinical.basis.design])
        shrinkage = np.append(shrinkage, 1 / clinical.variances / (clinical.weights.mean() or 1))
    design = np.hstack([components, design])
    whole = design.T @ design + np.diag(np.append(np.full(len(variances), penalty), shrinkage))
    held_out = np.zeros(len(y))
    for fold in folds:
        out = design[~fold]
        solution = np.linalg.solve(whole - out.T @ out, (y * fold) @ design)
        held_out[~fold] = components[~fold] @ solution[: len(variances)]
    return coefficients, held_out
