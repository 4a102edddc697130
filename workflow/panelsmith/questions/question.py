"""What a question is given, and what it gives. Each is a file here, and a line in registry.py."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import NESTED, TRAINING, VALIDATION, EvaluationSet
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.messages import Note
from panelsmith.metrics.estimates import Outcomes, SplitScores
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.metrics.intervals import Interval
from panelsmith.models.frozen import FrozenModels
from panelsmith.predictions import HeldOut, Prediction

Said = Prediction | HeldOut
ESTIMATE = ["model", "cohort", "metric", "value", "low", "high"]


@dataclass(frozen=True, eq=False)
class Scored:
    """A set's patients as they were measured, and what each model `said` of them, the headline first.

    A frozen model that is `empty` has no interval in nested validation.
    """

    among: EvaluationSet
    cohort: Cohort
    said: Mapping[str, Said]
    empty: Collection[str] = ()

    def take(self, keep: Bools) -> "Scored":
        return replace(self, cohort=self.cohort.take(keep), said={k: _of(each, keep) for k, each in self.said.items()})

    @property
    def can_be_judged(self) -> bool:
        cohort = self.cohort
        tested = all(each.test.any() for each in self.said.values() if isinstance(each, HeldOut))
        return tested and len(cohort if cohort.groups is None else np.unique(cohort.groups)) >= FEWEST_DESCRIBED

    def evaluate(self, study: AnyStudy, horizon: float | None, *, within_batches: bool = False) -> Findings:
        judge = partial(evaluate_cohort, horizon=horizon, evidence=study.evidence, seed=study.seed)
        return judge(self.among, self.cohort, self.said, within_batches=within_batches, empty=self.empty)

    def estimates(self, study: AnyStudy, horizon: float | None, metrics: Collection[str]) -> pd.DataFrame:
        """The columns ESTIMATE, from scores and calls alone: probabilities hold for the study's own outcome only."""
        said = {k: replace(each, probability=np.full(each.score.shape, np.nan)) for k, each in self.said.items()}
        plain = replace(self, cohort=replace(self.cohort, batch=None), said=said)
        rows = plain.evaluate(study, horizon).tables["performance"]
        return rows.loc[rows["metric"].isin(metrics), ESTIMATE]

    def lacks(self, what: str) -> Findings:
        return Findings(notes=(Note(f"In '{self.among.name}' there is no result for {what}."),))


def _of(said: Said, keep: Bools) -> Said:
    """Patients lie along the last axis of every array."""
    arrays: dict[str, Any] = {key: each[..., keep] for key, each in vars(said).items() if isinstance(each, np.ndarray)}
    return replace(said, **arrays)


def share(cohort: Cohort, hit: Bools) -> Interval:
    """With Wilson's interval, for as many patients as the cohort's groups are worth."""
    scored = SplitScores.of(Outcomes.at(cohort, None), Prediction.of(np.zeros(len(cohort))).in_splits())
    return scored.share(hit, np.ones(len(cohort), dtype=np.bool_)).interval


@dataclass(frozen=True, eq=False)
class Asked:
    """`performance` is the table of that name. `others` are the patients of other classes, by where they were read."""

    study: AnyStudy
    frozen: FrozenModels
    sets: Mapping[EvaluationSet, Scored]
    performance: pd.DataFrame
    others: Mapping[EvaluationSet, Cohort] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        return next(iter(self.frozen.models))

    def estimate(self, among: EvaluationSet, metric: str, model: str) -> Interval:
        rows = self.performance
        own = rows[(rows["cohort"] == among.name) & (rows["metric"] == metric) & (rows["model"] == model)]
        return Interval(*own[list(Interval._fields)].to_numpy(float)[0]) if len(own) else Interval()

    @property
    def held_out(self) -> list[Scored]:
        """Patients whom no saved model has seen. Out-of-fold scores stand in where none were set aside."""
        spare = NESTED if VALIDATION in self.sets else None
        return [each for among, each in self.sets.items() if not among.optimistic and among != spare]

    @property
    def first(self) -> Cohort:
        """The patients who fix a cut or a reference for all others."""
        return self.sets.get(TRAINING, next(iter(self.sets.values()))).cohort


@dataclass(frozen=True)
class Question:
    """`problems` is asked before anything is fitted, of the study's own patients or else of its first new cohort."""

    answer: Callable[[Asked], Iterable[Findings]]
    problems: Callable[[AnyStudy, Cohort], Iterable[str]] = lambda *_: ()
