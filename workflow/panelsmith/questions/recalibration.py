"""The intercept and slope that would make a saved model's probabilities right in another cohort."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from panelsmith.findings import Findings
from panelsmith.metrics.calibration import LEAST_PROBABILITY, calibration_intercept
from panelsmith.metrics.estimates import Outcomes, SplitScores
from panelsmith.predictions import Prediction
from panelsmith.questions.question import Asked, Question

COLUMNS = ["model", "cohort", "intercept", "slope", "slope_low", "slope_high"]


def answer(asked: Asked) -> Iterator[Findings]:
    """`recalibration` has COLUMNS: logit(new probability) = intercept + slope × logit(probability)."""
    for scored in asked.held_out:
        for model, said in scored.said.items():
            slope = asked.estimate(scored.among, "calibration_slope", model)
            if isinstance(said, Prediction) and slope.exists:
                # At the slope of the joint fit, the best intercept is that of the joint fit.
                bounded = np.clip(said.probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
                said = replace(said, probability=scipy.special.expit(slope.value * scipy.special.logit(bounded)))
                tilted = SplitScores.of(Outcomes.at(scored.cohort, asked.study.horizon), said.in_splits())
                row = (model, scored.among.name, calibration_intercept(tilted).value, *slope)
                yield Findings({"recalibration": pd.DataFrame([row], columns=COLUMNS)})


QUESTION = Question(answer)
