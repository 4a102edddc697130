"""Other explanations of the headline model's result, each judged on the same patients as the model itself."""

from collections.abc import Iterator, Mapping

import pandas as pd

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import NESTED, TRAINING, EvaluationSet
from panelsmith.findings import Findings
from panelsmith.metrics.sample_level import direction, level_held_out, overall_level
from panelsmith.models.gap_tables import gap_tests, with_blanks_low
from panelsmith.names import BLANKS_LOW, BLINDED, LEVEL
from panelsmith.pipeline.cohorts import Judged
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.questions.question import Scored
from panelsmith.resampling.training import Training


def alternatives(judged: Judged, blinded: Mapping[str, HeldOut], study: AnyStudy) -> Iterator[Findings]:
    """`alternatives`: cohort, alternative, metric, value, low, high. And `missing_tests`."""
    headline, model = next(iter(judged.frozen.models.items()))
    sign = None
    if training := judged.measured.get(TRAINING):
        yield gap_tests(Training(training, study))
        level = overall_level(training)
        sign, tests = direction(level, training), judged.held_out[NESTED][headline].test
        others = {LEVEL: level_held_out(level, training, tests)} | ({BLINDED: blinded[headline]} if blinded else {})
        yield _judge(NESTED, training, others, study)
    for among, cohort in judged.cohorts.items():
        if not among.optimistic:
            level = overall_level(judged.measured[among])
            # A study that is given its models has no training patients. Its level goes the way of the model's scores.
            score = pd.Series(judged.predictions[among][headline].score)
            way = sign or (-1.0 if pd.Series(level).corr(score) < 0 else 1.0)
            said = {LEVEL: Prediction.of(way * level), BLANKS_LOW: with_blanks_low(model, cohort)}
            yield _judge(among, cohort, {name: each for name, each in said.items() if each}, study)


def _judge(among: EvaluationSet, cohort: Cohort, said: Mapping[str, Prediction | HeldOut], study: AnyStudy) -> Findings:
    found = Scored(among, cohort, said).evaluate(study, study.horizon)
    rows = found.tables["performance"].rename(columns={"model": "alternative"})
    rows = rows[rows["metric"] == cohort.metric]
    return Findings({"alternatives": rows[["cohort", "alternative", "metric", "value", "low", "high"]]})
