import pandas as pd
import pytest

from tests.studies import QUICK_DIAGNOSIS, diagnosis_table
from tests.workflow.project import Project

pytestmark = pytest.mark.xdist_group("diagnosis")
COLUMNS = {
    "cohort": "id label M2000.0",
    "screen": "marker p p_asymptotic q selected",
    "selection": "panel step action marker chi2 p",
    "panels": "panel marker coefficient",
    "holdout": "protocol panel classifier train_fraction tp tn fp fn sensitivity specificity accuracy "
    "balanced_accuracy auc empty_fraction",
    "performance": "model cohort metric value low high",
}


def test_the_documented_tables_are_written(diagnosed):
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(diagnosed.table("dx", name).columns)
    assert set(diagnosed.table("dx", "panels")["panel"]) == {"forward", "stepwise", "common", "compact"}


def test_the_headline_is_the_nested_holdout_and_is_shown_at_the_end(diagnosed):
    performance = diagnosed.table("dx", "performance").set_index(["model", "cohort", "metric"])["value"]
    holdout = diagnosed.table("dx", "holdout").set_index(["protocol", "panel"])["auc"]
    headline = performance["compact-logistic", "nested", "auc"]
    assert headline == pytest.approx(holdout["nested", "compact"])
    assert performance["compact-logistic", "nested", "permutation_p"] == 0.05
    assert f"{headline:.2f}" in diagnosed.output
    assert str(diagnosed.result("dx/report.html")) in diagnosed.output


def test_one_core_and_shuffled_rows_and_columns_give_the_same_tables(diagnosed, tmp_path):
    project = Project(tmp_path)
    project.save("dx.csv", diagnosis_table(1).sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=1))
    project.configure(QUICK_DIAGNOSIS)
    project.run("results/dx/tables/performance.tsv", cores=1)
    assert project.tables("dx") == {k: table for k, table in diagnosed.tables("dx").items() if "share/" not in k}


def test_another_site_validates_a_model_file_in_a_workflow_of_its_own(diagnosed, tmp_path):
    (tmp_path / "Snakefile").write_text(
        f'configfile: "config.yaml"\n'
        f"module panels:\n    snakefile: {str(diagnosed.snakefile)!r}\n    config: config\n    prefix: 'ours'\n"
        f"use rule * from panels as panels_*\n"
    )
    project = Project(tmp_path, tmp_path / "Snakefile")
    project.save("site.csv", pd.concat([diagnosis_table(2, prefix="N"), diagnosis_table(1).head(5)]))
    model = str(diagnosed.result("dx/models/forward-lda.json"))
    project.configure({"name": "site", "model": model, "cohorts": {"here": "site.csv"}})
    project.run()
    results = tmp_path / "ours/results/site"
    performance = pd.read_csv(results / "tables/performance.tsv", sep="\t").set_index("metric")
    assert set(performance["model"]) == {"forward-lda"}
    assert performance.loc["n", "value"] == 80
    assert performance.loc["auc", "low"] > 0.7
    assert (results / "report.html").exists()


def test_snakemakes_own_report_holds_the_figures(diagnosed, tmp_path):
    diagnosed.run("--report", str(tmp_path / "report.html"))
    assert "ranked_p" in (tmp_path / "report.html").read_text()


def test_a_misspelt_key_is_refused_without_a_traceback(tmp_path):
    project = Project(tmp_path)
    project.configure(QUICK_DIAGNOSIS | {"permutation": 5})
    output = project.run(fails=True)
    assert "Did you mean 'permutations'?" in output
    assert "Traceback" not in output
