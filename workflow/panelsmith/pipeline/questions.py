"""What the questions are asked of: the judged cohorts, with the columns that only they read."""

from collections.abc import Mapping

import pandas as pd

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import NESTED, POOLED, TRAINING, WHOLE_STUDY, EvaluationSet, Role, set_named
from panelsmith.findings import Findings
from panelsmith.ingest.annotations import annotated
from panelsmith.pipeline.cohorts import Judged
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.questions.question import Asked, Scored


def asked_of(judged: Judged, study: AnyStudy, evaluated: Findings, others: Mapping[EvaluationSet, Cohort]) -> Asked:
    known, measured = judged.frozen.training.schema, judged.measured
    whole = measured.get(POOLED) or measured.get(TRAINING)
    own = whole and annotated(whole, study, study)
    sets = {}
    for among, cohort in measured.items():
        new = among.role is Role.NEW
        ready = among.take(own) if own and not new else annotated(cohort, study.cohorts[among.name], study, known)
        sets[among] = Scored(among, ready, judged.predictions[among])
    if TRAINING in sets:
        sets[NESTED] = judged.resampled(NESTED, sets[TRAINING].cohort)
    return Asked(study, judged.frozen, sets, evaluated.tables.get("performance", pd.DataFrame()), others)


def other_classes(job: Job) -> dict[EvaluationSet, Cohort]:
    places = [*([] if job.study.model else [WHOLE_STUDY]), *map(set_named, job.study.cohorts)]
    read = zip(places, map(load_cohort, job.inputs["others"]), strict=True)
    return {among: cohort for among, cohort in read if len(cohort)}
