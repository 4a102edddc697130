"""The outputs of ingestion. A study's check has read its table already, so it leaves them ready for that job."""

from io import TextIOWrapper
from pathlib import Path

import numpy as np
import pandas as pd
from isal.igzip import IGzipFile

from panelsmith.cohort import Schema
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import WHOLE_STUDY
from panelsmith.findings import Findings, save_findings, write_table
from panelsmith.ingest.records import Reading
from panelsmith.ingest.spectra.reference import Reference
from panelsmith.names import WIDE_COHORT
from panelsmith.pipeline.reading import cohort_table
from panelsmith.pipeline.set_aside import spectra_set_aside
from panelsmith.pipeline.workfiles import save_cohort
from panelsmith.resampling.schemes import training_mask
from panelsmith.spreadsheet import MOST_COLUMNS
from panelsmith.storage import save


def write_ingested(folder: Path, reading: Reading, study: AnyStudy, peaks: Reference | None = None) -> None:
    """Each file has the name of its output. The whole cohort is kept only where it is more than the training one."""
    cohort = reading.cohort
    if study.is_spectra and study.split:
        training = ~np.isin(cohort.ids, list(spectra_set_aside(study).values()))
    else:
        training = training_mask(cohort.labels(study.horizon), reading.training, study, cohort.groups)
    save_cohort(folder / "cohort.npz", cohort.take(np.full(len(cohort), bool(study.split))))
    save_cohort(folder / "others.npz", reading.others or cohort.take(np.zeros_like(training)))
    np.save(folder / "is_training.npy", training)
    save_cohort(folder / "training.npz", cohort.take(training))
    names = cohort.features.schema.names
    controls = np.empty((0, len(names))) if reading.controls is None else reading.controls.reindex(columns=names)
    np.save(folder / "controls.npy", np.asarray(controls, dtype=np.float64))
    save(folder / "peaks.json", list[Reference], [peaks] if peaks else [])
    _write_patients(folder, cohort_table(cohort, training, study), cohort.features.schema)
    save_findings(folder / "findings.gz", Findings(reading.tables, reading.notes).of_cohort(WHOLE_STUDY.name))


def _write_patients(folder: Path, table: pd.DataFrame, schema: Schema) -> None:
    """A table that no spreadsheet can open is compressed, and `cohort.tsv` then has all of it but the markers."""
    if table.shape[1] > MOST_COLUMNS:
        (path := folder / "public" / WIDE_COHORT).parent.mkdir(parents=True)
        with TextIOWrapper(IGzipFile(path, "wb", compresslevel=3, mtime=0), encoding="utf-8", newline="") as file:
            write_table(file, table)
        first = table.shape[1] - len(schema.names)
        table = table.drop(columns=table.columns[first : first + len(schema.markers)])
    write_table(folder / "table.tsv", table)
