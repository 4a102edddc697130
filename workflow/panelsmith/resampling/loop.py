"""The one loop over splits. Whatever is fitted in it sees that split's training patients alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.learn.model import Panel, Predictor, selects
from panelsmith.learn.normalise import normalised
from panelsmith.messages import progress
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.resampling.training import Training

# Panels by name, under the key of the split in which they were chosen. So none can meet another split's patients.
Found = dict[str, dict[str, Panel]]
Fit = Callable[[Training], Predictor]


class Split(NamedTuple):
    """`trains` marks the training patients among all. `test` is normalised as they are, and ready for their models."""

    trains: Bools
    training: Training
    test: Cohort

    @property
    def key(self) -> str:
        return _key(self.trains)


def each_split(
    cohort: Cohort, splits: Bools, study: AnyStudy, found: Found | None = None, label: str = ""
) -> Iterator[Split]:
    """With a `label`, a long loop shows its progress."""
    for trains in progress(list(splits), label) if label else splits:
        known = dict(found.get(_key(trains), {})) if found else {}
        training = Training(cohort.take(trains), study, known, label)
        yield Split(trains, training, normalised(cohort.take(~trains), training.normaliser))


def hold_out(cohort: Cohort, splits: Iterable[Split], fits: Mapping[str, Fit]) -> dict[str, HeldOut]:
    """Each split's test patients, scored by that split's models. An empty panel counts, and calls the majority."""
    tests, results = [], []
    for split in splits:
        models = {name: fit(split.training) for name, fit in fits.items()}
        tests.append(~split.trains)
        results.append({name: _said(model, split.test) for name, model in models.items()})
    test = np.array(tests, dtype=np.bool_).reshape(len(tests), len(cohort))
    return {name: HeldOut.of(test, [each[name] for each in results]) for name in fits}


def _said(model: Predictor, test: Cohort) -> tuple[tuple[str, ...] | None, Prediction]:
    """The panel, if the model chose one, and its predictions."""
    said = model.predict(test.features)
    if not model.names:
        said = replace(said, call=(said.score > model.threshold).astype(np.int64))
    return model.panel if selects(model) else None, said


def _key(trains: Bools) -> str:
    return np.packbits(trains).tobytes().hex()
