"""The cache reruns exactly what a change affects."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from tests.studies import QUICK_DIAGNOSIS, diagnosis_table
from tests.workflow.project import Project, checkout, jobs

pytestmark = pytest.mark.xdist_group("diagnosis")
SUMMARIES = {"tables": 1, "report": 1, "index": 1, "all": 1}
TABLES = "results/dx/tables/performance.tsv"


@pytest.fixture
def project(diagnosed, tmp_path):
    return diagnosed.copy(tmp_path / "project")


def test_a_second_run_does_nothing_even_after_a_touch_or_a_dry_run_or_without_snakemakes_records(project):
    (project.folder / "dx.csv").touch()
    assert "holdout" in jobs(project.run("-n", "--config", "seed=2"))
    assert "Nothing to be done" in project.run()
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run()


def test_a_cohort_and_a_classifier_come_and_go_without_a_refit(project, diagnosed):
    model = project.result("dx/model.json").read_bytes()
    written = (logistic := project.result("dx/work/holdout/0.8/logistic.json")).stat().st_mtime
    for folder in ("figures", "models", "tables"):
        project.result(f"dx/{folder}/mine.svg").write_text("the user's own")
    project.save("new.csv", diagnosis_table(2, prefix="N"))
    project.configure(QUICK_DIAGNOSIS | {"cohorts": {"elsewhere": "new.csv"}})
    assert jobs(project.run("-n")) == {"predict": 1, "evaluate": 1, "regress": 1, **SUMMARIES}
    project.configure(QUICK_DIAGNOSIS | {"cohorts": {"elsewhere": "new.csv"}, "classifiers": ["logistic", "boosting"]})
    assert jobs(project.run()) == {"predict": 1, "evaluate": 1, "regress": 1, "holdout": 1, "describe": 1, **SUMMARIES}
    assert logistic.stat().st_mtime == written
    assert project.result("dx/model.json").read_bytes() == model
    assert "elsewhere" in set(project.table("dx", "performance")["cohort"])
    assert "boosting" in set(project.table("dx", "holdout")["classifier"])

    project.configure(QUICK_DIAGNOSIS)
    shutil.rmtree(project.folder / ".snakemake")
    project.result("dx/manuscript.docx").write_bytes(b"an afternoon's edits")
    project.run()
    assert [path.read_bytes() for path in project.result("dx").glob("manuscript-*")] == [b"an afternoon's edits"]
    assert project.tables("dx") == diagnosed.tables("dx")
    assert project.result("dx/report.html").read_bytes() == diagnosed.result("dx/report.html").read_bytes()
    for folder in ("dx/figures", "dx/models", "dx/tables"):
        assert project.names(folder) == sorted([*diagnosed.names(folder), "mine.svg"])


def test_a_deleted_output_comes_back_and_can_be_asked_for_by_name(project, diagnosed):
    by_name = ["dx/tables/roc.tsv", "dx/models/forward-lda.json"]
    others = ["dx/report.html", "dx/model.json", "dx/tables/cohort.tsv", "dx/figures/ranked_p.svg", "index.html"]
    others += ["dx/manuscript.docx", "dx/calculator.html", "dx/share/manuscript.docx", "dx/share/calculator.html"]
    for names, targets in ((by_name, [f"results/{name}" for name in by_name]), (others, [])):
        for name in names:
            project.result(name).unlink()
        project.run(*targets)
        assert [
            name for name in names if project.result(name).read_bytes() != diagnosed.result(name).read_bytes()
        ] == []


@pytest.mark.parametrize("records", ["kept", "deleted"])
def test_changed_code_settings_and_data_each_give_the_result_of_a_clean_run(diagnosed, tmp_path, records):
    """A study that differs in all three is mended one at a time, and ends as the clean run did."""
    root, project = checkout(tmp_path / "checkout"), Project(tmp_path / "project", tmp_path / "checkout" / "Snakefile")
    library = root / "workflow/panelsmith/diagnosis/selection_tables.py"
    original = library.read_text()
    library.write_text(original.replace("apparent_auc=auc(", "apparent_auc=-auc("))
    project.folder.mkdir()
    project.save("dx.csv", diagnosis_table(9))
    project.configure(QUICK_DIAGNOSIS | {"screen": {"fdr": 0.5}})

    def described():
        if records == "deleted":
            shutil.rmtree(project.folder / ".snakemake", ignore_errors=True)
        project.run("results/dx/work/describe.json.gz")
        return project.result("dx/work/describe.json.gz").read_bytes()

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
    assert results[-1] == diagnosed.result("dx/work/describe.json.gz").read_bytes()


def test_a_changed_setting_reaches_every_table_that_it_affects(project, diagnosed):
    project.configure(QUICK_DIAGNOSIS | {"selection": {"enter": 1e-4}})
    ran = jobs(project.run(TABLES))
    assert not {"ingest", "screen", "compact"} & set(ran)
    assert project.tables("dx")["tables/holdout.tsv"] != diagnosed.tables("dx")["tables/holdout.tsv"]

    # Back again, but killed in mid-job.
    project.configure(QUICK_DIAGNOSIS)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(project.command(TABLES), cwd=project.folder, start_new_session=True, **quiet) as run:
        while not any(project.result("dx/work/stamps").glob("*/.partial-*")):
            assert run.poll() is None
            time.sleep(0.01)
        os.killpg(run.pid, signal.SIGSTOP)
        try:
            assert "Another run is using" in project.run(TABLES, fails=True)
        finally:
            os.killpg(run.pid, signal.SIGKILL)
    project.run()
    assert project.tables("dx") == diagnosed.tables("dx")


def test_a_refused_study_starts_no_job_harms_no_other_and_shows_nothing_stale(project, diagnosed):
    shutil.copytree(project.result("dx"), project.result("few"), ignore=shutil.ignore_patterns("logs"))
    project.save("few.csv", diagnosis_table(1, 10))
    project.configure(QUICK_DIAGNOSIS | {"simulated": True}, QUICK_DIAGNOSIS | {"name": "few", "data": "few.csv"})
    project.result("dx/tables.xlsx").unlink()
    output = project.run(fails=True)
    assert "panelsmith stopped in study 'few'" in output
    assert "too few for 5-fold cross-validation" in output
    assert "Traceback" not in output
    assert project.names("few/logs") == ["check.log"]
    assert project.tables("dx") == diagnosed.tables("dx")
    assert project.result("dx/tables.xlsx").exists()

    index, stopped = (project.result(page).read_text() for page in ("index.html", "few/report.html"))
    assert "simulated" in index.lower()
    assert index.count("AUC of") == 1
    assert "too few" in stopped
    assert "AUC" not in stopped
    assert not project.result("few/calculator.html").exists()
    assert project.result("few/report-outdated.html").read_bytes() == diagnosed.result("dx/report.html").read_bytes()
