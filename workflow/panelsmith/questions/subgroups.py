"""How well the models do within each level of a column, and whether that differs between levels."""

from collections.abc import Iterator

import pandas as pd

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.findings import Findings
from panelsmith.metrics.heterogeneity import heterogeneity_p
from panelsmith.metrics.intervals import Interval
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
    metrics, parts = ("c_index" if study.horizon else "auc", "sensitivity", "specificity"), []
    for level, members in levels(scored.cohort, variable, first).items():
        if (own := scored.take(members)).can_be_judged:
            rows = own.estimates(study, study.horizon, metrics).assign(positives=int(own.cohort.case.sum()))
        else:
            rows = pd.DataFrame({"model": list(own.said), "cohort": own.among.name, "metric": metrics[0]})
        parts.append(rows.assign(variable=variable, level=level, n=len(own.cohort)))
    if not parts:
        return None
    table = pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS)
    for _, rows in table.groupby(["model", "metric"]):
        estimates = (Interval(*row) for row in rows[list(Interval._fields)].to_numpy(float))
        table.loc[rows.index, "interaction_p"] = heterogeneity_p(estimates)
    return table


def problems(study: AnyStudy, cohort: Cohort) -> Iterator[str]:
    for variable in study.subgroups:
        yield from level_problems(levels(cohort, variable, cohort), variable, "subgroups")


QUESTION = Question(answer, problems)
