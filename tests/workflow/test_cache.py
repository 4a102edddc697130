"""The cache reruns exactly what a change affects."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from panelsmith.sources import workflow_root
from tests.studies import QUICK_DIAGNOSIS, diagnosis_table
from tests.workflow.project import Project, jobs

pytestmark = pytest.mark.xdist_group("diagnosis")
SUMMARIES = {"diagnosis_tables": 1, "report": 1, "workbook": 1, "index": 1, "all": 1}
TABLES = "results/dx/tables/performance.tsv"


@pytest.fixture
def project(diagnosed, tmp_path):
    return diagnosed.copy(tmp_path / "project")


def test_a_second_run_does_nothing_even_after_a_touch_or_without_snakemakes_records(project):
    (project.folder / "dx.csv").touch()
    assert "Nothing to be done" in project.run()
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run()


def test_a_cohort_and_a_classifier_come_and_go_without_a_refit(project, diagnosed):
    model = project.result("dx/model.json").read_bytes()
    project.save("new.csv", diagnosis_table(2, prefix="N"))
    project.configure(QUICK_DIAGNOSIS | {"cohorts": {"elsewhere": "new.csv"}})
    assert jobs(project.run("-n")) == {"predict": 1, "evaluate": 1, **SUMMARIES}
    project.configure(QUICK_DIAGNOSIS | {"cohorts": {"elsewhere": "new.csv"}, "classifiers": ["logistic", "boosting"]})
    assert jobs(project.run()) == {"predict": 1, "evaluate": 1, "holdout": 1, "cross_validate": 1, **SUMMARIES}
    assert project.result("dx/model.json").read_bytes() == model
    assert "elsewhere" in set(project.table("dx", "performance")["cohort"])
    assert "boosting" in set(project.table("dx", "holdout")["classifier"])

    project.configure(QUICK_DIAGNOSIS)
    shutil.rmtree(project.folder / ".snakemake")
    project.run()
    assert project.tables("dx") == diagnosed.tables("dx")
    assert project.result("dx/report.html").read_bytes() == diagnosed.result("dx/report.html").read_bytes()
    assert project.names("dx/figures") == diagnosed.names("dx/figures")


@pytest.mark.parametrize("records", ["kept", "deleted"])
def test_changed_code_settings_and_data_each_give_the_result_of_a_clean_run(diagnosed, tmp_path, records):
    """A study that differs in all three is mended one at a time, and ends as the clean run did."""
    root, project = tmp_path / "checkout", Project(tmp_path / "project", tmp_path / "checkout" / "Snakefile")
    for name in ("workflow", "scripts", "envs"):
        shutil.copytree(workflow_root() / name, root / name)
    shutil.copy(workflow_root() / "Snakefile", root)
    library = root / "workflow/panelsmith/diagnosis/selection_tables.py"
    original = library.read_text()
    library.write_text(original.replace("apparent_auc=auc(", "apparent_auc=-auc("))
    project.folder.mkdir()
    project.save("dx.csv", diagnosis_table(9))
    project.configure(QUICK_DIAGNOSIS | {"screen": {"fdr": 0.5}})

    def described():
        if records == "deleted":
            shutil.rmtree(project.folder / ".snakemake", ignore_errors=True)
        project.run("results/dx/work/describe.json")
        return project.result("dx/work/describe.json").read_text()

    def backdated(path, text):
        path.write_text(text)
        os.utime(path, (1e9, 1e9))

    results = [described()]
    backdated(project.folder / "dx.csv", (diagnosed.folder / "dx.csv").read_text())
    results.append(described())
    project.configure(QUICK_DIAGNOSIS)
    results.append(described())
    backdated(library, original)
    results.append(described())
    assert len(set(results)) == 4
    assert results[-1] == diagnosed.result("dx/work/describe.json").read_text()


def test_a_changed_setting_reaches_every_table_that_it_affects(project, diagnosed):
    project.configure(QUICK_DIAGNOSIS | {"selection": {"enter": 1e-4}})
    ran = jobs(project.run(TABLES))
    assert not {"ingest", "split", "screen", "compact"} & set(ran)
    assert project.tables("dx")["tables/holdout.tsv"] != diagnosed.tables("dx")["tables/holdout.tsv"]

    # Back again, but killed in mid-job.
    project.configure(QUICK_DIAGNOSIS)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(project.command(TABLES), cwd=project.folder, start_new_session=True, **quiet) as run:
        while not any(project.result("dx/work/stamps").glob(".partial-*")):
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGKILL)
    project.run("--unlock")
    project.run(TABLES)
    assert project.tables("dx") == diagnosed.tables("dx")


def test_a_refused_study_starts_no_job_and_harms_no_other(project, diagnosed):
    project.save("few.csv", diagnosis_table(1, 10))
    project.configure(QUICK_DIAGNOSIS, QUICK_DIAGNOSIS | {"name": "few", "data": "few.csv"})
    project.result("dx/tables.xlsx").unlink()
    output = project.run(fails=True)
    assert "panelsmith stopped in study 'few'" in output
    assert "too few for 5-fold cross-validation" in output
    assert "Traceback" not in output
    assert project.names("few/logs") == ["check.log"]
    assert project.tables("dx") == diagnosed.tables("dx")
    assert project.result("dx/tables.xlsx").exists()
