"""Carries a new cohort's markers to the scale of training, by percentiles alone. See docs/questions.md."""

from dataclasses import replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort, Features
from panelsmith.messages import InputError, Note
from panelsmith.models.frozen import FrozenModels
from panelsmith.models.landmarks import PERCENTILES

# With fewer, a patient's percentile is mostly the luck of who else was measured.
FEWEST_PATIENTS = 20
RESCALED = Note(
    "Its markers were rescaled to those of training by its own percentiles, without its outcomes. That assumes a like "
    "mix of patients, and makes each score depend on who else was measured, so it does not validate the assay or its "
    "cutoff for a single patient.",
    "warning",
)


def rescaled(cohort: Cohort, frozen: FrozenModels) -> Cohort:
    """Each marker's value becomes the training value at its percentile in `cohort`, which has the training schema."""
    landmarks, schema, summary = frozen.training.landmarks, cohort.features.schema, frozen.training.distributions
    if landmarks is None:
        raise InputError("`rescale` needs the training percentiles, which this model file lacks. Fit the model again.")
    refuse_few(cohort)
    x, members = cohort.features.matrix(schema.names), (own for each in frozen.models.values() for own in each.members)
    undetected = {name for member in members for name in member.preprocessor.undetected}
    missing = dict(zip(summary.names, summary.missing, strict=True))
    for column, name in enumerate(schema.markers):
        if name not in landmarks.markers:
            x[:, column] = np.nan
        elif name in missing:
            below = missing[name] if name in undetected else None
            x[:, column] = _carried(x[:, column], landmarks.markers[name], below)
    return replace(cohort, features=Features.from_matrix(x, schema))


def refuse_few(cohort: Cohort) -> None:
    if len(cohort) < FEWEST_PATIENTS:
        raise InputError(
            f"`rescale` needs at least {FEWEST_PATIENTS} patients to find percentiles, and there are {len(cohort)}. "
            "Add patients, or give the markers in the units of training and remove `rescale`."
        )


def _carried(values: Floats, training: Floats, undetected: float | None) -> Floats:
    """Where gaps are `undetected` values, of which training had this share, they rank lowest on both platforms."""
    seen = ~np.isnan(values)
    rank = pd.Series(values).rank().to_numpy() - 0.5
    if undetected is None:
        share = rank / max(seen.sum(), 1)
    else:
        share = ((rank + (~seen).sum()) / len(values) - undetected) / (1 - undetected)
    return np.where(share > 0, np.interp(share, PERCENTILES, training), np.nan)
