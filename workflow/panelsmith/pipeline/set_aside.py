"""The raw spectra of validation patients. They are known from the sheet alone, and have no part in finding peaks."""

import numpy as np

from panelsmith.config.study import AnyStudy
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.sample_sheet import list_spectra
from panelsmith.resampling.schemes import training_mask


def spectra_set_aside(study: AnyStudy) -> dict[str, str]:
    """From each such file's path to its patient's id."""
    reading = read_cohort(study)
    owners = {str(file.path): reading.patient_of.get(file.sample, "") for file in list_spectra(study)}
    ids, order = reading.cohort.ids, np.arange(len(reading.cohort))
    if not (study.id or study.subject):
        # Such ids are row numbers, and no draw may depend on the order of the rows.
        paths = {patient: path for path, patient in owners.items()}
        order = np.argsort([paths[patient] for patient in ids])
    named = None if reading.training is None else reading.training[order]
    groups = None if reading.cohort.groups is None else reading.cohort.groups[order]
    validation = set(ids[order][~training_mask(reading.cohort.labels(study.horizon)[order], named, study, groups)])
    return {path: patient for path, patient in owners.items() if patient in validation}
