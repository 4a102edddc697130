"""The sets of patients on which models are judged, as the tables' column `cohort` names them. See docs/outputs.md."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

# Every run checks its config against these names, and should not load numpy for that.
if TYPE_CHECKING:
    from panelsmith.arrays import Bools
    from panelsmith.cohort import Cohort


class Role(Enum):
    FITTED = auto()  # it holds patients to whom the cutoffs and models were fitted
    RESAMPLED = auto()  # training patients, each scored by models that were fitted without them
    SET_ASIDE = auto()
    NEW = auto()  # from files of its own
    READ = auto()  # all in the study's own files, in the tables that come from reading them


@dataclass(frozen=True)
class EvaluationSet:
    """`mask` picks its patients out of the study's, where they are among those and at hand."""

    name: str
    role: Role
    label: str
    mask: "Bools | None" = field(default=None, compare=False)

    def of(self, mask: "Bools") -> "EvaluationSet":
        return replace(self, mask=mask)

    def take(self, whole: "Cohort") -> "Cohort":
        return whole if self.mask is None else whole.take(self.mask)

    @property
    def optimistic(self) -> bool:
        return self.role is Role.FITTED

    @property
    def title(self) -> str:
        return f"{self.label} (optimistic)" if self.optimistic else self.label

    @property
    def phrase(self) -> str:
        """To follow 'in'."""
        phrases = {Role.NEW: f"cohort {self.name}", Role.RESAMPLED: self.label.lower()}
        return phrases.get(self.role, f"the {self.name} cohort")


WHOLE_STUDY = EvaluationSet("study", Role.READ, "Study")
TRAINING = EvaluationSet("training", Role.FITTED, "Training")
POOLED = EvaluationSet("pooled", Role.FITTED, "Pooled")
NESTED = EvaluationSet("nested", Role.RESAMPLED, "Nested validation")
BY_BATCH = EvaluationSet("leave-one-batch-out", Role.RESAMPLED, "Leave one batch out")
VALIDATION = EvaluationSet("validation", Role.SET_ASIDE, "Validation")
BUILT_IN_SETS = {each.name: each for each in (WHOLE_STUDY, TRAINING, POOLED, NESTED, BY_BATCH, VALIDATION)}


def set_named(name: str) -> EvaluationSet:
    """Any name but ours is that of a new cohort."""
    return BUILT_IN_SETS.get(name) or EvaluationSet(name, Role.NEW, name)
