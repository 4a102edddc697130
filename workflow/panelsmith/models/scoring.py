"""New patients, scored by frozen models."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools
from panelsmith.cohort import UNKNOWN, Cohort
from panelsmith.config.source import Source
from panelsmith.findings import Findings, merge
from panelsmith.ingest.reading import Reading
from panelsmith.messages import Note, naming
from panelsmith.models.drift import compare_distributions
from panelsmith.models.frozen import FrozenModels
from panelsmith.models.matching import match_cohort
from panelsmith.models.patients import recognise
from panelsmith.predictions import NO_CALL, Prediction


@dataclass(frozen=True, eq=False)
class ScoredCohort:
    """`cohort` has the training schema. `counts` marks those fit for a validation: new patients with an outcome."""

    cohort: Cohort
    counts: Bools
    predictions: pd.DataFrame
    findings: Findings


def predict(frozen: FrozenModels, cohort: Cohort) -> dict[str, Prediction]:
    return {name: model.predict(cohort.features) for name, model in frozen.models.items()}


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
    unknown = (cohort.status == UNKNOWN) & ~trained
    table = prediction_table(cohort, predict(frozen, cohort)).assign(in_training=np.tile(trained, len(frozen.models)))
    notes = [note.of_cohort(name) for note in (*reading.notes, *matched.notes)]
    if trained.any():
        text = (
            f"{trained.sum():,} of the {len(cohort):,} patients in cohort '{name}' trained the models. "
            "They are scored, but count in no validation figure."
        )
        notes.append(Note(text, "warning"))
    unfit = trained | unknown
    reasons = np.where(trained, "a training patient (scored only)", "no outcome (scored only)")
    read = {**reading.tables, "matches": matched.matches}
    parts = [
        Findings(read).of_cohort(name),
        Findings({"excluded": pd.DataFrame({"id": cohort.ids[unfit], "reason": reasons[unfit]})}).of_cohort(name),
        compare_distributions(name, cohort.features, frozen.training.distributions, frozen.needed),
    ]
    return ScoredCohort(cohort, ~unfit, table, merge([Findings(notes=tuple(notes)), *parts]))
