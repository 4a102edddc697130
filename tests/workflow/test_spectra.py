"""Raw spectra with a validation split."""

import json

import numpy as np
import pandas as pd
import pytest

from panelsmith.pipeline.set_aside import spectra_set_aside
from tests.spectra import PEAKS, save, simulate
from tests.studies import study_of
from tests.workflow.project import Project

STUDY = {
    "name": "raw",
    "analysis": "diagnosis",
    "format": "spectra",
    "data": "samples.csv",
    "id": "id",
    "outcome": {"column": "label", "case": "cancer", "control": "control"},
    "spectra": {"mass_range": [2500, 10000]},
    "holdout": {"train_fractions": [0.7]},
    "split": {"fraction": 0.6},
}
SHEET = pd.DataFrame([{"id": f"s{i:02d}", "file": f"s{i:02d}.csv"} for i in range(30)]).assign(
    label=["cancer", "control"] * 15
)


@pytest.fixture
def project(tmp_path):
    for seed, name in enumerate(SHEET["id"]):
        save(tmp_path, name, simulate(seed))
    project = Project(tmp_path)
    project.save("samples.csv", SHEET)
    return project


def test_validation_spectra_have_no_part_in_finding_peaks(project):
    validation = sorted(spectra_set_aside(study_of(STUDY, project.folder)).values())
    assert len(validation) == 12
    for seed, name in enumerate(validation):
        save(project.folder, name, simulate(100 + seed, peaks=np.append(PEAKS, 5700), shift=0.004))
    blank = min(set(SHEET["id"]) - set(validation))
    save(project.folder, blank, simulate(0, gain=0))
    project.configure(STUDY)
    project.run("results/raw/tables/cohort.tsv")
    [[reference]] = json.loads(project.result("raw/work/peaks.json").read_text())
    [fraction] = reference["fractions"]
    assert fraction["peaks"] == pytest.approx(PEAKS, rel=5e-4)
    cohort = project.table("raw", "cohort")
    assert len(cohort) == 29
    assert cohort["id"][cohort["cohort"] == "validation"].tolist() == validation


@pytest.mark.parametrize("changes", [{}, {"id": None}, {"subject": "patient"}])
def test_whole_patients_are_set_aside_whatever_the_order_of_the_sheet(project, changes):
    sheet = SHEET.assign(patient=[f"p{i % 10}" for i in range(30)])
    found = []
    for rows in (sheet, sheet[::-1]):
        project.save("samples.csv", rows)
        found.append(spectra_set_aside(study_of(STUDY, project.folder, **changes)))
    assert found[0].keys() == found[1].keys()
    assert len(found[0]) == 12
    assert len(set(found[0].values())) == (4 if "subject" in changes else 12)
