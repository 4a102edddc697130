"""The search behind the compact panel: average many elastic nets, then imitate the average with a few features.

It is the same for both analyses, because it regresses the outcome's Gehan score on the features' ranks. See
docs/compact.md for the reasons, and for the cohorts on which the constants were chosen.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.learn.elastic_net import Fits, elastic_nets, imitate
from panelsmith.learn.preprocess import fit_preprocessor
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
# A feature that adds less than this share of the score's variance is not worth its assay.
MIN_GAIN = 0.002
# Brings evenly spread percentiles to unit variance.
PER_PERCENTILE: float = 12**0.5 / 100


class Choice(NamedTuple):
    """`names` in order of entry, and the (names, columns) weights after each entry, before standardising.

    `held_out` is each patient's score from the inner fold that left them out, and `blend` the share of each net.
    """

    names: tuple[str, ...]
    weights: Floats
    held_out: Floats
    blend: Floats


@dataclass(frozen=True, eq=False)
class _Nets:
    """One split's elastic nets. `groups` gives each column's candidate; `test` is (columns, patients left out)."""

    groups: Ints
    covariance: Floats
    information: float
    fits: Fits
    test: Floats

    def average(self, blend: Floats) -> Floats:
        """Of the nets at equal variance, so that the least penalised do not drown the others."""
        return (blend / _deviation(self.fits.variances)) @ self.fits.coefficients

    def imitation(self, blend: Floats, count: int) -> tuple[Floats, Ints]:
        ridge = IMITATION_RIDGE / self.information
        return imitate(self.covariance, self.average(blend), self.groups, ridge=ridge, count=count, min_gain=MIN_GAIN)

    def standardised(self, weights: Floats) -> Floats:
        return weights / _deviation(weights @ self.covariance @ weights)


def _deviation(variance: Floats) -> Floats:
    """1 for a score that is 0 throughout."""
    return np.sqrt(np.where(variance > 0, variance, 1))


def search_panel(features: Features, outcome: Outcome, names: tuple[str, ...], folds: Bools, count: int) -> Choice:
    """At most `count` of `names`. The whole panel's score has unit variance in these patients."""
    splits = np.vstack([folds, np.ones(len(features), dtype=np.bool_)])
    scores = gehan_scores(outcome, splits)
    size = max(SHORTLIST, 4 * count, min(len(features) // 3, LONGEST_SHORTLIST))
    kept, shortlists = _shortlists(features, names, scores, size)
    ranks, groups = _rank_matrix(features, kept)
    *inner, whole = (
        _fit_nets(ranks[listed], groups[listed], outcome, split, score)
        for listed, split, score in zip(shortlists[:, groups], splits, scores, strict=True)
    )
    *inner_blends, blend = _blends(inner, splits, scores[-1])
    held_out = np.zeros(len(features))
    for nets, fold, inner_blend in zip(inner, folds, inner_blends, strict=True):
        fits, _ = nets.imitation(inner_blend, count)
        held_out[~fold] = nets.standardised(fits[-1]) @ nets.test if len(fits) else 0
    fits, entered = whole.imitation(blend, count)
    if len(fits):
        fits[-1] = whole.standardised(fits[-1])
    _, columns = np.nonzero(entered[:, None] == whole.groups)
    weights = _weights(fits[:, columns], whole.groups[columns])
    return Choice(tuple(kept[j] for j in entered), weights, held_out, blend)


def reweigh(features: Features, outcome: Outcome, panel: Choice) -> Floats:
    """The weights of a panel in other patients, without selection or tuning."""
    everyone = np.ones((1, len(features)), dtype=np.bool_)
    nets = _fit_nets(*_rank_matrix(features, panel.names), outcome, everyone[0], gehan_scores(outcome, everyone)[0])
    return _weights(nets.standardised(nets.average(panel.blend)), nets.groups)


def _weights(fits: Floats, groups: Ints) -> Floats:
    """For the preprocessor's columns: per point of percentile, or as a level's difference from the first one."""
    if len(set(groups.tolist())) == len(groups):
        return PER_PERCENTILE * fits
    blocks = np.split(PER_PERCENTILE * fits, np.flatnonzero(np.diff(groups)) + 1, axis=-1)
    return np.hstack([50 * (b[..., 1:] - b[..., :1]) if b.shape[-1] > 1 else b for b in blocks])


def _shortlists(features: Features, names: tuple[str, ...], scores: Floats, size: int) -> tuple[tuple[str, ...], Bools]:
    """The names that any split lists, and which of them each does: its `size` strongest, and every categorical one."""
    if len(names) <= size:
        return names, np.ones((len(scores), len(names)), dtype=np.bool_)
    columns = features.columns(names)
    blocks = (rank_scores(features, columns[start : start + BLOCK]) for start in range(0, len(names), BLOCK))
    strength = np.abs(np.hstack([scores @ block.T for block in blocks]))
    listed = np.zeros(strength.shape, dtype=np.bool_)
    np.put_along_axis(listed, np.argsort(-strength, kind="stable")[:, :size], True, axis=1)
    listed[:, [names.index(name) for name in features.schema.levels if name in names]] = True
    kept = np.flatnonzero(listed.any(axis=0))
    return tuple(names[j] for j in kept.tolist()), listed[:, kept]


def _rank_matrix(features: Features, names: tuple[str, ...]) -> tuple[Floats, Ints]:
    """Rank scores, and the group of each column. An indicator spans 50 percentiles.

    The reference level has an indicator too, or its own effect would be penalised once for every other level.
    """
    ranks = rank_scores(features, features.columns(names))
    categorical = tuple(name for name in features.schema.levels if name in names)
    widths = np.ones(len(names), dtype=np.int64)
    for position in sorted(map(names.index, categorical), reverse=True):
        indicators = fit_preprocessor(features, (names[position],)).transform(features).T > 0
        indicators = np.vstack([~indicators.any(axis=0), indicators])
        widths[position] = len(indicators)
        ranks = np.vstack([ranks[:position], len(features) * indicators, ranks[position + 1 :]])
    return ranks, np.repeat(np.arange(len(names)), widths)


def _fit_nets(ranks: Floats, groups: Ints, outcome: Outcome, split: Bools, score: Floats) -> _Nets:
    training = ranks.compress(split, axis=1)
    n, events = max(training.shape[1], 1), np.count_nonzero(outcome.event & split)
    unit = 50 * PER_PERCENTILE / len(split)
    totals = training.sum(axis=1)
    covariance = training @ training.T
    covariance *= n
    covariance -= totals[:, None] * totals
    covariance *= (unit / n) ** 2
    information = max(float(events * (1 - events / n) if outcome.time is None else events), 1)
    z = ranks @ score * (unit / np.sqrt(max(float(score @ score), 1)))
    largest = float(np.abs(z).max(initial=0))
    lassos = (FIRST_LASSO * largest) ** (1 - DEPTH) * min(LAST_LASSO, largest / 4) ** DEPTH
    fits = elastic_nets(covariance, z, lassos, RIDGES / information)
    test = (ranks.compress(~split, axis=1) - totals[:, None] / n) * unit
    return _Nets(groups, covariance, information, fits, test)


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
