"""The search behind the compact panel: average many elastic nets, then imitate the average with a few markers.

It is the same for both analyses, because it regresses the outcome's Gehan score on the markers' ranks. Beside a
clinical model, it regresses what that leaves of the one on what the covariates leave of the other. See docs/compact.md
for the reasons, and for the cohorts on which the constants were chosen.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.learn.clinical import Clinical
from panelsmith.learn.elastic_net import Fits, elastic_nets, imitate
from panelsmith.learn.ranks import Outcome, gehan_scores, rank_scores

# The nets see this many markers at least and at most, and in between one for every three patients.
SHORTLIST, LONGEST_SHORTLIST = 100, 500
# Markers ranked at a time, which bounds the memory.
BLOCK = 1024
# Ridge penalties are divided by the outcome's information, so that they fade as a cohort grows.
RIDGES = np.array([3.0, 50.0])
IMITATION_RIDGE = 2.0
# Lasso penalties fall in equal ratios, from this share of the largest z statistic to this z statistic.
FIRST_LASSO, LAST_LASSO = 0.85, 0.3
DEPTH = np.linspace(0, 1, 10)
# The log prior odds of the densest net against the sparsest. Cross-validation must show that few markers are enough.
DENSE_START = 4.0
# A marker that adds less than this share of the score's variance is not worth its assay.
MIN_GAIN = 0.002
# Brings evenly spread percentiles to unit variance.
PER_PERCENTILE: float = 12**0.5 / 100


class Choice(NamedTuple):
    """`names` in order of entry, and the (names, names) weights per point of percentile after each entry.

    `held_out` is each patient's score from the inner fold that left them out, and `blend` the share of each net.
    """

    names: tuple[str, ...]
    weights: Floats
    held_out: Floats
    blend: Floats


@dataclass(frozen=True, eq=False)
class _Nets:
    """One split's elastic nets. `test` is (markers, patients left out)."""

    covariance: Floats
    information: float
    fits: Fits
    test: Floats

    def average(self, blend: Floats) -> Floats:
        """Of the nets at equal variance, so that the least penalised do not drown the others."""
        return (blend / _deviation(self.fits.variances)) @ self.fits.coefficients

    def imitation(self, blend: Floats, count: int) -> tuple[Floats, Ints]:
        ridge = IMITATION_RIDGE / self.information
        return imitate(self.covariance, self.average(blend), ridge=ridge, count=count, min_gain=MIN_GAIN)

    def deviation(self, weights: Floats) -> Floats:
        return _deviation(weights @ self.covariance @ weights)

    def standardised(self, weights: Floats) -> Floats:
        return weights / self.deviation(weights)


def _deviation(variance: Floats) -> Floats:
    """1 for a score that is 0 throughout."""
    return np.sqrt(np.where(variance > 0, variance, 1))


