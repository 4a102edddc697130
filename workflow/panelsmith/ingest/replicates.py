"""Replicates: their averages, the blank ones, and those that nobody declared."""

import hashlib
from collections.abc import Sequence

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.config.source import Ihc
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.table import Table

# Sparse peaks and IHC scores can all be 0 by right. This many cannot, nor can a replicate of a sample that shows ten.
_NEVER_ALL_ZERO = 100
_SELDOM_ALL_ZERO = 10
_VARIED = 6
# The chance of a whole row, were the markers independent. It leaves room for their correlation and a million pairs.
_UNMISTAKABLE = 1e-15


def number_groups(*keys: Sequence[object]) -> tuple[Ints, Ints]:
    """Number the distinct combinations of `keys`. Gives each row's group, and each group's first row."""
    numbers: dict[tuple[object, ...], int] = {}
    groups = np.array([numbers.setdefault(key, len(numbers)) for key in zip(*keys, strict=True)], dtype=np.int64)
    return groups, np.unique(groups, return_index=True)[1]


def is_first(*keys: Sequence[object]) -> Bools:
    """Whether each row is the first with its combination of `keys`."""
    groups, first = number_groups(*keys)
    return np.equal(first[groups], np.arange(len(groups)))


def refuse_repeats(table: Table, keys: Sequence[Sequence[object]], what: str, remedy: str, problems: Problems) -> None:
    groups, first = number_groups(*keys)
    kind = "column" if table.transposed else "row"
    problems.add_each(
        np.flatnonzero(first[groups] != np.arange(len(groups))),
        lambda row: (
            f"{table.place(row)}: repeats the {what} of {kind} {table.row_numbers[first[groups[row]]]} "
            f"({', '.join(str(key[row]) for key in keys if key[row])}). {remedy}"
        ),
    )


def group_means(values: Floats, groups: Ints, count: int) -> Floats:
    """The (count, columns) means of the rows of each group, skipping NaN. Rows of group -1 are left out.

    Values are added in rising order, so that the order of rows does not change even the last bit.
    """
    means = np.full((count, values.shape[1]), np.nan)
    rows = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
    sizes = np.bincount(groups[rows], minlength=count)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        if size == 1:
            means[alike] = values[rows[starts[alike]]]
            continue
        stack = values[rows[starts[alike] + np.arange(size)[:, None]]]
        stack.sort(axis=0)
        total, present = np.zeros(stack.shape[1:]), np.zeros(stack.shape[1:])
        for layer in stack:
            total += np.nan_to_num(layer)
            present += ~np.isnan(layer)
        means[alike] = total / np.where(present > 0, present, np.nan)
    return means


def combine(values: Floats, groups: Ints, count: int, ihc: Ihc) -> Floats:
    """From the cores or replicates of a patient to one value: as `group_means`, by the summary in `ihc.cores`."""
    import pandas as pd

    if ihc.cores == "mean":
        return group_means(values, groups, count)
    return np.array(pd.DataFrame(values).groupby(groups).agg(ihc.cores).reindex(range(count)), dtype=np.float64)


def all_zero(values: Floats, groups: Ints) -> tuple[Bools, Bools]:
    """The rows of zeros alone that must be failed measurements, and those that only may be."""
    zeros = np.count_nonzero(values == 0, axis=1)
    signals = np.count_nonzero(~np.isnan(values), axis=1) - zeros
    richest = np.zeros(groups.max() + 2, dtype=np.int64)
    np.maximum.at(richest, groups, signals)
    flat = (groups >= 0) & (signals == 0) & (zeros >= _SELDOM_ALL_ZERO)
    failed = flat & ((zeros >= _NEVER_ALL_ZERO) | (richest[groups] >= _SELDOM_ALL_ZERO))
    return failed, flat & ~failed


def find_copies(values: Floats, order: Ints) -> Bools:
    """The rows that repeat one earlier in `order`, and are too varied for that to be chance."""
    seen: set[bytes] = set()
    copies = np.zeros(len(values), dtype=np.bool_)
    for row in order:
        digest = hashlib.blake2b(values[row].tobytes()).digest()
        copies[row] = digest in seen
        seen.add(digest)
    if copies.any():
        copies &= unmistakable(values) | (distinct_values(values) >= _VARIED) | _finely_measured(values)
    return copies


def _finely_measured(values: Floats) -> Bools:
    """The rows with three markers that have fractions, and in which different rows hardly ever tie."""
    rows = np.unique(np.nan_to_num(values[:, :_NEVER_ALL_ZERO]), axis=0)
    fine = np.array([len(np.unique(column)) >= max(3, 0.9 * len(rows)) for column in rows.T], dtype=np.bool_)
    return np.asarray(np.count_nonzero(values[:, :_NEVER_ALL_ZERO][:, fine] % 1 > 0, axis=1) >= 3)


def unmistakable(values: Floats) -> Bools:
    """The rows of a (patients, markers) matrix that no other patient would share by chance."""
    log_chance = np.zeros(len(values))
    for column in values.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        log_chance += np.where(np.isnan(column), 0, np.log(counts[value] / len(values)))
        if log_chance.max() < np.log(_UNMISTAKABLE):
            break
    # Related markers are often all high together, so a row of one or two values proves nothing.
    return np.asarray((log_chance < np.log(_UNMISTAKABLE)) & (distinct_values(values) > 2))


def distinct_values(values: Floats) -> Ints:
    return np.array([len(np.unique(row[~np.isnan(row)])) for row in values], dtype=np.int64)
