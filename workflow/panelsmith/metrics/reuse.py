"""From splits that reuse the same patients, to limits for the model that is fitted to all of them.

Each factor multiplies the variance that a validation cohort of the same size would have. See docs/evidence.md.
"""

from typing import NamedTuple

# Half of the excess variance at chance is left at this many standard errors above it.
FADE = 2.0
# What the frozen model may gain from the patients that a split lacks, for each one of them to a training patient.
LEARNING = 4.0
# The frozen model has one threshold and one panel, where the estimate is a mean over many.
SHARE, DIFFERENCE = 1.25, 1.4
# The jackknife counts the effect of a pair of patients twice, and is mostly noise unless each is tested this often.
JACKKNIFE_SHARE, JACKKNIFE_TESTS = 0.6, 30


class Reuse(NamedTuple):
    """Splits that train on the share `trained` of the patients, and test each patient `tests` times."""

    trained: float
    tests: float

    def below(self, signal: float) -> float:
        """For a lower limit that lies `signal` standard errors above chance.

        Without a signal, each pair of patients counts twice, as each trains the model that scores the other. With one,
        the model depends less on any patient.
        """
        return 1 + max(2 * self.trained - 1, 0) / (1 + (max(signal, 0) / FADE) ** 2) + self._few_splits

    @property
    def above(self) -> float:
        """For an upper limit. The frozen model learns from more patients than any split's."""
        return max(2 * self.trained, 1 + LEARNING * (1 - self.trained) / self.trained) + self._few_splits

    @property
    def _few_splits(self) -> float:
        return 2 * (1 - self.trained) / self.tests
