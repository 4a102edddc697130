"""The Wilcoxon screen, with Benjamini-Hochberg control of false discoveries. See docs/selection.md."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.config.methods import Screen
from panelsmith.diagnosis.rank_sum import RankSums, rank_sum_tests
from panelsmith.diagnosis.signed_rank import grouped_tests
from panelsmith.metrics.fdr import benjamini_hochberg, discoveries

# A marker might pass, and so is worth an exact p-value, when its asymptotic one is under this multiple of the FDR.
MIGHT_PASS = 2.0


class Screened(NamedTuple):
    """An entry for each marker. One that was left out as too often missing is not `usable`, and its `q` is NaN."""

    tests: RankSums
    usable: Bools
    selected: Bools

    @property
    def q(self) -> Floats:
        return benjamini_hochberg(np.where(self.usable, self.tests.p, np.nan))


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
    markers, filling = len(features.schema.markers), features.store.filling
    usable = filling.usable[:markers] if filling else np.ones(markers, dtype=np.bool_)

    def passes(p: Floats) -> Bools:
        return discoveries(np.where(usable, p, np.nan), settings.fdr)

    def doubtful(least: Floats, most: Floats) -> Bools:
        return passes(least) & ~passes(most)

    exact_below = MIGHT_PASS * settings.fdr if exact else 0.0
    if groups is None:
        tests = rank_sum_tests(features, case, exact_below=exact_below, doubtful=None if every_p else doubtful)
    else:
        tests = grouped_tests(features, case, groups, exact_below=exact_below)
    return Screened(tests, usable, passes(tests.p) & ~tests.constant)
