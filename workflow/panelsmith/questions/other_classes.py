"""What the models make of patients who are neither cases nor controls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from panelsmith.cohort import CLASS
from panelsmith.findings import FEWEST_DESCRIBED, Findings
from panelsmith.metrics.intervals import Interval
from panelsmith.models.scoring import predict, prediction_table
from panelsmith.predictions import NO_CALL
from panelsmith.questions.question import Asked, Question, share
from panelsmith.questions.variables import labels

COLUMNS = ["model", "class", "n", "called", "cases", "share", "low", "high", "median", "q1", "q3"]


def answer(asked: Asked) -> Iterator[Findings]:
    """`other_classes`: cohort and COLUMNS. Of `n` patients, `called` had a call, and `cases` were called cases. The
    quartiles are of the probability. `other_class_scores` has each patient's row.
    """
    for among, cohort in asked.others.items():
        predictions, rows = predict(asked.frozen, cohort), []
        for model, said in predictions.items():
            for label, members in labels(cohort, CLASS, cohort).items():
                called = members & (said.call != NO_CALL)
                positive, spread = said.call[called] == 1, [np.nan] * 3
                if called.sum() >= FEWEST_DESCRIBED:
                    spread = np.quantile(said.probability[called], [0.5, 0.25, 0.75]).tolist()
                interval = share(cohort.take(called), positive) if called.any() else Interval()
                rows.append((model, label, members.sum(), called.sum(), positive.sum(), *interval, *spread))
        scores = prediction_table(cohort, predictions)
        scores.insert(1, "class", np.tile(cohort.annotations[CLASS], len(predictions)))
        tables = {"other_classes": pd.DataFrame(rows, columns=COLUMNS), "other_class_scores": scores}
        yield Findings(tables).of_cohort(among.name)


QUESTION = Question(answer)
