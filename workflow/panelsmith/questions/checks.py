"""What can be known to be wrong with a study's questions before anything is fitted."""

from panelsmith.cohort import UNKNOWN, Cohort
from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy
from panelsmith.ingest.annotations import annotated
from panelsmith.messages import InputError, naming
from panelsmith.models.rescale import refuse_few
from panelsmith.questions.registry import QUESTIONS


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
