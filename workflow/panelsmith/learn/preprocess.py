"""Imputation, indicator columns, percentiles and scaling, learnt from training patients and then frozen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features, Filling
from panelsmith.jit import inner_kernel

MAX_KNOTS = 11


@dataclass(frozen=True, eq=False)
class Knots:
    """Rising `values` of a feature, and the percentile of each among the training patients, with ties counted half.

    Any other value's percentile is linear between the knots, and level beyond them.
    """

    values: Floats
    percentiles: Floats


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Turns the features `names` into a design matrix.

    A numeric feature gives one column. A categorical one gives an indicator for each of its training `levels` but the
    first, which is the commonest; a missing or unseen level counts as that one. A feature with `knots` is
    replaced by its percentile. `fill`, `centre` and `scale` have an entry for each column, and apply after that.
    A gap in one of the `undetected` markers is a reading, and its fill lies below every training value.
    """

    names: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]
    fill: Floats
    centre: Floats
    scale: Floats
    knots: Mapping[str, Knots] = field(default_factory=dict)
    undetected: tuple[str, ...] = ()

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
        x = _encode(features, self.names, self.levels, self.knots)
        _standardise(x, self.fill, self.centre, self.scale)
        return x

    def imputed(self, features: Features) -> Bools:
        """(patients, names): where a value is filled in."""
        missing = features.missing(self.names)
        return missing | np.isnan(_recode(features, self.names, self.levels)) if self.levels else missing


def fit_preprocessor(features: Features, names: tuple[str, ...], *, percentiles: bool = False) -> Preprocessor:
    """The features' own fills or else medians, then means and standard deviations. A constant column becomes exactly 0.

    With `percentiles`, each numeric feature is first replaced by its percentile.
    """
    known = features.schema.levels
    levels = {name: _levels_by_count(features, name) for name in names if name in known} if known else {}
    knots = _fit_knots(features, [name for name in names if name not in levels]) if percentiles else {}
    columns = _encode(features, names, levels, knots).T.copy() if levels or knots else features.by_feature(names)
    columns.sort()
    moments = np.empty((3, len(columns)))
    _moments(columns, moments)
    preprocessor = Preprocessor(names, levels, moments[0], moments[1], moments[2], knots)
    return _with_fills(preprocessor, features, filling) if (filling := features.store.filling) else preprocessor


def only_filling(features: Features, names: tuple[str, ...], medians: Floats) -> Preprocessor:
    """Leaves markers on their own scales."""
    preprocessor = Preprocessor(names, {}, medians, np.zeros(len(names)), np.ones(len(names)))
    return _with_fills(preprocessor, features, filling) if (filling := features.store.filling) else preprocessor


def _with_fills(preprocessor: Preprocessor, features: Features, filling: Filling) -> Preprocessor:
    """A new patient's gap is to get the value that a training patient's got."""
    names, fill = preprocessor.names, preprocessor.fill.copy()
    place = features.columns(names)[preprocessor.groups if preprocessor.levels else slice(None)]
    markers = np.flatnonzero(place < len(filling.fill))
    fill[markers] = filling.fill[place[markers]]
    for column in markers if preprocessor.knots else ():
        if curve := preprocessor.knots.get(features.schema.markers[place[column]]):
            fill[column] = np.interp(fill[column], curve.values, curve.percentiles)
    undetected = tuple(features.schema.markers[j] for j in place[markers][filling.low[place[markers]]].tolist())
    return replace(preprocessor, fill=fill, undetected=undetected)


def _fit_knots(features: Features, names: list[str]) -> dict[str, Knots]:
    columns = features.by_feature(names)
    columns.sort()
    values, percentiles = np.empty((2, len(names), MAX_KNOTS))
    counts = [_place_knots(*rows) for rows in zip(columns, values, percentiles, strict=True)]
    return {names[j]: Knots(values[j, :count], percentiles[j, :count]) for j, count in enumerate(counts) if count}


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


def _encode(
    features: Features, names: tuple[str, ...], levels: Mapping[str, tuple[str, ...]], knots: Mapping[str, Knots]
) -> Floats:
    x = _recode(features, names, levels)
    for name, curve in knots.items():
        column = x[:, names.index(name)]
        column[:] = np.interp(column, curve.values, curve.percentiles)
    if not levels:
        return x
    blocks = [
        x[:, [j]] == np.arange(1, len(levels[name])) if name in levels else x[:, [j]] for j, name in enumerate(names)
    ]
    return np.ascontiguousarray(np.hstack(blocks), dtype=np.float64)


@inner_kernel
def _place_knots(column: Floats, values: Floats, percentiles: Floats) -> int:
    """Space knots evenly among the distinct values of a sorted column, so that a heap of zeros takes only one."""
    seen = distinct = 0
    while seen < len(column) and not np.isnan(column[seen]):
        distinct += seen == 0 or column[seen] > column[seen - 1]
        seen += 1
    placed = passed = start = 0
    for end in range(1, seen + 1):
        if end == seen or column[end] > column[start]:
            if passed * (len(values) - 1) >= placed * (distinct - 1):
                values[placed] = column[start]
                percentiles[placed] = 50 * (start + end) / seen
                placed += 1
            start = end
            passed += 1
    return placed


@inner_kernel
def _moments(columns: Floats, out: Floats) -> None:
    """Write the fill, centre and scale of sorted (columns, patients) values to the three rows of `out`."""
    n = columns.shape[1]
    for j in range(len(columns)):
        count, total = 0, 0.0
        while count < n and not np.isnan(columns[j, count]):
            total += columns[j, count]
            count += 1
        fill = centre = (columns[j, (count - 1) // 2] + columns[j, count // 2]) / 2 if count else 0.0
        scale = 1.0
        if count and columns[j, 0] < columns[j, count - 1]:
            centre = (total + (n - count) * fill) / n
            squares = (n - count) * (fill - centre) * (fill - centre)
            for i in range(count):
                squares += (columns[j, i] - centre) * (columns[j, i] - centre)
            scale = np.sqrt(squares / (n - 1))
        out[0, j] = fill
        out[1, j] = centre
        out[2, j] = scale


@inner_kernel
def _standardise(x: Floats, fill: Floats, centre: Floats, scale: Floats) -> None:
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            x[i, j] = ((fill[j] if np.isnan(x[i, j]) else x[i, j]) - centre[j]) / scale[j]
