"""Columns that give the outcome away: row numbers, run order, and copies of the outcome or of the follow-up time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import POSITIVE

COUNTER = "counts the rows, as a row number or run order does"
OUTCOME = "repeats the outcome"
TIME = "repeats the follow-up time"

# Fewer values than this can fall in any pattern by chance.
_FEWEST = 12
_BY_CHANCE = 1e-4
_STEADY = 0.8
_MOST_CODES = 6
_SLIPS = 0.05
_SAME_ORDER = 0.98
_COLUMNS_AT_ONCE = 2000


def find_leaks(names: Sequence[str], values: Floats, status: Ints, time: Floats | None) -> dict[str, str]:
    """What is wrong with each such column of a (patients, names) matrix, whose rows are in the order of the file."""
    if len(values) < _FEWEST:
        return {}
    found: dict[str, str] = {}
    for start in range(0, len(names), _COLUMNS_AT_ONCE):
        block = values[:, start : start + _COLUMNS_AT_ONCE]
        # The mean of two rows' numbers may end in a half.
        for at in np.flatnonzero(~(2 * block % 1 > 0).any(axis=0)).tolist():
            known = ~np.isnan(block[:, at])
            if _is_counter(block[known, at]):
                found[names[start + at]] = COUNTER
            elif _is_code(block[known, at], status[known] == POSITIVE):
                found[names[start + at]] = OUTCOME
        if time is not None:
            found |= {names[start + at]: TIME for at in np.flatnonzero(_follows(block, time)).tolist()}
    # Where every marker was given as its rank, each looks like a run order.
    ranked = sum(fault == COUNTER for fault in found.values()) > max(3, len(names) / 2)
    return {name: fault for name, fault in found.items() if not (ranked and fault == COUNTER)}


def _is_counter(column: Floats) -> bool:
    """It moves by steady steps or without a break, or fills its range without the ties that chance would bring."""
    if len(column) < _FEWEST:
        return False
    steps = np.diff(column)
    usual = np.median(steps)
    # People numbered from 1 repeat their number. A file that is sorted by a marker has ties too, but uneven steps.
    numbered = column[0] <= 1 and steps.sum() >= _FEWEST - 1 and np.isin(steps, (0, 1)).all()
    if numbered or (steps > 0).all() or (steps < 0).all() or (usual and np.mean(steps == usual) >= _STEADY):
        return True
    if len(np.unique(column)) < len(column):
        return False
    places = np.ptp(column) * (2 if (column % 1).any() else 1) + 1
    return bool(np.log1p(-np.arange(len(column)) / places).sum() < np.log(_BY_CHANCE))


def _is_code(column: Floats, case: Bools) -> bool:
    """A few values, of which one belongs to the cases or to the others, but for a slip or two."""
    codes = np.unique(column)
    if len(column) < 2 * _FEWEST or min(case.sum(), (~case).sum()) < 5 or len(codes) > _MOST_CODES:
        return False
    slips = np.count_nonzero((column == codes[:, None]) != case, axis=1)
    return bool(np.minimum(slips, len(column) - slips).min() <= _SLIPS * min(case.sum(), (~case).sum()))


def _follows(block: Floats, time: Floats) -> Bools:
    """The columns that are the time on any scale, or that equal it in many patients, as another endpoint's does."""
    known = ~np.isnan(block)
    ranks = [pd.DataFrame(each).rank().to_numpy() for each in (block, np.where(known, time[:, None], np.nan))]
    x, t = (np.nan_to_num(each - (known.sum(axis=0) + 1) / 2) for each in ranks)
    ordered = np.abs((x * t).sum(axis=0)) > _SAME_ORDER * np.sqrt((x * x).sum(axis=0) * (t * t).sum(axis=0))
    equal = block == time[:, None]
    often = 3 * equal.sum(axis=0) > known.sum(axis=0)
    often[often] = [len(np.unique(time[each])) >= _FEWEST for each in equal.T[often]]
    return np.asarray((ordered & (known.sum(axis=0) >= _FEWEST)) | often)
