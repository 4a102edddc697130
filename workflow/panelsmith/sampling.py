"""Seeded draws of patients. A split is a mask that is True for its training patients.

Rows that share a number in `groups` are drawn together.
"""

import zlib
from collections.abc import Callable

import numpy as np

from panelsmith.arrays import Bools, Ints


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """A random stream of its own for each purpose, so that no draw depends on which others were made."""
    return np.random.default_rng([seed, *(zlib.crc32(str(part).encode()) for part in purpose)])


def training_size(size: int, fraction: float) -> int:
    return round(fraction * size)


def holdout_splits(
    strata: Ints, fraction: float, count: int, rng: np.random.Generator, groups: Ints | None = None
) -> Bools:
    """(count, patients) masks, each with round(fraction × size) of every stratum.

    Groups fall into many strata. One so small that rounding would put it all on one side is rounded at random.
    """
    strata, group_of = _whole(strata, groups)
    keys = rng.random((count, len(strata)))
    splits = np.zeros(keys.shape, dtype=np.bool_)
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        sizes = np.full((count, 1), size := training_size(len(members), fraction))
        if groups is not None and size in (0, len(members)):
            sizes = np.floor(fraction * len(members) + rng.random((count, 1)))
        np.put_along_axis(splits, members[keys[:, members].argsort(axis=1)], np.arange(len(members)) < sizes, axis=1)
    return splits.take(group_of, axis=1)


def fold_splits(strata: Ints, folds: int, rng: np.random.Generator, groups: Ints | None = None) -> Bools:
    """(folds, patients) masks of one stratified cross-validation."""
    strata, group_of = _whole(strata, groups)
    fold = np.empty(len(strata), dtype=np.int64)
    fold[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return np.asarray(fold[group_of] != np.arange(folds)[:, None])


def shuffle_within(blocks: Ints, rng: np.random.Generator, groups: Ints | None = None) -> Ints:
    """A permutation of the patients that keeps each in their own block.

    A group changes places whole, with one that has as many rows in each block, and is shuffled inside.
    """
    order = np.empty(len(blocks), dtype=np.int64)
    if groups is None:
        order[np.argsort(blocks, kind="stable")] = np.lexsort((rng.random(len(blocks)), blocks))
        return order
    kinds, group_of = interchangeable(blocks, groups)
    moved = shuffle_within(kinds, rng)[group_of]
    order[np.lexsort((blocks, moved))] = np.lexsort((rng.random(len(blocks)), blocks, group_of))
    return order


def interchangeable(blocks: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """A number for each group, equal for those with as many rows in each block; and each row's group, from 0."""
    return _kinds(blocks, groups, alike=np.asarray)


def _whole(strata: Ints, groups: Ints | None) -> tuple[Ints, Ints]:
    """The stratum of each group, which is the set of its rows' strata, and the group of each row."""
    return (strata, np.arange(len(strata))) if groups is None else _kinds(strata, groups, alike=np.sign)


def _kinds(labels: Ints, groups: Ints, alike: Callable[[Ints], Ints]) -> tuple[Ints, Ints]:
    """Numbers the groups by `alike` of their counts of each label. Also the group of each row, counted from 0."""
    group_of, label_of = np.unique_inverse(groups)[1], np.unique_inverse(labels)[1]
    counts = np.zeros((group_of.max() + 1, label_of.max() + 1), dtype=np.int64)
    np.add.at(counts, (group_of, label_of), 1)
    return np.unique(alike(counts), axis=0, return_inverse=True)[1].ravel(), group_of
