"""How well the models do within each level of a column, and whether that differs between levels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import Role
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.metrics.heterogeneity import heterogeneity_p
from panelsmith.metrics.intervals import Interval
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.prognosis.survival import majority_call
from panelsmith.questions.question import Asked, Question, Scored
from panelsmith.questions.variables import level_problems, levels

COLUMNS = ["model", "cohort", "variable", "level", "n", "metric", "value", "low", "high", "interaction_p", "positives"]


def answer(asked: Asked) -> Iterator[Findings]:
    """`subgroups` has COLUMNS. `positives` counts the cases, or the events."""
    for scored in asked.held_out:
        for variable in dict.fromkeys(asked.study.subgroups):
            if (table := by_level(scored, variable, asked.first, asked.study)) is None:
                yield scored.lacks(f"the subgroups of '{variable}', which nobody has, or not as numbers")
            else:
                yield Findings({"subgroups": table})


def by_level(scored: Scored, variable: str, first: Cohort, study: AnyStudy) -> pd.DataFrame | None:
    if not (members := levels(scored.cohort, variable, first)):
        return None
    table = compared = _estimates(scored, members, study)
    if scored.among.role is Role.RESAMPLED:
        pooled = _one_score_each(scored)
        tested = ~np.isnan(next(iter(pooled.said.values())).score)
        compared = _estimates(pooled, {level: mask & tested for level, mask in members.items()}, study)
    # An AUC or C-index that rests on a few cases, controls or events has an interval that cannot bear a test.
    compared = compared[~(compared["metric"].isin(["auc", "c_index"]) & (compared["effective"] < FEWEST_DESCRIBED))]
    tests = {
        key: heterogeneity_p(Interval(*row) for row in rows[list(Interval._fields)].to_numpy(float))
        for key, rows in compared.groupby(["model", "metric"])
    }
    p = [tests.get(key, np.nan) for key in zip(table["model"], table["metric"], strict=True)]
    return table.assign(variable=variable, interaction_p=p)[COLUMNS]


def _estimates(scored: Scored, members: Mapping[str, Bools], study: AnyStudy) -> pd.DataFrame:
    metrics, parts = (scored.cohort.metric, "sensitivity", "specificity"), []
    for level, mask in members.items():
        if (own := scored.take(mask)).can_be_judged:
            rows = own.estimates(study, study.horizon, (*metrics, "n_effective"))
            effective = rows.loc[rows["metric"] == "n_effective", "value"].min()
            rows = rows[rows["metric"].isin(metrics)].assign(positives=int(own.cohort.case.sum()), effective=effective)
        else:
            rows = pd.DataFrame({"model": list(own.said), "cohort": own.among.name, "metric": metrics[0]})
        parts.append(rows.assign(level=level, n=len(own.cohort)))
    return pd.concat(parts, ignore_index=True).reindex(columns=[*COLUMNS, "effective"])


def _one_score_each(scored: Scored) -> Scored:
    """Each patient's mean rank in the splits that tested them, and their commoner call.

    Nested intervals allow for the luck of training. All levels share that luck, so a test from them would miss much.
    """
    said = {}
    for model, splits in scored.said.items():
        assert isinstance(splits, HeldOut)
        ranks = pd.DataFrame(np.where(splits.test, splits.score, np.nan)).rank(axis="columns") - 0.5
        score = ranks.div(splits.test.sum(axis=1), axis="index").mean().to_numpy().round(9)
        said[model] = Prediction.of(score, majority_call(splits))
    return Scored(replace(scored.among, role=Role.NEW), scored.cohort, said)


def problems(study: AnyStudy, cohort: Cohort) -> Iterator[str]:
    for variable in study.subgroups:
        yield from level_problems(levels(cohort, variable, cohort), variable, "subgroups")


QUESTION = Question(answer, problems)
