"""The univariate table: each feature at its frozen cutoff, in each cohort."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_FLOOR, Context
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import TRAINING, EvaluationSet, set_named
from panelsmith.findings import Findings
from panelsmith.messages import progress
from panelsmith.metrics.fdr import benjamini_hochberg
from panelsmith.metrics.incidence import reaches
from panelsmith.metrics.kaplan_meier import Curve, aalen_johansen, curve_table, group_curves, spread
from panelsmith.metrics.ratios import Fit, fit_ratios
from panelsmith.metrics.roc import Ranking
from panelsmith.prognosis.cutoffs import class_weights
from panelsmith.prognosis.frozen_cutoff import Cutoff
from panelsmith.prognosis.logrank_shuffles import two_group_p

# The features whose curves a report draws, and those whose rows it shows. Every feature has its test.
MOST_DRAWN, MOST_FITTED = 40, 300
# A curve is kept to what a small figure can show.
MOST_POINTS = 150


class _Row(NamedTuple):
    marker: str
    cohort: str
    cutoff: float
    level: str = ""
    direction: str = ""
    n_high: float = np.nan
    n_low: float = np.nan
    auc: float = np.nan
    hr: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    p_corrected: float = np.nan
    q: float = np.nan
    significant: bool = False
    optimistic: bool = False
    method: str = ""
    note: str = ""
    rounded: float = np.nan


class _Roc(NamedTuple):
    fpr: Floats
    tpr: Floats
    cutoff_point: int


def cutoff_tables(
    cutoffs: Sequence[Cutoff], cohorts: Mapping[EvaluationSet, Cohort], study: PrognosisStudy
) -> Findings:
    """Three tables, each from the patients who have a value for the feature.

    `cutoffs`: marker, cohort, cutoff (or, for a categorical covariate, level), direction, n_high, n_low, auc, hr, low,
    high, p, p_corrected, q, significant, optimistic, method, note, rounded. `hr` is always high against low.
    `direction` is the group at higher risk in training, and orients the ROC curve. `p` is the log-rank test, stratified
    by batch. `q` comes from `p_corrected` in training and from `p` elsewhere; "pooled" has none.
    `marker_roc`: marker, cohort, fpr, tpr, is_cutoff.
    `marker_survival`: as `kaplan_meier` of `survival_tables`, by marker. Long curves of both kinds are thinned.
    """
    horizon, ties = study.survival.horizon, study.cox.ties
    weights = {among: class_weights(whole, horizon) * reaches(whole, horizon) for among, whole in cohorts.items()}
    rounded = {cutoff.marker: _rounded(cutoff, cohorts.values()) for cutoff in cutoffs}
    rows = {
        (cutoff.marker, among): _test(cutoff, among, whole, weights[among])._replace(rounded=rounded[cutoff.marker])
        for among, whole in cohorts.items()
        for cutoff in progress(cutoffs, f"univariate table, {among.name}")
    }

    def strongest(among: EvaluationSet, count: int) -> set[str]:
        tested = (row for (_, own), row in rows.items() if own == among and row.direction)
        return {row.marker for row in sorted(tested, key=lambda r: (np.nan_to_num(r.p, nan=2), r.marker))[:count]}

    rocs: dict[tuple[str, str], _Roc] = {}
    curves: dict[tuple[str, str, str], Curve] = {}
    first = next(iter(cohorts))
    drawn, leading = strongest(first, MOST_DRAWN), strongest(first, MOST_FITTED)
    for among, whole in cohorts.items():
        fitted = leading | strongest(among, MOST_FITTED) | set(whole.features.schema.covariates)
        for cutoff in (each for each in cutoffs if rows[each.marker, among].direction):
            marker, row = cutoff.marker, rows[cutoff.marker, among]
            if marker not in fitted and not cutoff.fixed:
                rows[marker, among] = row._replace(note=f"no hazard ratio: not among the {MOST_FITTED} smallest p")
                continue
            cohort, high, roc = _divide(cutoff, whole, weights[among])
            rows[marker, among] = _with_ratio(
                row, fit_ratios(cohort, high[:, None].astype(np.float64), ties), rows.get((marker, TRAINING))
            )
            if marker in drawn:
                rocs |= {(marker, among.name): roc} if roc else {}
                for group, curve in group_curves(cohort, high, aalen_johansen).items():
                    curves[marker, among.name, group] = curve.thinned(MOST_POINTS)

    table = pd.DataFrame(rows.values(), columns=_Row._fields).astype({"n_high": "Int64", "n_low": "Int64"})
    tested = table.p_corrected.where(table.cohort.isin([each.name for each in cohorts if each.optimistic]), table.p)
    table["q"] = tested.groupby(table.cohort).transform(lambda p: benjamini_hochberg(p.to_numpy(dtype=np.float64)))
    table["significant"] = table.q <= study.cutoffs.alpha
    return Findings(
        {"cutoffs": table, "marker_roc": _roc_table(rocs), "marker_survival": curve_table(curves, "marker")}
    )


def _rounded(cutoff: Cutoff, cohorts: Iterable[Cohort]) -> float:
    """The cutoff in the fewest digits, from three, that put every patient on the same side."""
    if (value := cutoff.value) is None or cutoff.fixed:
        return np.nan if value is None else value
    values = np.concatenate([cutoff.measure(cohort) for cohort in cohorts])
    below = values[values < value].max(initial=-np.inf)
    shorter = (float(Context(digits, ROUND_FLOOR).create_decimal(repr(value))) for digits in range(3, 17))
    return next((each for each in shorter if each > below), value)


def _divide(cutoff: Cutoff, whole: Cohort, weights: Floats) -> tuple[Cohort, Bools, _Roc | None]:
    """The patients who have a value, which of them are high, and their ROC curve if they have both outcomes."""
    assert cutoff.threshold is not None
    values = cutoff.measure(whole)
    measured = ~np.isnan(values)
    values, weights = values[measured], weights[measured]
    roc = _roc(values, weights, cutoff.threshold, cutoff.direction) if weights.any(axis=0).all() else None
    return whole.take(measured), values >= cutoff.threshold, roc


def _test(cutoff: Cutoff, among: EvaluationSet, whole: Cohort, weights: Floats) -> _Row:
    row = _Row(cutoff.marker, among.name, np.nan if cutoff.value is None else cutoff.value, level=cutoff.level or "")
    if cutoff.threshold is None or np.isnan(cutoff.measure(whole)).all():
        return row._replace(note=cutoff.note or "not measured in this cohort")
    (cohort, high, roc), optimistic = _divide(cutoff, whole, weights), among.optimistic and not cutoff.fixed
    p = two_group_p(cohort, high, optimistic=optimistic)
    return row._replace(
        direction=cutoff.direction,
        n_high=high.sum(),
        n_low=len(high) - high.sum(),
        auc=float(np.trapezoid(roc.tpr, roc.fpr)) if roc else np.nan,
        p=p,
        # Allowing for the search never makes a result stronger, though permutation noise might.
        p_corrected=float(np.maximum(p, cutoff.p_corrected or 0.0)) if among == TRAINING else np.nan,
        optimistic=optimistic,
    )


def _with_ratio(row: _Row, fit: Fit, trained: _Row | None) -> _Row:
    """Only an effect that training showed can reverse. `direction` names a side even where there was none."""
    ratio = fit.ratio(0)
    if trained:
        reversed_ = trained.low > 1 > ratio.value or trained.high < 1 < ratio.value
    else:
        reversed_ = ratio.high < 1 if row.direction == "high" else ratio.low > 1
    reversed_ = reversed_ and not set_named(row.cohort).optimistic
    notes = [ratio.note, "the effect is opposite to that in training" if reversed_ else ""]
    note = "; ".join(filter(None, notes))
    return row._replace(hr=ratio.value, low=ratio.low, high=ratio.high, method=fit.method, note=note)


def _roc(values: Floats, weights: Floats, threshold: float, direction: str) -> _Roc:
    sign = 1 if direction == "high" else -1
    ranking = Ranking.of(np.zeros(len(values), dtype=np.int64), sign * values)
    tpr, fpr = (np.append(0, ranking.rates(weight).reached) for weight in weights.T)
    called = (sign * ranking.level_score >= threshold) == (direction == "high")
    return _Roc(fpr, tpr, int(called.sum()))


def _roc_table(rocs: Mapping[tuple[str, str], _Roc]) -> pd.DataFrame:
    rows = [
        (marker, cohort, roc.fpr[point], roc.tpr[point], point == roc.cutoff_point)
        for (marker, cohort), roc in rocs.items()
        for point in sorted({*spread(len(roc.fpr), MOST_POINTS).tolist(), roc.cutoff_point})
    ]
    return pd.DataFrame(rows, columns=["marker", "cohort", "fpr", "tpr", "is_cutoff"])
