"""The cohorts on which a study's frozen models are judged, as the summary jobs gather them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import BY_BATCH, NESTED, POOLED, TRAINING, VALIDATION, EvaluationSet, set_named
from panelsmith.findings import Findings, merge
from panelsmith.learn.normalise import normalised
from panelsmith.messages import Note
from panelsmith.metrics.batch import batch_checks, is_confounded
from panelsmith.metrics.characteristics import characteristics
from panelsmith.models.frozen import FrozenModels, read_models
from panelsmith.models.scoring import predict
from panelsmith.pipeline.job import Job
from panelsmith.pipeline.workfiles import load_cohort, load_held_out
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.questions.question import Scored


@dataclass(frozen=True, eq=False)
class Judged:
    """`predictions` and `held_out` go by cohort and then by model. The held-out ones are of the training cohort.

    `cohorts` are normalised as the models take them, and `measured` are the same as they were read.
    """

    frozen: FrozenModels
    cohorts: Mapping[EvaluationSet, Cohort]
    predictions: Mapping[EvaluationSet, Mapping[str, Prediction]]
    held_out: Mapping[EvaluationSet, Mapping[str, HeldOut]]
    measured: Mapping[EvaluationSet, Cohort] = field(default_factory=dict)

    def resampled(self, among: EvaluationSet, training: Cohort) -> Scored:
        empty = [name for name, model in self.frozen.models.items() if not model.names]
        return Scored(among, training, self.held_out[among], empty)


def gather(job: Job) -> Judged:
    study, cohorts, held_out = job.study, {}, {}
    if not study.model:
        whole, own = load_cohort(job.input("cohort" if "cohort" in job.inputs else "training")), [TRAINING]
        if "cohort" in job.inputs:
            training = np.load(job.input("is_training"))
            own = [TRAINING.of(training), VALIDATION.of(~training), POOLED]
        cohorts = {among: among.take(whole) for among in own}
        parts = {NESTED: job.inputs["nested"], BY_BATCH: job.inputs["by_batch"]}
        held_out = {among: load_held_out(*paths) for among, paths in parts.items() if paths}
    new = dict(zip(study.cohorts, map(load_cohort, job.inputs["new"]), strict=True))
    cohorts |= {set_named(name): cohort for name, cohort in new.items() if len(cohort)}
    frozen = read_models(job.input("model"))
    predictions = {among: predict(frozen, cohort) for among, cohort in cohorts.items()}
    ready = {among: normalised(cohort, frozen.normaliser) for among, cohort in cohorts.items()}
    return Judged(frozen, ready, predictions, held_out, cohorts)


def evaluate(judged: Judged, study: AnyStudy) -> Findings:
    return merge(_evaluations(judged, study))


def _evaluations(judged: Judged, study: AnyStudy) -> Iterator[Findings]:
    horizon = study.horizon
    if judged.cohorts:
        yield characteristics(judged.cohorts, horizon)
    if training := judged.cohorts.get(TRAINING):
        if training.batch is not None:
            checks = batch_checks(training, horizon)
            # Beside another cohort's result, it must be plain whose batches these are.
            named = tuple(note.of_cohort(TRAINING.name) for note in checks.notes)
            yield Findings(checks.tables, named) if len(judged.cohorts) > 1 else checks
        for among, held_out in judged.held_out.items():
            if any(each.test.any() for each in held_out.values()):
                yield judged.resampled(among, training).evaluate(study, horizon)
            else:
                text = "No batch can be left out and tested, as the other batches would lack one of the classes."
                yield Findings(notes=(Note(text, "warning"),))
    # Models that may have learnt the batches are cleared only within batches, however even a cohort's are.
    suspect = training is not None and is_confounded(training)
    for among, cohort in judged.cohorts.items():
        if not among.optimistic:
            confounded = batch_checks(cohort, horizon).notes
            yield Findings(notes=tuple(note.of_cohort(among.name) for note in confounded))
        yield Scored(among, cohort, judged.predictions[among]).evaluate(study, horizon, within_batches=suspect)
