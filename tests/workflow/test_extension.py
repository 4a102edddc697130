"""A copy of the workflow with one more method and one more format, run on noise."""

import json

import numpy as np
import pytest

from panelsmith.ingest.read import read_cohort
from panelsmith.methods.registry import methods_of
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import validations
from tests.studies import PROGNOSIS, prognosis_table, study_of
from tests.workflow.project import Project, checkout

pytestmark = pytest.mark.xdist_group("extension")
METHOD = """
import numpy as np

from panelsmith.learn.model import Model
from panelsmith.learn.preprocess import fit_preprocessor
from panelsmith.learn.rules import Linear
from panelsmith.methods.method import Method


def fit(training):
    features = training.cohort.features
    return Model(fit_preprocessor(features, features.schema.markers[:2]), Linear(0.0, np.ones(2)))


TOY = Method("toy", "prognosis", "Toy sum", fit, lambda study: iter(["The toy added two markers up."]))
"""
FORMAT = """
from dataclasses import replace

from panelsmith.ingest.assay import Format, read_data, wide_assay


def read(request):
    table = read_data(request.source, request.names)
    table = replace(table, names=tuple(name.removeprefix("toy:") for name in table.names))
    return wide_assay(table, request.source.id, request.problems)


TOY = Format("toy", read, sentences=lambda source: ["The toy instrument measured them."])
"""
STUDY = PROGNOSIS | {"covariates": [], "nested": {"repeats": 2}, "permutations": 19, "freeze": ["compact", "svm1"]}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    library = checkout(folder / "checkout") / "workflow/panelsmith"
    (library / "methods/toy.py").write_text(METHOD)
    registry = library / "methods/registry.py"
    registry.write_text(registry.read_text() + "from panelsmith.methods.toy import TOY\nMETHODS += (TOY,)\n")
    (library / "ingest/formats/toy.py").write_text(FORMAT)
    formats = library / "ingest/formats/__init__.py"
    formats.write_text(
        formats.read_text().replace("\nfrom", "\nfrom panelsmith.ingest.formats.toy import TOY\nfrom", 1)
    )

    project, table = Project(folder, folder / "checkout/Snakefile"), prognosis_table(3, 70, markers=16)
    table[["years", "dead"]] = table[["years", "dead"]].to_numpy()[np.random.default_rng(0).permutation(70)]
    project.save("px.csv", table)
    project.save("px.toy", table.rename(columns=lambda name: f"toy:{name}" if "ihc" in name else name))
    project.configure(STUDY | {"data": "px.toy", "format": "toy", "freeze": [*STUDY["freeze"], "toy"]})
    project.output = project.run()
    return project


def test_a_new_method_and_a_new_format_reach_the_report(project):
    page = project.result("px/report.html").read_text()
    assert [each for each in ("Toy sum", "added two markers up", "toy instrument") if each not in page] == []
    figures = project.table("px", "performance").query("model == 'toy' and cohort == 'nested'")
    assert {"c_index", "permutation_p"} <= set(figures["metric"])
    assert "toy" in json.loads(project.result("px/model.json").read_text())["models"]


def test_noise_stays_at_chance_over_two_repeats(project):
    figures = project.table("px", "performance").query("metric == 'c_index'").set_index(["cohort", "model"])
    study = study_of(STUDY, project.folder)
    cohort, [scheme] = read_cohort(study).cohort, validations(study)
    fits = {name: method.fit for name, method in methods_of(study).items()}
    # One process, in which no result can meet another split's patients.
    for name, held_out in hold_out(cohort, each_split(cohort, scheme.draw(cohort, 1), study), fits).items():
        nested = figures.loc["nested", name]
        assert len(held_out.test) == 10
        assert nested["value"] == pytest.approx(mean_discrimination(cohort, held_out))
        assert nested["low"] < 0.5 < nested["high"]
        assert figures.loc[("training", name), "value"] > nested["value"] + 0.1
    assert "No reliable panel" in project.output
