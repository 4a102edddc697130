"""Who the patients of each cohort are, and what they lack."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats
from panelsmith.cohort import COMPETING, NEGATIVE, POSITIVE, UNKNOWN, Cohort
from panelsmith.findings import Findings
from panelsmith.metrics.association import compare_counts, compare_values
from panelsmith.metrics.kaplan_meier import aalen_johansen
from panelsmith.metrics.variables import gaps, level_counts, values_of

CLASSES = {POSITIVE: "case", NEGATIVE: "control"}
ENDINGS = {POSITIVE: "event", NEGATIVE: "censored", COMPETING: "competing event"}
HORIZON_LABELS = {POSITIVE: "event by the horizon", NEGATIVE: "no event by the horizon", UNKNOWN: "censored before it"}
# A number with so few values, such as a grade or a yes/no code, is described by counts.
MOST_CODES = 5


class _Row(NamedTuple):
    cohort: str
    variable: str
    level: str = ""
    n: int = 0
    percent: float = np.nan
    median: float = np.nan
    q1: float = np.nan
    q3: float = np.nan
    missing: int = 0
    p: float = np.nan


def characteristics(cohorts: Mapping[str, Cohort], horizon: float | None) -> Findings:
    """`characteristics`: cohort, variable, level, n, percent, median, q1, q3, missing, p.

    The variables are "patients"; "class", or "outcome", "follow-up" (by reverse Kaplan-Meier) and "at the horizon";
    each covariate; and "batch". A category has a row for each level in every cohort, with the percent of the patients
    who have a value. A number has one row with its quartiles. `p` compares a cohort with training, so it stands in the
    rows of "validation" and of new cohorts.
    `missing`: cohort, marker, missing, fraction, for the features that some patient lacks.
    """
    rows = [_Row(name, "patients", n=len(cohort)) for name, cohort in cohorts.items()]
    rows += _outcomes(cohorts, horizon)
    schemas = [cohort.features.schema for cohort in cohorts.values()]
    for covariate in dict.fromkeys(name for schema in schemas for name in schema.covariates):
        rows += _covariate(cohorts, covariate)
    batches = {name: Counter(cohort.batch.tolist()) for name, cohort in cohorts.items() if cohort.batch is not None}
    rows += _categories(cohorts, "batch", batches, sorted(set().union(*batches.values())))
    table = pd.DataFrame(rows, columns=_Row._fields)
    return Findings({"characteristics": table, "missing": _missing(cohorts)})


def _compared(name: str, names: Mapping[str, object]) -> bool:
    return "training" in names and name not in ("training", "pooled")


def _outcomes(cohorts: Mapping[str, Cohort], horizon: float | None) -> Iterator[_Row]:
    words = CLASSES if horizon is None else ENDINGS
    counts = {name: Counter(map(words.__getitem__, cohort.status.tolist())) for name, cohort in cohorts.items()}
    seen = [word for code, word in words.items() if code != COMPETING or any(c[word] for c in counts.values())]
    yield from _categories(cohorts, "class" if horizon is None else "outcome", counts, seen)
    if horizon is None:
        return
    for name, cohort in cohorts.items():
        curve = aalen_johansen(cohort.follow_up, (cohort.status == NEGATIVE).astype(np.int64))
        q1, median, q3 = (curve.time_to(share) for share in (0.75, 0.5, 0.25))
        yield _Row(name, "follow-up", n=len(cohort), median=median, q1=q1, q3=q3)
    labels = {name: Counter(HORIZON_LABELS[code] for code in c.labels(horizon).tolist()) for name, c in cohorts.items()}
    yield from _categories(cohorts, "at the horizon", labels, list(HORIZON_LABELS.values()))


def _covariate(cohorts: Mapping[str, Cohort], variable: str) -> Iterator[_Row]:
    if any(variable in cohort.features.schema.levels for cohort in cohorts.values()):
        counts = {name: Counter(level_counts(cohort, variable)) for name, cohort in cohorts.items()}
        return _categories(cohorts, variable, counts, sorted(set().union(*counts.values())))
    values = {name: values_of(cohort, variable) for name, cohort in cohorts.items()}
    known = {name: column[~np.isnan(column)] for name, column in values.items()}
    codes = np.unique(np.concatenate(list(known.values())))
    if 0 < len(codes) <= MOST_CODES and (codes == codes.round()).all():
        counts = {name: Counter(str(int(code)) for code in column) for name, column in known.items()}
        return _categories(cohorts, variable, counts, [str(int(code)) for code in codes])
    return _numbers(cohorts, variable, known)


def _categories(
    cohorts: Mapping[str, Cohort], variable: str, counts: Mapping[str, Counter[str]], levels: list[str]
) -> Iterator[_Row]:
    tallies = {name: [count[level] for level in levels] for name, count in counts.items()}
    for name, tally in tallies.items():
        p = compare_counts(np.array([tallies["training"], tally])).p if _compared(name, tallies) else np.nan
        known = sum(tally)
        for level, n in zip(levels, tally, strict=True):
            percent = 100 * n / known if known else np.nan
            yield _Row(name, variable, level, n, percent, missing=len(cohorts[name]) - known, p=p)


def _numbers(cohorts: Mapping[str, Cohort], variable: str, known: Mapping[str, Floats]) -> Iterator[_Row]:
    for name, values in known.items():
        q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else [np.nan] * 3
        p = compare_values([known["training"], values]).p if _compared(name, known) else np.nan
        missing = len(cohorts[name]) - len(values)
        yield _Row(name, variable, n=len(values), median=median, q1=q1, q3=q3, missing=missing, p=p)


def _missing(cohorts: Mapping[str, Cohort]) -> pd.DataFrame:
    rows = [
        (name, marker, count, count / len(cohort))
        for name, cohort in cohorts.items()
        for marker, count in zip(cohort.features.schema.names, gaps(cohort).sum(axis=1).tolist(), strict=True)
        if count
    ]
    return pd.DataFrame(rows, columns=["cohort", "marker", "missing", "fraction"])
