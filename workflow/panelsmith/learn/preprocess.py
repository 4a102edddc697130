"""Imputation, indicator columns and scaling, learnt from training patients and then frozen."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.jit import kernel


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Turns the features `names` into a design matrix.

    A numeric feature gives one column. A categorical one gives an indicator for each of its training `levels` but the
    first, which is the commonest; a missing or unseen level counts as that one. `fill`, `centre` and `scale` have an
    entry for each column.
    """

    names: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]
    fill: Floats
    centre: Floats
    scale: Floats

    @property
    def terms(self) -> tuple[str, ...]:
        """The name of each column."""
        return tuple(term for name in self.names for term in self._terms_of(name))

    @property
    def groups(self) -> Ints:
        """For each column, the index of its feature in `names`."""
        return np.repeat(np.arange(len(self.names)), [len(self._terms_of(name)) for name in self.names])

    def _terms_of(self, name: str) -> list[str]:
        return [f"{name}: {level}" for level in self.levels[name][1:]] if name in self.levels else [name]

    def transform(self, features: Features) -> Floats:
        return _standardise(_encode(features, self.names, self.levels), self.fill, self.centre, self.scale)

    def imputed(self, features: Features) -> Bools:
        """(patients, names): where a value is filled in."""
        return np.isnan(_recode(features, self.names, self.levels))


def fit_preprocessor(features: Features, names: tuple[str, ...]) -> Preprocessor:
    """Medians, then means and standard deviations. A constant column becomes exactly 0."""
    known = features.schema.levels
    levels = {name: _levels_by_count(features, name) for name in names if name in known} if known else {}
    fill, centre, scale = _moments(_encode(features, names, levels))
    return Preprocessor(names, levels, fill, centre, scale)


def _levels_by_count(features: Features, name: str) -> tuple[str, ...]:
    codes = features.matrix([name])[:, 0]
    seen, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return tuple(features.schema.levels[name][int(code)] for code in seen[np.argsort(-counts, kind="stable")])


def _recode(features: Features, names: tuple[str, ...], levels: Mapping[str, tuple[str, ...]]) -> Floats:
    """The raw matrix, with each level as its index in `levels`, or NaN where it is not there."""
    x = features.matrix(names)
    for name, kept in levels.items():
        codes = x[:, names.index(name)]
        lookup = [kept.index(level) if level in kept else np.nan for level in features.schema.levels[name]]
        codes[:] = np.array([*lookup, np.nan])[np.nan_to_num(codes, nan=-1).astype(np.int64)]
    return x


def _encode(features: Features, names: tuple[str, ...], levels: Mapping[str, tuple[str, ...]]) -> Floats:
    x = _recode(features, names, levels)
    if not levels:
        return x
    blocks = [
        x[:, [j]] == np.arange(1, len(levels[name])) if name in levels else x[:, [j]] for j, name in enumerate(names)
    ]
    return np.ascontiguousarray(np.hstack(blocks), dtype=np.float64)


@kernel
def _moments(x: Floats) -> tuple[Floats, Floats, Floats]:
    n, p = x.shape
    fill, centre, scale, seen = np.zeros(p), np.zeros(p), np.ones(p), np.empty(n)
    for j in range(p):
        count, total, low, high = 0, 0.0, np.inf, -np.inf
        for i in range(n):
            if not np.isnan(x[i, j]):
                seen[count] = x[i, j]
                count, total, low, high = count + 1, total + x[i, j], min(low, x[i, j]), max(high, x[i, j])
        if count > 0:
            fill[j] = centre[j] = np.median(seen[:count])
        if low < high:
            centre[j] = (total + (n - count) * fill[j]) / n
            squares = (n - count) * (fill[j] - centre[j]) ** 2
            for i in range(count):
                squares += (seen[i] - centre[j]) ** 2
            scale[j] = np.sqrt(squares / (n - 1))
    return fill, centre, scale


@kernel
def _standardise(x: Floats, fill: Floats, centre: Floats, scale: Floats) -> Floats:
    """In place."""
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            x[i, j] = ((fill[j] if np.isnan(x[i, j]) else x[i, j]) - centre[j]) / scale[j]
    return x
