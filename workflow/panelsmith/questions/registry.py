"""Every question. The job `evaluate` answers them, and a study's check asks for their problems."""

from panelsmith.findings import Findings, merge
from panelsmith.questions import (
    endpoints,
    horizons,
    other_classes,
    recalibration,
    risk_strata,
    sample_size,
    signatures,
    subgroups,
    treatment,
)
from panelsmith.questions.question import Asked

QUESTIONS = (
    horizons.QUESTION,
    endpoints.QUESTION,
    subgroups.QUESTION,
    risk_strata.QUESTION,
    treatment.QUESTION,
    signatures.QUESTION,
    other_classes.QUESTION,
    recalibration.QUESTION,
    sample_size.QUESTION,
)


def answers(asked: Asked) -> Findings:
    return merge(
        part for question in (QUESTIONS if asked.sets else [other_classes.QUESTION]) for part in question.answer(asked)
    )
