"""All that a report is made from, and the one reader of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from panelsmith.config.source import SurvivalOutcome
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import (
    BY_BATCH,
    NESTED,
    POOLED,
    TRAINING,
    VALIDATION,
    WHOLE_STUDY,
    EvaluationSet,
    set_named,
)
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.messages import Note, listing
from panelsmith.methods.method import Method
from panelsmith.methods.registry import METHODS
from panelsmith.metrics.intervals import Interval
from panelsmith.models.frozen import FrozenModels
from panelsmith.names import BASELINE

# The verdict and the flow of patients need these, and the page shows no patient's value from them.
_OF_ANY_COHORT = ("performance", "differences", "excluded", "drift", "matches")


@dataclass(frozen=True, eq=False)
class Results:
    """`cohort_hashes` holds the SHA-256 of each new cohort's files; those of the study's own are in `frozen`."""

    study: AnyStudy
    frozen: FrozenModels
    findings: Findings
    cohort_hashes: Mapping[str, Mapping[str, str]]

    def table(self, name: str, *needed: str, **where: object) -> pd.DataFrame:
        """The rows with a value in each `needed` column, and with these values. An absent table is an empty one."""
        table = self.findings.tables.get(name)
        if table is None or table.empty:
            return pd.DataFrame(columns=[*needed, *where])
        return matching(table.dropna(subset=list(needed)) if needed else table, **where)

    def estimate(self, cohort: EvaluationSet, metric: str | None = None, model: str | None = None) -> Interval:
        """From the table `performance`: by default, the headline model's AUC or C-index."""
        return self._performance.get((model or self.headline, cohort.name, metric or self.metric), Interval())

    def alternative(self, cohort: EvaluationSet, name: str) -> Interval:
        """The AUC or C-index of another explanation of the headline model's."""
        return first_estimate(self.table("alternatives", "value", cohort=cohort, alternative=name))

    def gain(self, cohort: EvaluationSet, over: str = BASELINE) -> Interval:
        """The headline model's AUC or C-index, less that of another."""
        rows = self.table("differences", cohort=cohort, model=self.headline, reference=over, metric=self.metric)
        return first_estimate(rows)

    @cached_property
    def _performance(self) -> dict[tuple[str, str, str], Interval]:
        rows = self.table("performance").reindex(columns=["model", "cohort", "metric", *Interval._fields])
        return {(model, cohort, metric): Interval(*rest) for model, cohort, metric, *rest in rows.to_numpy().tolist()}

    def without_small_cohorts(self) -> "Results":
        """What describes a cohort of a few patients describes each of them. Its size and its performance stay."""
        evaluated = self.table("performance", "cohort", "value", metric="n").groupby("cohort")["value"].max()
        measured = self.table("spectra", "cohort", "id").groupby("cohort")["id"].nunique()
        small = sorted({str(name) for sizes in (evaluated, measured) for name in sizes.index[sizes < FEWEST_DESCRIBED]})
        if not small:
            return self
        tables = dict(self.findings.tables)
        for name, table in tables.items():
            if "cohort" in table and name not in _OF_ANY_COHORT:
                size = name == "characteristics" and table["variable"] == "patients"
                tables[name] = table[~table["cohort"].isin(small) | size]
        note = Note(f"Not described or drawn, for having fewer than {FEWEST_DESCRIBED} patients: {listing(small)}.")
        return replace(self, findings=Findings(tables, (*self.findings.notes, note)))

    @property
    def new_cohorts(self) -> list[EvaluationSet]:
        return [set_named(name) for name in self.study.cohorts]

    def cohorts_in(self, table: pd.DataFrame) -> list[EvaluationSet]:
        """From the one that gives the headline to the optimistic ones."""
        first, second = (VALIDATION, NESTED) if self.study.split else (NESTED, VALIDATION)
        order = (WHOLE_STUDY, first, *self.new_cohorts, second, BY_BATCH, TRAINING, POOLED)
        present = set(table.get("cohort", ()))
        return [cohort for cohort in order if cohort.name in present]

    @cached_property
    def cohorts(self) -> list[EvaluationSet]:
        """Those on which the models were judged."""
        return self.cohorts_in(self.table("performance", metric="n"))

    def honest_first(self, table: pd.DataFrame) -> pd.DataFrame:
        """By cohort, and with the optimistic rows marked."""
        parts = [matching(table, cohort=each).assign(optimistic=each.optimistic) for each in self.cohorts_in(table)]
        return pd.concat(parts) if parts else table

    @property
    def models(self) -> list[str]:
        return list(self.frozen.models)

    @property
    def headline(self) -> str:
        return self.models[0]

    @property
    def panel(self) -> tuple[str, ...]:
        return self.frozen.models[self.headline].panel

    @cached_property
    def methods(self) -> dict[str, Method]:
        """Not only those of the saved models: one that combines others shows their searches too."""
        return {method.name: method for method in METHODS if method.analysis == self.study.analysis}

    def label(self, model: str) -> str:
        """A model file may come from a method that is not known here."""
        return self.methods[model].label if model in self.methods else model

    def shuffles(self, model: str) -> int:
        """How many the model's permutation test had."""
        return max(len(self.table("permutations", model=model)) - 1, 0)

    @cached_property
    def fitted_study(self) -> AnyStudy:
        """The settings under which the models were fitted. A study that is given models finds them in their file."""
        if not (study := self.study).model:
            return study
        own = {"name": study.name, "data": study.model, "freeze": self.models}
        return type(study).model_validate({**self.frozen.settings, **own})

    @property
    def diagnosis(self) -> bool:
        return self.study.analysis == "diagnosis"

    @property
    def metric(self) -> str:
        return "auc" if self.diagnosis else "c_index"

    @property
    def scaled_in(self) -> str:
        """Whose SD is a marker's unit in a ratio. A study that is given its models has no training patients."""
        return "this cohort" if self.study.model else "the training patients"

    @property
    def ratio(self) -> str:
        return "odds ratio" if self.diagnosis else "hazard ratio"

    @property
    def event(self) -> str:
        """'the recurrence event', 'the overall survival event'."""
        name = self.study.outcome and self.study.outcome.name
        return f"the {name} event" if name else "the event"

    @property
    def horizon(self) -> str:
        outcome = self.study.outcome
        return outcome.horizon_text if isinstance(outcome, SurvivalOutcome) else ""


def matching(table: pd.DataFrame, **where: object) -> pd.DataFrame:
    for column, value in where.items():
        table = table[table[column] == (value.name if isinstance(value, EvaluationSet) else value)]
    return table


def first_estimate(rows: pd.DataFrame) -> Interval:
    return Interval(*rows[list(Interval._fields)].iloc[0]) if len(rows) else Interval()
