"""Who the patients of each cohort are, and what they lack."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import COMPETING, NEGATIVE, POSITIVE, UNKNOWN, Cohort
from panelsmith.evaluation_sets import TRAINING, VALIDATION, EvaluationSet
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.metrics.association import compare_counts, compare_values
from panelsmith.metrics.kaplan_meier import aalen_johansen
from panelsmith.metrics.variables import gaps, level_counts, values_of

CLASSES = {POSITIVE: "case", NEGATIVE: "control"}
ENDINGS = {POSITIVE: "event", NEGATIVE: "censored", COMPETING: "competing event"}
HORIZON_LABELS = {POSITIVE: "event by the horizon", NEGATIVE: "no event by the horizon", UNKNOWN: "censored before it"}
# A number with so few values, such as a grade or a yes/no code, is described by counts.
MOST_CODES = 5


Cohorts = Mapping[EvaluationSet, Cohort]


class _Row(NamedTuple):
    cohort: EvaluationSet
    variable: str
    level: str = ""
    n: int = 0
    percent: float = np.nan
    median: float = np.nan
    q1: float = np.nan
    q3: float = np.nan
    missing: int = 0
    p: float = np.nan


def characteristics(cohorts: Cohorts, horizon: float | None) -> Findings:
    """The tables `characteristics` and `missing`.

    The variables are "patients"; "sets" of related rows; "class", or "outcome", "follow-up" (by reverse Kaplan-Meier)
    and "at the horizon"; each covariate; and "batch".

    A category has a row for each level in every cohort, with the percent of the patients
    who have a value. A number has one row with its quartiles. `p` compares a cohort with training, so it stands in the
    rows of "validation" and of new cohorts.
    """
    rows = [_Row(among, "patients", n=len(cohort)) for among, cohort in cohorts.items()]
    rows += [
        _Row(among, "sets", n=len(np.unique(cohort.groups)))
        for among, cohort in cohorts.items()
        if cohort.groups is not None
    ]
    rows += _outcomes(cohorts, horizon)
    rows += _baseline(cohorts)
    table = pd.DataFrame([(row.cohort.name, *row[1:]) for row in rows], columns=_Row._fields)
    return Findings({"characteristics": table, "missing": _missing(cohorts)})


def group_characteristics(cohort: Cohort, groups: Mapping[str, Bools]) -> pd.DataFrame:
    """The rows of `characteristics` for the covariates and batch, in two groups. The second's `p` compares them.

    It is empty where a group is too small to describe.
    """
    # The first stands where training does, as what the other is compared with.
    names = dict(zip((TRAINING, VALIDATION), groups, strict=True))
    cohorts = {among: cohort.take(groups[name]) for among, name in names.items()}
    rows = list(_baseline(cohorts)) if min(map(len, cohorts.values())) >= FEWEST_DESCRIBED else []
    sizes = [_Row(among, "patients", n=len(own)) for among, own in cohorts.items() if rows]
    return pd.DataFrame([(names[row.cohort], *row[1:]) for row in sizes + rows], columns=["group", *_Row._fields[1:]])


def _baseline(cohorts: Cohorts) -> Iterator[_Row]:
    schemas = [cohort.features.schema for cohort in cohorts.values()]
    for covariate in dict.fromkeys(name for schema in schemas for name in schema.covariates):
        yield from _covariate(cohorts, covariate)
    batches = {among: Counter(cohort.batch.tolist()) for among, cohort in cohorts.items() if cohort.batch is not None}
    yield from _categories(cohorts, "batch", batches, sorted(set().union(*batches.values())))


def _compared(among: EvaluationSet, names: Mapping[EvaluationSet, object], cohort: Cohort) -> bool:
    """These tests take every row for a patient of their own."""
    return TRAINING in names and not among.optimistic and cohort.groups is None


def _outcomes(cohorts: Cohorts, horizon: float | None) -> Iterator[_Row]:
    words = CLASSES if horizon is None else ENDINGS
    counts = {among: Counter(map(words.__getitem__, cohort.status.tolist())) for among, cohort in cohorts.items()}
    seen = [word for code, word in words.items() if code != COMPETING or any(c[word] for c in counts.values())]
    yield from _categories(cohorts, "class" if horizon is None else "outcome", counts, seen)
    if horizon is None:
        return
    for among, cohort in cohorts.items():
        curve = aalen_johansen(cohort.follow_up, (cohort.status == NEGATIVE).astype(np.int64))
        q1, median, q3 = (curve.time_to(share) for share in (0.75, 0.5, 0.25))
        yield _Row(among, "follow-up", n=len(cohort), median=median, q1=q1, q3=q3)
    labels = {
        among: Counter(HORIZON_LABELS[code] for code in c.labels(horizon).tolist()) for among, c in cohorts.items()
    }
    yield from _categories(cohorts, "at the horizon", labels, list(HORIZON_LABELS.values()))


def _covariate(cohorts: Cohorts, variable: str) -> Iterator[_Row]:
    if any(variable in cohort.features.schema.levels for cohort in cohorts.values()):
        counts = {among: Counter(level_counts(cohort, variable)) for among, cohort in cohorts.items()}
        listed = (level for cohort in cohorts.values() for level in cohort.features.schema.levels.get(variable, ()))
        held = [level for level in dict.fromkeys(listed) if any(count[level] for count in counts.values())]
        return _categories(cohorts, variable, counts, held)
    values = {among: values_of(cohort, variable) for among, cohort in cohorts.items()}
    known = {among: column[~np.isnan(column)] for among, column in values.items()}
    codes = np.unique(np.concatenate(list(known.values())))
    if 0 < len(codes) <= MOST_CODES and (codes == codes.round()).all():
        counts = {among: Counter(str(int(code)) for code in column) for among, column in known.items()}
        return _categories(cohorts, variable, counts, [str(int(code)) for code in codes])
    return _numbers(cohorts, variable, known)


def _categories(
    cohorts: Cohorts, variable: str, counts: Mapping[EvaluationSet, Counter[str]], levels: list[str]
) -> Iterator[_Row]:
    tallies = {among: [count[level] for level in levels] for among, count in counts.items()}
    for among, tally in tallies.items():
        compared = _compared(among, tallies, cohorts[among])
        p = compare_counts(np.array([tallies[TRAINING], tally])).p if compared else np.nan
        known = sum(tally)
        for level, n in zip(levels, tally, strict=True):
            percent = 100 * n / known if known else np.nan
            yield _Row(among, variable, level, n, percent, missing=len(cohorts[among]) - known, p=p)


def _numbers(cohorts: Cohorts, variable: str, known: Mapping[EvaluationSet, Floats]) -> Iterator[_Row]:
    for among, values in known.items():
        q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else [np.nan] * 3
        p = compare_values([known[TRAINING], values]).p if _compared(among, known, cohorts[among]) else np.nan
        missing = len(cohorts[among]) - len(values)
        yield _Row(among, variable, n=len(values), median=median, q1=q1, q3=q3, missing=missing, p=p)


def _missing(cohorts: Cohorts) -> pd.DataFrame:
    rows = [
        (among.name, marker, count, count / len(cohort))
        for among, cohort in cohorts.items()
        for marker, count in zip(cohort.features.schema.names, gaps(cohort).sum(axis=1).tolist(), strict=True)
        if count
    ]
    return pd.DataFrame(rows, columns=["cohort", "marker", "missing", "fraction"])
