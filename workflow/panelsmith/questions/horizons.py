"""The same scores and calls, judged at each of several horizons."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.cohort import Cohort
from panelsmith.config.source import SurvivalOutcome
from panelsmith.config.study import AnyStudy
from panelsmith.findings import Findings
from panelsmith.questions.question import Asked, Question, Scored

METRICS = ("n", "n_positive", "auc", "sensitivity", "specificity", "ppv", "npv")


def answer(asked: Asked) -> Iterator[Findings]:
    """`horizons`: model, cohort, metric, value, low, high, horizon."""
    outcome = asked.study.outcome
    if isinstance(outcome, SurvivalOutcome) and outcome.other_horizons:
        for scored in asked.held_out:
            yield Findings({"horizons": at_horizons(scored, asked.study, outcome.horizons, METRICS)})


def at_horizons(scored: Scored, study: AnyStudy, horizons: tuple[float, ...], metrics: tuple[str, ...]) -> pd.DataFrame:
    return pd.concat([scored.estimates(study, each, metrics).assign(horizon=each) for each in horizons])


def problems(study: AnyStudy, cohort: Cohort) -> Iterator[str]:
    if isinstance(study.outcome, SurvivalOutcome) and not study.model:
        yield from unreached(cohort, study.outcome.other_horizons, "outcome.horizon")


def unreached(cohort: Cohort, horizons: tuple[float, ...], key: str) -> Iterator[str]:
    longest = pd.Series(cohort.follow_up).max()
    for horizon in (each for each in horizons if each > longest):
        yield (
            f"nobody was followed to {horizon:g}, in `{key}`; the longest follow-up is {longest:.1f}. "
            "Give horizons well below that, in the unit of the times."
        )


QUESTION = Question(answer, problems)
