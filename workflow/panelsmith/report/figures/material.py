"""What the figures are drawn from, and the colours and words that they share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from panelsmith.config.source import SurvivalOutcome
from panelsmith.names import BASELINE, OPTIMISTIC_COHORTS, RESAMPLED_COHORTS, WHOLE_STUDY
from panelsmith.report.figures.sheet import Sheet
from panelsmith.report.figures.style import COHORT_COLOURS, DASHED, GREY, MODEL_COLOURS, MUTED, SHAPES, Ink
from panelsmith.report.results import Results
from panelsmith.report.words import cohort_label, count

OPTIMISM = " A cohort marked optimistic holds patients that were used in fitting, so it flatters: do not quote it."


@dataclass(frozen=True)
class Plate:
    name: str
    title: str
    legend: str
    sheet: Sheet


@dataclass(frozen=True)
class Material:
    results: Results

    def table(self, name: str, *needed: str) -> pd.DataFrame:
        """Its rows with a value in each `needed` column. An absent table is an empty one."""
        table = self.results.findings.tables.get(name)
        return pd.DataFrame(columns=list(needed)) if table is None or table.empty else table.dropna(subset=list(needed))

    def figure(self, model: str, cohort: str, metric: str) -> tuple[float, float, float]:
        """A value of the table `performance` with its interval, or NaN."""
        return self._performance.get((model, cohort, metric), (float("nan"),) * 3)

    @cached_property
    def _performance(self) -> dict[tuple[str, str, str], tuple[float, float, float]]:
        table = self.table("performance").reindex(columns=["model", "cohort", "metric", "value", "low", "high"])
        return {(row[0], row[1], row[2]): (row[3], row[4], row[5]) for row in table.to_numpy().tolist()}

    @property
    def models(self) -> list[str]:
        """The headline first."""
        return list(self.results.frozen.models)

    def models_in(self, table: pd.DataFrame) -> list[str]:
        """No more of them than there are colours."""
        present = set(table["model"])
        return [model for model in self.models[: len(MODEL_COLOURS)] if model in present]

    @property
    def unshown_models(self) -> str:
        most = len(MODEL_COLOURS)
        return f" Only the first {most} models are drawn; the tables have all." if len(self.models) > most else ""

    def cohorts_in(self, table: pd.DataFrame) -> list[str]:
        """Patients that the models never saw come first."""
        order = [WHOLE_STUDY, "validation", *self.results.study.cohorts, *RESAMPLED_COHORTS, *OPTIMISTIC_COHORTS]
        present = set(table["cohort"])
        return [cohort for cohort in dict.fromkeys(order) if cohort in present]

    def model_ink(self, model: str, cohort: str = "") -> Ink:
        place = self.models.index(model) % len(MODEL_COLOURS) if model in self.models else self._unfrozen_place(model)
        colour = MUTED if model == BASELINE else MODEL_COLOURS[place]
        return _flagged(Ink(colour, 2.2 if model == self.models[0] else 1.3, shape=SHAPES[place]), cohort)

    def _unfrozen_place(self, model: str) -> int:
        """`svm3` needs the searches of `svm1` and `svm2`, whether or not they are frozen."""
        return len(MODEL_COLOURS) - (1 if model == "svm2" else 2)

    def cohort_ink(self, cohort: str) -> Ink:
        order = ["validation", *self.results.study.cohorts]
        colour = COHORT_COLOURS[order.index(cohort) % len(COHORT_COLOURS)] if cohort in order else MUTED
        return _flagged(Ink(GREY if cohort == "pooled" else colour, shape="o"), cohort)

    @property
    def horizon(self) -> float | None:
        return self.results.study.horizon

    @property
    def time_unit(self) -> str:
        """The unit of follow-up or, where none is set, the name of its column."""
        outcome = self.results.study.outcome
        if not isinstance(outcome, SurvivalOutcome):
            return ""
        return outcome.unit or (f"units of {outcome.time}" if outcome.time else "months")

    @property
    def time_label(self) -> str:
        return f"Follow-up ({self.time_unit})"

    @property
    def horizon_phrase(self) -> str:
        return f"{self.horizon:,.10g} {self.time_unit}"


def cohort_title(cohort: str) -> str:
    return cohort_label(cohort) + (" (optimistic)" if cohort in OPTIMISTIC_COHORTS else "")


def optimism(cohorts: Iterable[str]) -> str:
    """The sentence that a legend needs if any of `cohorts` is optimistic."""
    return OPTIMISM if set(cohorts) & set(OPTIMISTIC_COHORTS) else ""


def shortened(shown: Sequence[str], total: int, which: str) -> str:
    return f" The figure shows {len(shown)} of {count(total)} {which}." if len(shown) < total else ""


def plain(ink: Ink) -> Ink:
    """The line without its marks."""
    return replace(ink, shape="")


def _flagged(ink: Ink, cohort: str) -> Ink:
    return replace(ink, dashes=DASHED, hollow=True) if cohort in OPTIMISTIC_COHORTS else ink
