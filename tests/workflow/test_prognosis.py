import json

import pandas as pd
import pytest

from tests.workflow.project import Project

pytestmark = pytest.mark.xdist_group("prognosis")
COLUMNS = {
    "elimination": "model size dropped log2_sigma log2_c loo_loss",
    "cutoffs": "marker cohort cutoff hr low high p p_corrected q",
    "markers": "marker effect low high p q adjusted_effect adjusted_low adjusted_high adjusted_p",
    "cox": "model cohort term hr low high p",
}
MODELS = {"compact", "svm1", "svm2", "svm3", "full", "clinical", "markers"}


def test_the_documented_tables_are_written(prognosed):
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(prognosed.table("px", name).columns)
    performance = prognosed.table("px", "performance")
    assert set(performance["model"]) == MODELS
    assert set(performance["cohort"]) == {"training", "nested", "validation", "pooled", "leave-one-batch-out"}
    assert {"auc", "c_index", "logrank_p", "breslow_p", "permutation_p"} <= set(performance["metric"])
    assert set(performance.query("metric == 'permutation_p'")["model"]) == MODELS - {"clinical", "markers", "full"}
    assert set(performance.query("metric == 'added_p'")["cohort"]) == {"nested", "validation"}
    assert set(prognosed.table("px", "cox")["model"]) == {*MODELS, "all", "panel"}
    assert prognosed.table("px", "cox").query("cohort == 'nested'")["hr"].notna().any()
    assert prognosed.table("px", "elimination").query("model == 'svm1'")["size"].tolist() == [7, 6, 5, 4, 3, 2, 1]
    drift = prognosed.table("px", "drift").query("cohort == 'validation'")
    assert {"ihc0", "stage", "(follow-up)"} <= set(drift["marker"])
    assert {path.stem for path in prognosed.result("px/models").glob("*.json")} == MODELS
    assert len(pd.read_csv(prognosed.result("px/cohorts/validation/predictions.tsv"), sep="\t")) == 48 * len(MODELS)


def test_validation_patients_and_the_order_of_the_file_change_nothing_that_is_fitted(prognosed, tmp_path):
    data = prognosed.data.merge(prognosed.table("px", "cohort")[["id", "cohort"]])
    aside = data["cohort"] == "validation"
    data.loc[aside, ["ihc0", "ihc1", "years"]] = data.loc[aside, ["ihc1", "ihc2", "ihc3"]].to_numpy() * 3
    project = Project(tmp_path)
    project.save("px.csv", data.iloc[::-1, ::-1])
    project.configure(prognosed.study | {"data": "px.csv", "split": {"column": "cohort", "training": "training"}})
    project.run("results/px/model.json", "results/px/work/cutoffs.json.gz", cores=1)
    fitted, expected = (json.loads(each.result("px/model.json").read_text()) for each in (project, prognosed))
    assert (fitted["models"], fitted["training"]) == (expected["models"], expected["training"])
    assert (
        project.result("px/work/cutoffs.json.gz").read_bytes()
        == prognosed.result("px/work/cutoffs.json.gz").read_bytes()
    )
