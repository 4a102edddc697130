"""The Wilcoxon screen, with Benjamini-Hochberg control of false discoveries. See docs/selection.md."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.config.methods import Screen
from panelsmith.diagnosis.rank_sum import RankSums, rank_sum_tests
from panelsmith.diagnosis.signed_rank import grouped_tests
from panelsmith.metrics.fdr import benjamini_hochberg

# A marker might pass, and so is worth an exact p-value, when its asymptotic one is under this multiple of the FDR.
MIGHT_PASS = 2.0


class Screened(NamedTuple):
    """An entry for each marker. `q` is NaN for one that was left out as too often missing."""

    tests: RankSums
    q: Floats
    selected: Bools


def screen(features: Features, case: Bools, settings: Screen, groups: Ints | None = None) -> tuple[str, ...]:
    """The markers that pass, in order of name. Their gaps have been filled."""
    # An open screen passes a marker whatever its p-value.
    selected = screen_markers(features, case, settings, groups, exact=settings.fdr < 1, every_p=False).selected
    return tuple(compress(features.schema.markers, selected.tolist()))


def screen_markers(
    features: Features,
    case: Bools,
    settings: Screen,
    groups: Ints | None = None,
    *,
    exact: bool = True,
    every_p: bool = True,
) -> Screened:
    """Without `exact`, every p-value is asymptotic. Without `every_p`, so are those that cannot change who passes."""
    usable = filling.usable[: len(filling.fill)] if (filling := features.store.filling) else True

    def q_of(p: Floats) -> Floats:
        return benjamini_hochberg(np.where(usable, p, np.nan))

    def doubtful(least: Floats, most: Floats) -> Bools:
        return (q_of(least) <= settings.fdr) & (q_of(most) > settings.fdr)

    exact_below = MIGHT_PASS * settings.fdr if exact else 0.0
    if groups is None:
        tests = rank_sum_tests(features, case, exact_below=exact_below, doubtful=None if every_p else doubtful)
    else:
        tests = grouped_tests(features, case, groups, exact_below=exact_below)
    q = q_of(tests.p)
    return Screened(tests, q, (q <= settings.fdr) & ~tests.constant)
