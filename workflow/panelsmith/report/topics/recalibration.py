"""How to correct the probabilities of a cohort in which they are poor."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from panelsmith.evaluation_sets import EvaluationSet
from panelsmith.report import words
from panelsmith.report.blocks import Section, section, table
from panelsmith.report.columns import COHORT, numeric
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic
from panelsmith.report.topics.calibration import faults
from panelsmith.report.verdict import weigh


def sections(results: Results) -> Iterator[Section]:
    poor = {
        cohort: rows
        for cohort in weigh(results).working
        if faults(results, cohort)
        and len(rows := results.table("recalibration", cohort=cohort, model=results.headline))
    }
    if not poor:
        return
    columns = [
        COHORT,
        numeric("Intercept", "intercept", lambda value: words.fixed(value, 3)),
        numeric("Slope (95% CI)", ("slope", "slope_low", "slope_high"), partial(words.estimate, digits=3)),
    ]
    legend = (
        f"For {results.label(results.headline)}: logit(new probability) = intercept + slope × logit(probability). This "
        "changes no ranking. It is fitted to that cohort's outcomes, so it needs other patients to test it, and every "
        "other estimate here is from before it."
    )
    shown = table("recalibration", "Recalibrated probabilities", pd.concat(poor.values()), columns, legend=legend)
    yield section("recalibration", "Recalibration", [shown], finding=map(_finding, poor, poor.values()))


def _finding(cohort: EvaluationSet, rows: pd.DataFrame) -> str:
    intercept, slope = map(words.fixed, rows[["intercept", "slope"]].iloc[0])
    return (
        f"Recalibration in {cohort.phrase} gave an intercept of {intercept} and a slope of {slope}, on the logit scale."
    )


TOPIC = Topic(sections, shared=("recalibration",))
