"""A small study of each kind on a real one-node Slurm. `make test-cluster` runs this, as root."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from panelsmith.pipeline.stages import BASE_MB
from panelsmith.sources import workflow_root
from tests.workflow.project import Project

SCRIPT = Path(__file__).with_name("test-slurm.sh")
CONFIG = ("--configfile", str(workflow_root() / "tests/small-studies.yaml"))


@pytest.fixture
def slurm(request):
    if not request.config.getoption("--cluster"):
        pytest.skip("run by `make test-cluster`")
    with tempfile.TemporaryDirectory() as state:
        environment = os.environ | {"SLURM_TEST_DIR": state}
        subprocess.run([SCRIPT, "start"], env=environment, check=True)
        yield
        subprocess.run([SCRIPT, "stop"], env=environment, check=True)


def running_job():
    """The id and megabytes of a job that makes panels, on the cluster that this test started."""
    listed = subprocess.run(["squeue", "-h", "-t", "R", "-o", "%i %m %k"], capture_output=True, text=True, check=True)
    return next((line.split()[:2] for line in listed.stdout.splitlines() if "rule_panels" in line), None)


@pytest.mark.usefixtures("slurm")
def test_a_cluster_run_that_is_killed_and_loses_a_job_gives_the_tables_of_a_local_one(tmp_path):
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    local.folder.mkdir()
    local.run(*CONFIG)

    (cluster.folder / "slurm").mkdir(parents=True)
    (cluster.folder / "statistics.py").write_text("raise SystemExit('a module of the working folder ran')")
    site = ["--default-resources", "mem_mb_per_cpu=100", "--seconds-between-status-checks", "1"]
    command = [sys.executable, "-P", "-m", "panelsmith", "run", *CONFIG, "--workflow-profile", "slurm", *site]
    log = tmp_path / "cluster.log"

    def run_until_panels(action):
        with log.open("w") as file, subprocess.Popen(command, cwd=cluster.folder, stdout=file, stderr=file) as run:
            while not (job := running_job()) or f"SLURM jobid {job[0]} " not in log.read_text():
                assert run.poll() is None, log.read_text()[-6000:]
                time.sleep(0.2)
            action(run, job[0])
        assert int(job[1].removesuffix("M")) >= BASE_MB
        return run.returncode

    run_until_panels(lambda run, _: run.kill())
    assert run_until_panels(lambda _, job: subprocess.run(["scancel", job], check=True)) == 0, log.read_text()[-6000:]
    assert "Trying to restart job" in log.read_text()
    for study in ("spectra", "workbook", "frozen"):
        assert cluster.tables(study) == local.tables(study) != {}
