"""The univariate table: each feature at its frozen cutoff, in each cohort."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import TRAINING, EvaluationSet
from panelsmith.findings import Findings
from panelsmith.messages import progress
from panelsmith.metrics.fdr import benjamini_hochberg
from panelsmith.metrics.incidence import reaches
from panelsmith.metrics.kaplan_meier import Curve, aalen_johansen, curve_table, group_curves, spread
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.ratios import fit_ratios
from panelsmith.metrics.roc import Ranking
from panelsmith.prognosis.cutoffs import class_weights
from panelsmith.prognosis.frozen_cutoff import Cutoff
from panelsmith.prognosis.logrank_shuffles import two_group_p

# There is a curve for each feature, cohort and group, so each is kept to what a small figure can show.
MOST_POINTS = 150


class _Row(NamedTuple):
    marker: str
    cohort: str
    cutoff: float
    level: str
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


class _Roc(NamedTuple):
    fpr: Floats
    tpr: Floats
    cutoff_point: int


def cutoff_tables(
    cutoffs: Sequence[Cutoff], cohorts: Mapping[EvaluationSet, Cohort], study: PrognosisStudy
) -> Findings:
    """Three tables, each from the patients who have a value for the feature.

    `cutoffs`: marker, cohort, cutoff (or, for a categorical covariate, level), direction, n_high, n_low, auc, hr, low,
    high, p, p_corrected, q, significant, optimistic, method, note. `hr` is always high against low. `direction` is the
    group at higher risk in training, and orients the ROC curve. `p` is the log-rank test, stratified by batch. `q`
    comes from `p_corrected` in training and from `p` elsewhere; "pooled" has none.
    `marker_roc`: marker, cohort, fpr, tpr, is_cutoff.
    `marker_survival`: as `kaplan_meier` of `survival_tables`, by marker. Long curves of both kinds are thinned.
    """
    horizon, rows = study.survival.horizon, []
    rocs: dict[tuple[str, str], _Roc] = {}
    curves: dict[tuple[str, str, str], Curve] = {}
    for among, whole in cohorts.items():
        name, weights = among.name, class_weights(whole, horizon) * reaches(whole, horizon)
        for cutoff in progress(cutoffs, f"univariate table, {name}"):
            row = _Row(cutoff.marker, name, np.nan if cutoff.value is None else cutoff.value, cutoff.level or "")
            values = cutoff.measure(whole)
            measured = ~np.isnan(values)
            if cutoff.threshold is None or not measured.any():
                rows.append(row._replace(note=cutoff.note or "not measured in this cohort"))
                continue
            cohort, values = whole.take(measured), values[measured]
            row = _compare(row, cutoff, among, cohort, (values >= cutoff.threshold).astype(np.float64), study.cox.ties)
            for group, curve in group_curves(cohort, values >= cutoff.threshold, aalen_johansen).items():
                curves[cutoff.marker, name, group] = curve.thinned(MOST_POINTS)
            if weights[measured].any(axis=0).all():
                roc = rocs[cutoff.marker, name] = _roc(values, weights[measured], cutoff.threshold, cutoff.direction)
                row = row._replace(auc=float(np.trapezoid(roc.tpr, roc.fpr)))
            rows.append(row)

    table = pd.DataFrame(rows, columns=_Row._fields).astype({"n_high": "Int64", "n_low": "Int64"})
    tested = table.p_corrected.where(table.cohort.isin([each.name for each in cohorts if each.optimistic]), table.p)
    table["q"] = tested.groupby(table.cohort).transform(lambda p: benjamini_hochberg(p.to_numpy(dtype=np.float64)))
    table["significant"] = table.q <= study.cutoffs.alpha
    return Findings(
        {"cutoffs": table, "marker_roc": _roc_table(rocs), "marker_survival": curve_table(curves, "marker")}
    )


def _compare(row: _Row, cutoff: Cutoff, among: EvaluationSet, cohort: Cohort, high: Floats, ties: Ties) -> _Row:
    optimistic = among.optimistic and not cutoff.fixed
    fit = fit_ratios(cohort, high[:, None], ties)
    ratio, p = fit.ratio(0), two_group_p(cohort, high > 0, optimistic=optimistic)
    # Allowing for the search never makes a result stronger, though permutation noise might.
    corrected = float(np.maximum(p, cutoff.p_corrected or 0.0)) if among == TRAINING else np.nan
    reversed_ = not among.optimistic and (ratio.value < 1 if cutoff.direction == "high" else ratio.value > 1)
    notes = [ratio.note, "the effect is opposite to that in training" if reversed_ else ""]
    return row._replace(
        direction=cutoff.direction,
        n_high=high.sum(),
        n_low=len(high) - high.sum(),
        hr=ratio.value,
        low=ratio.low,
        high=ratio.high,
        p=p,
        p_corrected=corrected,
        optimistic=optimistic,
        method=fit.method,
        note="; ".join(filter(None, notes)),
    )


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