def search_panel(
    features: Features, outcome: Outcome, names: tuple[str, ...], folds: Bools, count: int, clinical: Clinical | None
) -> Choice:
    """At most `count` of `names`. What the covariates leave of the whole panel's score has unit variance."""
    splits = np.vstack([folds, np.ones(len(features), dtype=np.bool_)])
    if clinical:
        means = splits @ clinical.residuals / np.maximum(splits.sum(axis=1), 1)
        scores, information = splits * (clinical.residuals - means[:, None]), splits @ clinical.weights
    else:
        scores, information = gehan_scores(outcome, splits), _information(outcome, splits)

    columns = features.columns(names)

    def ranks_of(places: Ints | slice) -> Floats:
        ranks = rank_scores(features, columns[places])
        return clinical.left_of(ranks) if clinical else ranks

    size = max(SHORTLIST, 4 * count, min(len(features) // 3, LONGEST_SHORTLIST))
    kept, shortlists = _shortlists(ranks_of, len(names), scores, size)
    ranks = ranks_of(kept)
    *inner, whole = (
        _fit_nets(ranks[listed], *rest) for listed, *rest in zip(shortlists, splits, scores, information, strict=True)
    )
    *inner_blends, blend = _blends(inner, splits, scores[-1])
    held_out = np.zeros(len(features))
    for nets, fold, inner_blend in zip(inner, folds, inner_blends, strict=True):
        fits, _ = nets.imitation(inner_blend, count)
        held_out[~fold] = nets.standardised(fits[-1]) @ nets.test if len(fits) else 0
    fits, entered = whole.imitation(blend, count)
    if len(fits):
        fits /= whole.deviation(fits[-1])
    chosen = tuple(names[j] for j in kept[shortlists[-1]][entered].tolist())
    return Choice(chosen, PER_PERCENTILE * fits[:, entered], held_out, blend)


def reweigh(features: Features, outcome: Outcome, panel: Choice) -> Floats:
    """The weights of a panel in other patients, without selection or tuning."""
    everyone = np.ones((1, len(features)), dtype=np.bool_)
    score, information = gehan_scores(outcome, everyone)[0], _information(outcome, everyone)[0]
    nets = _fit_nets(rank_scores(features, features.columns(panel.names)), everyone[0], score, information)
    return PER_PERCENTILE * nets.standardised(nets.average(panel.blend))


def _information(outcome: Outcome, splits: Bools) -> Floats:
    events = np.count_nonzero(outcome.event & splits, axis=1).astype(np.float64)
    return np.asarray(events * (1 - events / np.maximum(splits.sum(axis=1), 1)) if outcome.time is None else events)


def _shortlists(ranks_of: Callable[[slice], Floats], markers: int, scores: Floats, size: int) -> tuple[Ints, Bools]:
    """The places of the markers that any split lists, and which of them each does: its `size` strongest."""
    if markers <= size:
        return np.arange(markers), np.ones((len(scores), markers), dtype=np.bool_)
    blocks = (ranks_of(slice(start, start + BLOCK)) for start in range(0, markers, BLOCK))
    strength = np.abs(np.hstack([scores @ block.T for block in blocks]))
    least = np.partition(strength, -size, axis=1)[:, -size, None]
    listed, tied = strength > least, strength == least
    listed |= tied & (tied.cumsum(axis=1) <= size - listed.sum(axis=1, keepdims=True))
    kept = np.flatnonzero(listed.any(axis=0))
    return kept, listed[:, kept]


def _fit_nets(ranks: Floats, split: Bools, score: Floats, information: float) -> _Nets:
    training = ranks.compress(split, axis=1)
    n, information = max(training.shape[1], 1), max(float(information), 1)
    unit = 50 * PER_PERCENTILE / len(split)
    totals = training.sum(axis=1)
    covariance = training @ training.T
    covariance *= n
    covariance -= totals[:, None] * totals
    covariance *= (unit / n) ** 2
    z = ranks @ score * (unit / np.sqrt(max(float(score @ score), 1)))
    largest = float(np.abs(z).max(initial=0))
    lassos = (FIRST_LASSO * largest) ** (1 - DEPTH) * min(LAST_LASSO, largest / 4) ** DEPTH
    fits = elastic_nets(covariance, z, lassos, RIDGES / information)
    test = (ranks.compress(~split, axis=1) - totals[:, None] / n) * unit
    return _Nets(covariance, information, fits, test)


def _blends(inner: list[_Nets], splits: Bools, score: Floats) -> Floats:
    """(splits, nets): shares by how well each net's held-out scores follow the outcome in that split's own patients."""
    held_out = np.zeros((len(RIDGES) * len(DEPTH), len(score)))
    for nets, fold in zip(inner, splits, strict=False):
        held_out[:, ~fold] = nets.fits.coefficients @ nets.test
    held_out -= held_out.mean(axis=1, keepdims=True)
    agreement, variance = splits @ (held_out * score).T, splits @ (held_out**2).T * np.mean(score**2)
    chi2 = np.maximum(agreement, 0) ** 2 / np.where(variance > 0, variance, 1)
    support = chi2 / 2 + DENSE_START * np.tile(DEPTH, len(RIDGES))
    shares: Floats = np.exp(support - support.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
