"""The panel's members, described. Nothing here rests on fewer than FEWEST_DESCRIBED patients."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats
from panelsmith.cohort import NEGATIVE, POSITIVE, Cohort
from panelsmith.findings import FEWEST_DESCRIBED
from panelsmith.metrics.association import compare_values
from panelsmith.metrics.incidence import observed_share
from panelsmith.metrics.variables import level_counts, values_of

QUANTILES = {"p10": 0.1, "q1": 0.25, "median": 0.5, "q3": 0.75, "p90": 0.9}
MOST_BANDS = 10


def _quantiles(values: Floats) -> list[float]:
    known = values[~np.isnan(values)]
    enough = len(known) >= FEWEST_DESCRIBED
    return [len(known), *(np.quantile(known, list(QUANTILES.values())) if enough else [np.nan] * len(QUANTILES))]


def distributions(cohort: Cohort, panel: Sequence[str], horizon: float | None) -> pd.DataFrame:
    """Of the values that were measured: in all, and by class or by the state at the horizon."""
    labels = cohort.labels(horizon)
    groups = {"all": np.full(len(cohort), True), "positive": labels == POSITIVE, "negative": labels == NEGATIVE}
    rows = [
        (marker, group, *_quantiles(values[own]), int(np.isnan(values[own]).sum()))
        for marker, values in zip(panel, cohort.features.matrix(panel).T, strict=True)
        for group, own in groups.items()
    ]
    return pd.DataFrame(rows, columns=["marker", "group", "n", *QUANTILES, "missing"])


def relations(cohort: Cohort, panel: Sequence[str]) -> pd.DataFrame:
    """Spearman's correlation with each number, and the quantiles in each level of a category, with Kruskal-Wallis."""
    rows = [
        {"marker": marker, "covariate": covariate, **row}
        for marker in panel
        for covariate in cohort.features.schema.covariates
        for row in _relation(cohort, values_of(cohort, marker), covariate)
    ]
    table = pd.DataFrame(rows, columns=["marker", "covariate", "level", "n", *QUANTILES, "rho", "p"])
    # Both tests take every row for a patient of their own.
    return table if cohort.groups is None else table.assign(p=np.nan)


def _relation(cohort: Cohort, values: Floats, covariate: str) -> Iterator[dict[str, object]]:
    from scipy.stats import spearmanr

    column, levels = values_of(cohort, covariate), cohort.features.schema.levels.get(covariate)
    if levels:
        by_level = {level: values[column == levels.index(level)] for level in level_counts(cohort, covariate)}
        p = compare_values(list(by_level.values())).p
        for level, own in by_level.items():
            yield {"level": level, "p": p, **dict(zip(("n", *QUANTILES), _quantiles(own), strict=True))}
        return
    both = np.array([values, column])[:, ~np.isnan(values) & ~np.isnan(column)]
    varies = both.shape[1] >= FEWEST_DESCRIBED and np.ptp(both, axis=1).all()
    test = dict(zip(("rho", "p"), spearmanr(both[0], both[1]), strict=True)) if varies else {}
    yield {"level": "", "n": both.shape[1], **test}


def profiles(cohort: Cohort, panel: Sequence[str], score: Floats, horizon: float | None) -> pd.DataFrame:
    """Each member's mean percentile in bands of the `score`. A heat map of single patients would be their rows."""
    percentiles = pd.DataFrame(cohort.features.matrix(panel), columns=list(panel)).rank()
    percentiles = 100 * (percentiles - 0.5) / percentiles.count()
    count, rows = min(len(cohort) // FEWEST_DESCRIBED, MOST_BANDS), list[tuple[object, ...]]()
    for band, members in enumerate(np.array_split(score.argsort(kind="stable"), count) if count > 1 else [], start=1):
        own, values = cohort.take(np.isin(np.arange(len(cohort)), members)), percentiles.iloc[members]
        risk = observed_share(own, horizon)
        means = values.mean().where(values.count() >= FEWEST_DESCRIBED)
        rows += [(band, len(own), risk, marker, mean) for marker, mean in means.items()]
    return pd.DataFrame(rows, columns=["band", "n", "observed", "marker", "percentile"])
