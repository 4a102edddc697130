"""What a fit may see: some training patients, the study's settings, and what has been found in those same patients."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.learn.model import Panel

T = TypeVar("T")


@dataclass(frozen=True)
class PanelSearch:
    """A choice of features that several models may share. The rule `stage` makes it ahead of them, in every split."""

    name: str
    stage: str
    find: Callable[["Training"], Panel]


@dataclass(frozen=True, eq=False)
class Training:
    """`found` starts with the panels that earlier jobs chose in these patients. `label` names a long fit's progress."""

    cohort: Cohort
    study: AnyStudy
    found: dict[str, Panel] = field(default_factory=dict)
    label: str = ""
    _shared: dict[object, Any] = field(default_factory=dict)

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
