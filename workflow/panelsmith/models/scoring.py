"""New patients, scored by frozen models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Texts
from panelsmith.cohort import CLASS, UNKNOWN, Cohort, Features
from panelsmith.config.source import Source
from panelsmith.findings import Findings, merge
from panelsmith.ingest.records import Reading
from panelsmith.learn.model import Model
from panelsmith.learn.normalise import Normaliser, normalised
from panelsmith.messages import Note, counted, listing, naming
from panelsmith.models.case_mix import explained_by_mix
from panelsmith.models.drift import compare_distributions
from panelsmith.models.frozen import FrozenModels
from panelsmith.models.matching import Matched, match_cohort
from panelsmith.models.patients import recognise
from panelsmith.models.rescale import RESCALED, rescaled
from panelsmith.models.time_units import compare_follow_up
from panelsmith.names import COMPARATORS, OTHER_SCALE, OTHER_TIME_UNIT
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
    return {
        name: f"the file lacks {len(own):,} of its {counted(len(frozen.models[name].names), 'marker')}"
        for name, own in _resting_on(frozen, cohort.features.store.absent).items()
    }


def _resting_on(frozen: FrozenModels, features: Collection[str]) -> dict[str, list[str]]:
    """The models that cannot do without these features, each with those that it uses."""
    found, features = {}, set(features)
    for place, (name, model) in enumerate(frozen.models.items()):
        own = [each for each in model.names if each in features]
        if own and place and name in COMPARATORS and isinstance(model, Model):
            lacked, squares = np.array([each in features for each in model.preprocessor.names]), model.weights**2
            # Its covariates are not among these, and it can spare none.
            if len(own) == lacked.sum() <= SPARE * len(lacked) and lacked @ squares <= SPARE * squares.sum():
                continue
        if own:
            found[name] = own
    return found


def units_in_doubt(compared: Findings) -> bool:
    """Those of a feature that a model needs, or of the follow-up, by `compare_with_training`."""
    if (drift := compared.tables.get("drift")) is None:
        return False
    return bool((((drift["flag"] == OTHER_SCALE) & drift["in_panel"]) | (drift["flag"] == OTHER_TIME_UNIT)).any())


def _other_scale(compared: Findings) -> list[str]:
    drift = compared.tables.get("drift")
    return [] if drift is None else list(drift["marker"][drift["flag"] == OTHER_SCALE])


def without_doubted(predictions: pd.DataFrame, frozen: FrozenModels, compared: Findings) -> pd.DataFrame:
    """A model that rests on values in other units gives no score, since its calls would be confident and wrong."""
    resting = _resting_on(frozen, _other_scale(compared))
    if not resting:
        return predictions
    reasons = predictions["model"].map(
        {name: f"the units of {listing(own)} are in doubt" for name, own in resting.items()}
    )
    kept = {column: predictions[column].where(reasons.isna()) for column in ("score", "probability", "call")}
    return predictions.assign(**kept, no_call_reason=reasons.fillna(predictions.get("no_call_reason", "")))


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
    # An unseen level would count there as a missing value.
    known = cohort.take(~unseen)
    compared = compare_with_training(name, known, frozen, source.horizon, source.same_units) if known else Findings()
    table, doubted = without_doubted(table, frozen, compared), units_in_doubt(compared)
    if not doubted and (resting := _resting_on(frozen, _other_scale(compared))):
        # Only models that stand beside the headline are left. The cohort is evaluated as if it lacked their markers.
        store = replace(cohort.features.store, absent=(*cohort.features.store.absent, *_other_scale(compared)))
        cohort = replace(cohort, features=Features(store, cohort.features.rows))
        for model, own in resting.items():
            text = f"The model '{model}' gives no score, as the units of {listing(own)} are in doubt."
            notes.append(Note(text).of_cohort(name))
    left_out = {
        f"{'a' if by_id else 'the same values as a'} training patient (scored only)": trained,
        "a level that training lacked": unseen,
        "neither case nor control (scored only)": cohort.annotations.get(CLASS, np.full(len(cohort), "")) != "",
        "no outcome (scored only)": cohort.status == UNKNOWN,
        "a copy of another row (scored only)": np.zeros_like(trained) if reading.repeats is None else reading.repeats,
        "units in doubt": np.full(len(cohort), doubted),
    }
    reasons = np.select(list(left_out.values()), list(left_out), "")
    unfit = reasons != ""
    read = {**reading.tables, "matches": matched.matches}
    parts = [
        Findings(read).of_cohort(name),
        Findings({"excluded": pd.DataFrame({"id": cohort.ids[unfit], "reason": reasons[unfit]})}).of_cohort(name),
    ]
    return ScoredCohort(cohort, ~unfit, table[list(COLUMNS)], merge([Findings(notes=tuple(notes)), *parts, compared]))


def compare_with_training(
    name: str, cohort: Cohort, frozen: FrozenModels, horizon: float | None, same_units: bool = False
) -> Findings:
    """The checks of every cohort that the models were not fitted to: drift, units and scarce features."""
    training, explained = frozen.training.distributions, set(frozen.needed) - set(frozen.used)
    if frozen.normaliser:
        # The models take out each sample's overall level, so a unit that all markers share does no harm.
        medians = dict(zip(training.names, training.median.tolist(), strict=True))
        reference = tuple(medians.get(marker) or None for marker in frozen.training.schema.markers)
        cohort = normalised(cohort, Normaliser("quotient", frozen.normaliser.logarithms, reference))
    explained |= set(explained_by_mix(cohort, frozen))
    features = compare_distributions(name, cohort.features, training, frozen.needed, explained, same_units=same_units)
    return merge(
        [features, compare_follow_up(name, cohort, frozen.training.follow_up, None if same_units else horizon)]
    )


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
