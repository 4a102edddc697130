"""How the patients that each model calls high and low risk fared."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Ints
from panelsmith.cohort import Cohort
from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import NESTED, TRAINING, EvaluationSet
from panelsmith.findings import Findings
from panelsmith.metrics.incidence import reaches
from panelsmith.metrics.intervals import Interval
from panelsmith.metrics.kaplan_meier import Curve, curve_table, group_curves
from panelsmith.predictions import NO_CALL, HeldOut, Prediction
from panelsmith.prognosis.logrank_shuffles import two_group_p


def survival_tables(
    cohorts: Mapping[EvaluationSet, Cohort],
    predictions: Mapping[EvaluationSet, Mapping[str, Prediction]],
    nested_calls: Mapping[str, Ints],
    nested_p: Mapping[str, float],
    study: PrognosisStudy,
) -> Findings:
    """`predictions` is by cohort and then model, and the next two by model. Patients with no call are left out.

    `kaplan_meier`: model, cohort, group, time, survival, low, high, at_risk, events, censored, competing. The number at
    risk at any time is that of the first row at or after it, and 0 past the last.
    `risk_groups`: model, cohort, group, n, events, survival (at the horizon), low, high, median.
    `performance`: model, cohort, metric (logrank_p, breslow_p), value, low, high.

    The cohort "nested" has no intervals, and only those log-rank tests that permutations gave.
    """
    curves: dict[tuple[str, str, str], Curve] = {}
    tests = []
    for among, cohort in cohorts.items():
        for model, prediction in predictions.get(among, {}).items():
            called, high = cohort.take(prediction.call != NO_CALL), prediction.call[prediction.call != NO_CALL] == 1
            curves |= {(model, among.name, group): curve for group, curve in group_curves(called, high).items()}
            for metric in "logrank_p", "breslow_p":
                p = two_group_p(called, high, breslow=metric == "breslow_p", optimistic=among.optimistic)
                tests.append((model, among.name, metric, p, np.nan, np.nan))
    tests += [(model, NESTED.name, "logrank_p", p, np.nan, np.nan) for model, p in nested_p.items()]
    for model, call in nested_calls.items():
        for group, curve in group_curves(cohorts[TRAINING].take(call != NO_CALL), call[call != NO_CALL] == 1).items():
            no_band = np.full(len(curve.time), np.nan)
            curves[model, NESTED.name, group] = replace(curve, low=no_band, high=no_band)

    horizon, groups = study.survival.horizon, []
    short = {among.name for among, cohort in cohorts.items() if not reaches(cohort, horizon)}
    for (model, name, group), curve in curves.items():
        survival = Interval() if name in short else curve.at(horizon)
        groups.append((model, name, group, curve.at_risk[0], curve.events.sum(), *survival, curve.time_to(0.5)))
    tables = {
        "kaplan_meier": curve_table(curves, "model"),
        "risk_groups": pd.DataFrame(
            groups, columns=["model", "cohort", "group", "n", "events", "survival", "low", "high", "median"]
        ),
        "performance": pd.DataFrame(tests, columns=["model", "cohort", "metric", "value", "low", "high"]),
    }
    return Findings(tables)


def majority_call(held_out: HeldOut) -> Ints:
    """Each patient's commoner call among the folds that held them out; high risk on a tie."""
    high, low = ((held_out.test & (held_out.call == call)).sum(axis=0) for call in (1, 0))
    return np.where(high + low > 0, high >= low, NO_CALL)
