"""The Wilcoxon screen, with Benjamini-Hochberg control of false discoveries. See docs/selection.md."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Features
from panelsmith.config.methods import Screen
from panelsmith.diagnosis.rank_sum import RankSums, rank_sum_tests
from panelsmith.metrics.fdr import benjamini_hochberg

# A marker might pass, and so is worth an exact p-value, when its asymptotic one is under this multiple of the FDR.
MIGHT_PASS = 2.0


class Screened(NamedTuple):
    """An entry for each marker. `q` is NaN for one that was left out as too often missing."""

    tests: RankSums
    q: Floats
    selected: Bools


def screen(features: Features, case: Bools, settings: Screen, max_missing: float) -> tuple[str, ...]:
    """The markers that pass, in order of name."""
    # An open screen passes a marker whatever its p-value.
    selected = screen_markers(features, case, settings, max_missing, exact=settings.fdr < 1).selected
    return tuple(compress(features.schema.markers, selected.tolist()))


def screen_markers(
    features: Features, case: Bools, settings: Screen, max_missing: float, *, exact: bool = True
) -> Screened:
    """The screen's figures. Without `exact`, every p-value is asymptotic."""
    tests = rank_sum_tests(features, case, exact_below=MIGHT_PASS * settings.fdr if exact else 0.0)
    missing = tests.n_missing / len(features)
    q = benjamini_hochberg(np.where((missing <= max_missing) & (missing < 1), tests.p, np.nan))
    return Screened(tests, q, (q <= settings.fdr) & ~tests.constant)
