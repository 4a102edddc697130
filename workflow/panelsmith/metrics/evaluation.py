"""The tables of evidence on a set of models, from one cohort or from nested validation."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from panelsmith.cohort import Cohort
from panelsmith.config.methods import Evidence
from panelsmith.evaluation_sets import BY_BATCH, EvaluationSet, Role
from panelsmith.findings import Findings
from panelsmith.messages import Note, listing
from panelsmith.metrics.batch import is_confounded
from panelsmith.metrics.calibration import THRESHOLDS, RiskGroup, net_benefit, risk_groups
from panelsmith.metrics.estimates import Outcomes, SplitScores
from panelsmith.metrics.intervals import wald
from panelsmith.metrics.performance import Measure, as_nested, class_shortfall, has_probabilities, measures, within
from panelsmith.metrics.roc import Concordance, JoinedRoc, Ranking, Roc, harrell
from panelsmith.names import BASELINE, TREAT_ALL
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.sampling import generator

EVENT_QUANTILES = np.linspace(0.1, 0.9, 9)


def evaluate_cohort(
    among: EvaluationSet,
    cohort: Cohort,
    predictions: Mapping[str, Prediction | HeldOut],
    *,
    horizon: float | None,
    evidence: Evidence,
    seed: int,
    within_batches: bool = False,
    empty: Collection[str] = (),
) -> Findings:
    """Judge models, the headline first, on patients with a known outcome. docs/outputs.md has the tables.

    A resampled set has `HeldOut` predictions. Its values are means over the splits, and its intervals are for the
    frozen models, but for the `empty` ones. It compares only models with the same splits. A table that has nothing to
    show has its columns and no rows.

    The estimate within batches is given where the outcome differs between them, or on request.
    """
    name, nested = among.name, among.role is Role.RESAMPLED
    held_out = {model: said if isinstance(said, HeldOut) else said.in_splits() for model, said in predictions.items()}
    outcomes = Outcomes.at(cohort, horizon)
    if not nested:
        outcomes = outcomes.with_bootstrap(horizon, evidence.bootstrap, generator(seed, "bootstrap"))
    at_times = {} if horizon is None else {time: Outcomes.at(cohort, time) for time in _times(cohort, horizon)}
    concordances, performance, curves, groups, benefits, time_aucs = {}, {}, {}, {}, {}, {}
    within_batches = among != BY_BATCH and cohort.batch is not None and (within_batches or is_confounded(cohort))
    for model, splits in held_out.items():
        scored = SplitScores.of(outcomes, splits)
        ranking = Ranking.of(scored.split, scored.score)
        roc = Roc(ranking, scored.case, scored.weight)
        concordances[model] = {"auc": roc.concordance(scored)}
        if horizon is not None:
            concordances[model]["c_index"] = harrell(scored)
            time_aucs[model] = list(_time_aucs(scored, ranking, at_times))
        joined = JoinedRoc(scored, roc.area, evidence.specificity) if roc.defined.any() else None
        own = [*measures(scored, concordances[model], joined, evidence), *_panel_measures(splits)]
        own += within(scored, batches=within_batches)
        performance[model] = [as_nested(measure, empty=model in empty) for measure in own] if nested else own
        if joined:
            curves[model] = joined.curve().tolist()
        if has_probabilities(scored) and not class_shortfall(scored):
            groups[model] = risk_groups(scored)
            benefit = net_benefit(scored.probability, scored.case, scored.weight * scored.part)
            benefits[model] = np.c_[THRESHOLDS, benefit].tolist()
    if benefits:
        benefit = net_benefit(np.ones(len(cohort)), outcomes.case, outcomes.weight)
        benefits[TREAT_ALL] = np.c_[THRESHOLDS, benefit].tolist()
    tables = {
        "performance": _table(name, performance, Measure._fields),
        "differences": _differences(name, held_out, concordances, empty),
        "roc": _table(name, curves, ("fpr", "tpr")),
        "calibration": _table(name, groups, RiskGroup._fields),
        "decision_curve": _table(name, benefits, ("threshold", "net_benefit")),
    }
    if horizon is not None:
        tables["time_auc"] = _table(name, time_aucs, ("time", "auc"))
    if nested:
        stability = {model: _selection_frequencies(splits.panels) for model, splits in held_out.items()}
        tables["stability"] = _table(name, stability, ("marker", "frequency"))
    return Findings(tables, tuple(_notes(name, performance)))


def _table(name: str, rows: Mapping[str, Iterable[Sequence[object]]], columns: Sequence[str]) -> pd.DataFrame:
    records = [(model, name, *row) for model, own in rows.items() for row in own]
    return pd.DataFrame(records, columns=["model", "cohort", *columns])


def _times(cohort: Cohort, horizon: float) -> list[float]:
    events = cohort.follow_up[cohort.case]
    return sorted({horizon, *np.quantile(events, EVENT_QUANTILES, method="nearest")}) if len(events) else []


def _time_aucs(
    scored: SplitScores, ranking: Ranking, at_times: Mapping[float, Outcomes]
) -> Iterator[tuple[float, float]]:
    for time, outcomes in at_times.items():
        roc = Roc(ranking, outcomes.case[scored.patient], outcomes.weight[scored.patient])
        if roc.defined.any():
            yield time, roc.area


def _panel_measures(held_out: HeldOut) -> Iterator[Measure]:
    if held_out.panels:
        sizes = np.array([len(panel) for panel in held_out.panels])
        yield Measure("empty_fraction", float(np.mean(sizes == 0)))
        yield Measure("panel_size", float(sizes.mean()))


def _selection_frequencies(panels: Sequence[Sequence[str]]) -> list[tuple[str, float]]:
    counts = Counter(marker for panel in panels for marker in panel)
    return [(marker, counts[marker] / len(panels)) for marker in sorted(counts, key=lambda m: (-counts[m], m))]


def _differences(
    name: str,
    held_out: Mapping[str, HeldOut],
    concordances: Mapping[str, Mapping[str, Concordance]],
    empty: Collection[str],
) -> pd.DataFrame:
    models = list(held_out)
    pairs = [(models[0], other) for other in models[1:]]
    if BASELINE in models:
        pairs += [(model, BASELINE) for model in models[1:] if model != BASELINE]
    rows = []
    for model, reference in pairs:
        if not np.array_equal(held_out[model].test, held_out[reference].test):
            continue
        for metric, own in concordances[model].items():
            difference, variance = own.estimate.less(concordances[reference][metric].estimate)
            if not own.has_error or model in empty or reference in empty:
                variance = 0
            p = math.erfc(abs(difference) / math.sqrt(2 * variance)) if variance > 0 else math.nan
            rows.append((name, model, reference, metric, *wald(difference, variance), p))
    return pd.DataFrame(rows, columns=["cohort", "model", "reference", "metric", "value", "low", "high", "p"])


def _notes(name: str, performance: Mapping[str, Sequence[Measure]]) -> Iterator[Note]:
    models_by_reason: dict[str, dict[str, None]] = {}
    for model, own in performance.items():
        for measure in own:
            if measure.note:
                models_by_reason.setdefault(measure.note, {})[model] = None
            if measure.metric == "no_call_fraction" and 0 < measure.value < 1:
                yield Note(
                    f"In '{name}', {model} made no call for {100 * measure.value:.3g}% of predictions. "
                    "Sensitivity, specificity, accuracy and predictive values leave those out."
                )
    for reason, models in models_by_reason.items():
        yield Note(f"In '{name}', some measures of {listing(models)} cannot be estimated: {reason}.")
