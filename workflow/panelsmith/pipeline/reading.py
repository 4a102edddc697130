"""Cohorts as the rules read them, and as `cohort.tsv` shows them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort, Schema
from panelsmith.config.source import ClassOutcome, Source, SurvivalOutcome
from panelsmith.evaluation_sets import TRAINING, VALIDATION
from panelsmith.ingest.dates import DAYS
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.records import PeakMatrix, Reading
from panelsmith.ingest.sample_sheet import list_spectra
from panelsmith.ingest.spectra.assemble import assemble
from panelsmith.ingest.spectra.detections import Detections
from panelsmith.ingest.spectra.measure import measure
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.pipeline.job import Job
from panelsmith.storage import load


def read_new_cohort(source: Source, study: Source, known: Schema, peaks: PeakMatrix | None = None) -> Reading:
    """A cohort may lack the study's outcome columns, but not ones that were named for it.

    Its times are put in the study's unit, where both units are known.
    """
    reading = read_cohort(source, known=known, need_outcome=source.outcome != study.outcome, peaks=peaks)
    own, wanted = (
        each.known_unit if isinstance(each, SurvivalOutcome) else "" for each in (source.outcome, study.outcome)
    )
    if (time := reading.cohort.time) is None or not own or not wanted or own == wanted:
        return reading
    return replace(reading, cohort=replace(reading.cohort, time=(time * DAYS[own] / DAYS[wanted]).round(9)))


def measured_peaks(job: Job, source: Source, at: Reference | None) -> PeakMatrix | None:
    if not (source.is_spectra and at):
        return None
    batches = zip(detections_of(job), job.inputs["traces"], strict=True)
    return assemble(list_spectra(source), [measure(found, at, traces) for found, traces in batches], at)


def detections_of(job: Job) -> list[Detections]:
    return [load(path, Detections) for path in job.inputs["detections"]]


def cohort_table(cohort: Cohort, training: Bools, source: Source) -> pd.DataFrame:
    """id, cohort, the outcome, the batch, and the features before imputation."""
    schema, outcome = cohort.features.schema, source.outcome
    assert outcome is not None
    lead = {"id": cohort.ids, "cohort": np.where(training, TRAINING.name, VALIDATION.name)}
    if isinstance(outcome, ClassOutcome):
        theirs = [(outcome.column, np.where(cohort.case, "/".join(outcome.case), "/".join(outcome.control)))]
    else:
        theirs = [(outcome.time or "time", cohort.follow_up), (outcome.event, cohort.status)]
    if source.batch and cohort.batch is not None:
        theirs.append((source.batch, cohort.batch))
    features = pd.DataFrame(cohort.features.matrix(schema.names), columns=list(schema.names))
    for name, levels in schema.levels.items():
        features[name] = features[name].map(dict(enumerate(levels)))
    table = pd.concat(
        [pd.DataFrame(lead), *(pd.Series(column, name=name) for name, column in theirs), features], axis=1
    )
    # A user's column may have the name of one of ours, or two roles.
    names = pd.Series(table.columns)
    copy = names.groupby(names).cumcount()
    return table.set_axis(names.where(copy == 0, names + "." + copy.astype(str)), axis="columns")
