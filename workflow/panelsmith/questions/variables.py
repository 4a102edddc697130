"""An annotation as levels, which mean the same in every cohort."""

from collections.abc import Iterable, Iterator

import numpy as np

from panelsmith.arrays import Bools, Floats, Texts
from panelsmith.cohort import Cohort
from panelsmith.ingest.annotations import numbers_of
from panelsmith.ingest.level_order import level_key
from panelsmith.ingest.spelling import fold, meaning, respell
from panelsmith.messages import listing
from panelsmith.metrics.characteristics import MOST_CODES

MOST_LEVELS = 12


def annotation(cohort: Cohort, name: str) -> Texts:
    """All missing in a cohort that lacks the column."""
    return cohort.annotations.get(name, np.full(len(cohort), ""))


def measurement(cohort: Cohort, name: str) -> Floats | None:
    """None for labels, and for a few numbers that serve as such."""
    numbers = numbers_of(annotation(cohort, name))
    return numbers if numbers is not None and len(np.unique(numbers[~np.isnan(numbers)])) > MOST_CODES else None


def levels(cohort: Cohort, name: str, first: Cohort) -> dict[str, Bools]:
    """Who has each level, as spelt in the `first` cohort. A measurement is cut at its median there."""
    if (known := measurement(first, name)) is None:
        return labels(cohort, name, first)
    if (numbers := numbers_of(annotation(cohort, name))) is None:
        return {}
    cut = float(f"{np.nanmedian(known):g}")
    halves = {f"≤ {cut:g}": numbers <= cut, f"> {cut:g}": numbers > cut}
    return {level: members for level, members in halves.items() if members.any()}


def labels(cohort: Cohort, name: str, first: Cohort) -> dict[str, Bools]:
    own = np.array(respell(annotation(cohort, name).tolist(), set(annotation(first, name).tolist())), dtype=np.str_)
    return {level: own == level for level in sorted(set(own.tolist()) - {""}, key=level_key)}


def has_level(cohort: Cohort, name: str, level: str) -> Bools:
    return np.array([meaning(each) == meaning(level) for each in annotation(cohort, name).tolist()], dtype=np.bool_)


def level_problems(found: Iterable[str], name: str, key: str) -> Iterator[str]:
    if len(names := list(found)) > MOST_LEVELS:
        yield (
            f"'{name}' in `{key}` has over {MOST_LEVELS} levels: {listing(map(repr, names))}. Merge them in the file "
            "or, in a column of numbers, correct the cells that hold none."
        )
    elif len(names) < 2:
        yield f"'{name}' in `{key}` does not divide the patients, as it has fewer than 2 levels. Remove it there."


def fitted_columns(cohort: Cohort, names: Iterable[str], key: str) -> Iterator[str]:
    features = set(map(fold, cohort.features.schema.names))
    for name in (name for name in names if fold(name) in features):
        yield f"'{name}' is in `{key}`, so no score may be made from it. Remove it from `markers`, or `exclude` it."
