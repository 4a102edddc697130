"""Every question. The job `evaluate` answers them, and a study's check asks for their problems."""

from panelsmith.cohort import UNKNOWN, Cohort
from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy
from panelsmith.findings import Findings, merge
from panelsmith.ingest.annotations import annotated
from panelsmith.messages import InputError, naming
from panelsmith.models.rescale import refuse_few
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
    questions = QUESTIONS if asked.sets else [other_classes.QUESTION]
    return merge(part for question in questions for part in question.answer(asked))


def question_problems(cohort: Cohort, source: Source, study: AnyStudy) -> list[str]:
    """Of the study's own patients, or of the new cohort that stands in for them."""
    read = annotated(cohort, source, study, None if source is study else cohort.features.schema)
    return [f"{source.data}: {problem}" for question in QUESTIONS for problem in question.problems(study, read)]


def check_new_cohort(cohort: Cohort, source: Source, study: AnyStudy) -> None:
    """It has the training schema, and may lack any column of a question. Those that it has must be sound."""
    if source.rescale:
        with naming(source.data):
            refuse_few(cohort)
    problems = question_problems(cohort, source, study)
    leads = study.model and source is next(iter(study.cohorts.values())) and (cohort.status != UNKNOWN).any()
    if problems and leads:
        raise InputError(*problems)
