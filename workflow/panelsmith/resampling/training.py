"""What a fit may see: some training patients, the study's settings, and what has been found in those same patients."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.ingest.formats import FORMATS
from panelsmith.learn.gaps import GapRule, fill_gaps
from panelsmith.learn.model import Panel
from panelsmith.learn.normalise import Normaliser, fit_normaliser, normalised

T = TypeVar("T")


@dataclass(frozen=True)
class PanelSearch:
    """A choice of features that several models may share. The rule `stage` makes it ahead of them, in every split."""

    name: str
    stage: str
    find: Callable[["Training"], Panel]


@dataclass(frozen=True, eq=False)
class Training:
    """`measured` are the patients as they were read, and `cohort` the same as every method sees them.

    `found` starts with the panels that earlier jobs chose in these patients. `label` names a long fit's progress.
    """

    measured: Cohort
    study: AnyStudy
    found: dict[str, Panel] = field(default_factory=dict)
    label: str = ""
    _shared: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def normaliser(self) -> Normaliser | None:
        kind = self.study.normalise
        return None if kind == "none" else fit_normaliser(self.measured.features, kind)

    @cached_property
    def cohort(self) -> Cohort:
        """Normalised, and with every gap in a marker filled."""
        study, features = self.study, normalised(self.measured, self.normaliser).features
        filled = fill_gaps(features, self.measured.labels(study.horizon), gap_rule(study), study.max_missing)
        return self.measured if filled is self.measured.features else replace(self.measured, features=filled)

    @property
    def diagnosis(self) -> DiagnosisStudy:
        return cast(DiagnosisStudy, self.study)

    @property
    def prognosis(self) -> PrognosisStudy:
        return cast(PrognosisStudy, self.study)

    def usable(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return self.cohort.features.usable(names, self.study.max_missing)

    def panel(self, search: PanelSearch) -> Panel:
        if search.name not in self.found:
            self.found[search.name] = search.find(self)
        return self.found[search.name]

    def once(self, work: Callable[["Training"], T]) -> T:
        """`work(self)`, which is done for the first who asks."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return cast(T, self._shared[work])


def gap_rule(study: AnyStudy) -> GapRule:
    """Some formats say for themselves what a blank means."""
    return FORMATS[study.format].gaps if study.missing_markers == "auto" else study.missing_markers
