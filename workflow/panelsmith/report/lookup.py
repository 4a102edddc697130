"""A study's results, as the page asks for them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from panelsmith.config.source import SurvivalOutcome
from panelsmith.config.study import AnyStudy
from panelsmith.names import BASELINE, BY_BATCH, OPTIMISTIC_COHORTS
from panelsmith.report import words
from panelsmith.report.results import Results


class Estimate(NamedTuple):
    """NaN where a figure does not exist, so that it passes no comparison."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    @property
    def exists(self) -> bool:
        return not math.isnan(self.value)

    @property
    def digits(self) -> int:
        """For an AUC or C-index: a third, where two would make it look perfect or hide its side of chance."""
        return 3 if 0.995 <= self.value < 1 or 0 < abs(self.low - 0.5) < 0.005 else 2

    def phrase(self) -> str:
        """'0.83 (95% CI 0.75 to 0.89)'."""
        span = words.interval(self.low, self.high, self.digits)
        return words.fixed(self.value, self.digits) + (f" (95% CI {span})" if span else "")


@dataclass(frozen=True, eq=False)
class Lookup:
    results: Results

    @property
    def study(self) -> AnyStudy:
        return self.results.study

    @property
    def headline(self) -> str:
        return next(iter(self.results.frozen.models))

    @property
    def panel(self) -> tuple[str, ...]:
        return self.results.frozen.models[self.headline].names

    @property
    def diagnosis(self) -> bool:
        return self.study.analysis == "diagnosis"

    @property
    def metric(self) -> str:
        return "auc" if self.diagnosis else "c_index"

    @property
    def horizon(self) -> str:
        outcome = self.study.outcome
        return outcome.horizon_text if isinstance(outcome, SurvivalOutcome) else ""

    @cached_property
    def cohorts(self) -> tuple[str, ...]:
        """Those with figures, from the one that gives the headline to the optimistic ones."""
        present = {cohort for _, cohort, metric in self._figures if metric == "n"}
        own = ("validation", "nested") if "validation" in present else ("nested", "validation")
        order = (own[0], *self.study.cohorts, own[1], BY_BATCH, *OPTIMISTIC_COHORTS)
        return tuple(cohort for cohort in order if cohort in present)

    @property
    def permutations(self) -> int:
        """How many shuffles the headline's test had."""
        return max(len(self.table("permutations", model=self.headline)) - 1, 0)

    def table(self, name: str, **where: object) -> pd.DataFrame:
        """The rows with these values. An absent table is an empty one."""
        table = self.results.findings.tables.get(name, pd.DataFrame())
        for column, value in where.items():
            table = table[table[column] == value] if len(table) else table
        return table

    def figure(self, cohort: str, metric: str | None = None, model: str | None = None) -> Estimate:
        """By default the headline model's AUC or C-index."""
        return self._figures.get((model or self.headline, cohort, metric or self.metric), Estimate())

    def within_batch(self, cohort: str) -> Estimate | None:
        """The headline model's figure among patients who share a batch; None unless the outcome goes with the batch."""
        return self._figures.get((self.headline, cohort, f"{self.metric}_within_batch"))

    def over_baseline(self, cohort: str) -> Estimate:
        """The headline model's figure less that of the clinical covariates alone."""
        rows = self.table("differences", cohort=cohort, model=self.headline, reference=BASELINE, metric=self.metric)
        return Estimate(*rows[list(Estimate._fields)].iloc[0]) if len(rows) else Estimate()

    @cached_property
    def _figures(self) -> dict[tuple[str, str, str], Estimate]:
        rows = self.table("performance").reindex(columns=["model", "cohort", "metric", *Estimate._fields])
        return {(model, cohort, metric): Estimate(*rest) for model, cohort, metric, *rest in rows.to_numpy().tolist()}
