"""New patients, scored by frozen models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Texts
from panelsmith.cohort import CLASS, UNKNOWN, Cohort
from panelsmith.config.source import Source
from panelsmith.findings import Findings, merge
from panelsmith.ingest.records import Reading
from panelsmith.learn.model import Model
from panelsmith.learn.normalise import normalised
from panelsmith.messages import Note, counted, naming
from panelsmith.models.case_mix import explained_by_mix
from panelsmith.models.drift import compare_distributions
from panelsmith.models.frozen import FrozenModels
from panelsmith.models.matching import Matched, match_cohort
from panelsmith.models.patients import recognise
from panelsmith.models.rescale import RESCALED, rescaled
from panelsmith.models.time_units import compare_follow_up
from panelsmith.names import COMPARATORS
from panelsmith.predictions import NO_CALL, Prediction

COLUMNS = ("id", "model", "score", "probability", "call", "n_imputed", "in_training", "no_call_reason")
# A model that only stands beside the headline does without this share of its markers, and of their squared weights.
SPARE = 0.05


@dataclass(frozen=True, eq=False)
class ScoredCohort:
    """`cohort` has the training schema, and `predictions` has `COLUMNS`.

    `counts` marks those fit for a validation: new patients with an outcome, whom every model can score.
    """

    cohort: Cohort
    counts: Bools
    predictions: pd.DataFrame
    findings: Findings


def predict(frozen: FrozenModels, cohort: Cohort) -> dict[str, Prediction]:
    """By every model whose markers the cohort has."""
    features, unfit = normalised(cohort, frozen.normaliser).features, _lacked(frozen, cohort)
    return {name: model.predict(features) for name, model in frozen.models.items() if name not in unfit}


def _lacked(frozen: FrozenModels, cohort: Cohort) -> dict[str, str]:
    """The models that rest on columns which the cohort does not have, each with that said in words."""
    absent, reasons = set(cohort.features.store.absent), {}
    for name, model in frozen.models.items():
        if name in COMPARATORS and isinstance(model, Model):
            lacked, squares = np.array([each in absent for each in model.preprocessor.names]), model.weights**2
            if lacked.sum() > SPARE * len(lacked) or lacked @ squares > SPARE * squares.sum():
                reasons[name] = f"the file lacks {lacked.sum():,} of its {counted(len(lacked), 'marker')}"
    return reasons


def prediction_table(cohort: Cohort, predictions: Mapping[str, Prediction]) -> pd.DataFrame:
    """id, model, score, probability, call (1, 0, or empty for no call), n_imputed."""
    table = pd.concat(
        [pd.DataFrame({"id": cohort.ids, "model": name, **vars(each)}) for name, each in predictions.items()],
        ignore_index=True,
    )
    return table.assign(call=table["call"].astype("Int64").mask(table["call"] == NO_CALL))


def score_cohort(name: str, source: Source, reading: Reading, frozen: FrozenModels) -> ScoredCohort:
    with naming(source.data):
        matched = match_cohort(reading.cohort, frozen.training.schema, frozen.needed)
    cohort = matched.cohort
    trained = recognise(cohort, frozen.training.fingerprints)
    if source.rescale:
        with naming(source.data):
            cohort = rescaled(cohort, frozen)
        matched = replace(matched, cohort=cohort, notes=(*matched.notes, RESCALED))
    table = _explained_predictions(matched, frozen).assign(in_training=np.tile(trained, len(frozen.models)))
    notes = [note.of_cohort(name) for note in (*reading.notes, *matched.notes)]
    for model, reason in _lacked(frozen, cohort).items():
        notes.append(Note(f"The model '{model}' gives no score, as {reason}.").of_cohort(name))
    # Without ids, strangers match too where the values are coarse. To count them might let training patients in.
    by_id = any(known.with_id for known in frozen.training.fingerprints)
    if trained.any() and not by_id:
        text = (
            f"{trained.sum():,} of the {len(cohort):,} patients in cohort '{name}' have the same values as a training "
            "patient, and may be that patient. They are scored, but not evaluated. To tell them apart, give each row "
            "an id, set `id` and run the study again."
        )
        notes.append(Note(text, "warning"))
    elif trained.any():
        text = (
            f"{trained.sum():,} of the {len(cohort):,} patients in cohort '{name}' trained the models. "
            "They are scored, but count in no estimate of performance."
        )
        notes.append(Note(text, "warning"))
    if not frozen.training.fingerprints and (cohort.status != UNKNOWN).any():
        text = "A model file from share/ cannot recognise its training patients. Make sure that none is evaluated here."
        notes.append(Note(text, "warning"))
    unseen = _unseen_levels(matched, frozen.needed) != ""
    left_out = {
        f"{'a' if by_id else 'the same values as a'} training patient (scored only)": trained,
        "a level that training lacked": unseen,
        "neither case nor control (scored only)": cohort.annotations.get(CLASS, np.full(len(cohort), "")) != "",
        "no outcome (scored only)": cohort.status == UNKNOWN,
        "a copy of another row (scored only)": np.zeros_like(trained) if reading.repeats is None else reading.repeats,
    }
    reasons = np.select(list(left_out.values()), list(left_out), "")
    unfit = reasons != ""
    read = {**reading.tables, "matches": matched.matches}
    parts = [
        Findings(read).of_cohort(name),
        Findings({"excluded": pd.DataFrame({"id": cohort.ids[unfit], "reason": reasons[unfit]})}).of_cohort(name),
    ]
    # An unseen level would count there as a missing value.
    if len(compared := cohort.take(~unseen)):
        parts.append(compare_with_training(name, compared, frozen, source.horizon))
    return ScoredCohort(cohort, ~unfit, table[list(COLUMNS)], merge([Findings(notes=tuple(notes)), *parts]))


def compare_with_training(name: str, cohort: Cohort, frozen: FrozenModels, horizon: float | None) -> Findings:
    """The checks of every cohort that the models were not fitted to: drift, units and scarce features."""
    explained = explained_by_mix(cohort, frozen)
    features = compare_distributions(name, cohort.features, frozen.training.distributions, frozen.needed, explained)
    return merge([features, compare_follow_up(name, cohort, frozen.training.follow_up, horizon)])


def _explained_predictions(matched: Matched, frozen: FrozenModels) -> pd.DataFrame:
    """A level that training lacked has no weight in a model, and the commonest level is no stand-in for it."""
    cohort, models = matched.cohort, frozen.models
    blank, lacked = Prediction.of(np.full(len(cohort), np.nan)), _lacked(frozen, cohort)
    table = prediction_table(cohort, dict.fromkeys(models, blank) | predict(frozen, cohort))
    reasons = np.concatenate(
        [
            np.full(len(cohort), lacked[name]) if name in lacked else _unseen_levels(matched, model.names)
            for name, model in models.items()
        ]
    )
    sparse = np.where(table["n_imputed"] > 0, "over half of the panel is missing", "the panel is empty")
    table["no_call_reason"] = np.where(table["call"].isna() & (reasons == ""), sparse, reasons)
    table.loc[reasons != "", ["score", "probability", "call"]] = np.nan
    return table


def _unseen_levels(matched: Matched, names: Collection[str]) -> Texts:
    """For each patient, in words, the levels of these columns that training lacked; or ''."""
    columns = {name: levels for name, levels in matched.unseen.items() if name in names}
    found = (
        [f"{name} '{levels[patient]}'" for name, levels in columns.items() if levels[patient]]
        for patient in range(len(matched.cohort))
    )
    return np.array([f"training had no {' or '.join(levels)}" if levels else "" for levels in found], dtype=np.str_)
