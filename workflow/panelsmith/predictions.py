"""What models say about patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints

NO_CALL = -1


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry a patient.

    A larger `score` speaks for a case, or for high risk. `probability` is that of being a case at the training
    prevalence, or of the event by the horizon; it is NaN from a model that gives none. `call` is 1, 0 or NO_CALL.
    """

    score: Floats
    probability: Floats
    call: Ints
    n_imputed: Ints

    @classmethod
    def of(cls, score: Floats, call: Ints | None = None) -> "Prediction":
        """From scores alone, and perhaps calls."""
        n = len(score)
        return cls(score, np.full(n, np.nan), np.full(n, NO_CALL) if call is None else call, np.zeros(n, np.int64))

    def in_splits(self, test: Bools | None = None) -> "HeldOut":
        """The same in every split. By default there is one, which tests everyone."""
        test = np.ones((1, len(self.score)), dtype=np.bool_) if test is None else test
        score, probability = (np.broadcast_to(each, test.shape) for each in (self.score, self.probability))
        return HeldOut(test, score, probability, np.broadcast_to(self.call, test.shape), panels=())


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions from models refitted in many splits: (splits, patients) arrays that count only where `test` is True.

    `panels` holds the features that each split's model chose, and is empty for a method that takes them all.
    """

    test: Bools
    score: Floats
    probability: Floats
    call: Ints
    panels: tuple[tuple[str, ...], ...]

    @classmethod
    def blank(cls, test: Bools, panels: tuple[tuple[str, ...], ...]) -> "HeldOut":
        """To be filled in where `test` is True."""
        return cls(test, np.full(test.shape, np.nan), np.full(test.shape, np.nan), np.full(test.shape, NO_CALL), panels)

    @classmethod
    def of(cls, test: Bools, results: Sequence[tuple[tuple[str, ...] | None, Prediction]]) -> "HeldOut":
        """From each split's panel, and its predictions for that split's test patients."""
        panels = tuple(panel for panel, _ in results if panel is not None)
        held_out = cls.blank(test, panels if len(panels) == len(results) else ())
        for row, (tested, (_, said)) in enumerate(zip(test, results, strict=True)):
            held_out.score[row, tested], held_out.probability[row, tested] = said.score, said.probability
            held_out.call[row, tested] = said.call
        return held_out
