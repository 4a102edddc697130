"""The example studies on a real one-node Slurm. `make test-cluster` runs this, as root."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from panelsmith.sources import workflow_root
from tests.workflow.project import Project

SCRIPT = Path(__file__).with_name("test-slurm.sh")
CONFIG = ("--configfile", str(workflow_root() / "config.yaml"))


@pytest.fixture
def slurm(request):
    if not request.config.getoption("--cluster"):
        pytest.skip("run by `make test-cluster`")
    with tempfile.TemporaryDirectory() as state:
        environment = os.environ | {"SLURM_TEST_DIR": state}
        subprocess.run([SCRIPT, "start"], env=environment, check=True)
        yield
        subprocess.run([SCRIPT, "stop"], env=environment, check=True)


def running_job(rule):
    """The id of a job of that rule on the cluster that this test started."""
    listed = subprocess.run(["squeue", "-h", "-t", "R", "-o", "%i %k"], capture_output=True, text=True, check=True)
    return next((line.split()[0] for line in listed.stdout.splitlines() if f"rule_{rule}" in line), None)


@pytest.mark.usefixtures("slurm")
def test_a_cluster_run_with_a_cancelled_job_gives_the_tables_of_a_local_one(tmp_path):
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    local.folder.mkdir()
    cluster.folder.mkdir()
    local.run(*CONFIG)

    log, command = tmp_path / "cluster.log", cluster.command(*CONFIG, "--workflow-profile", "slurm")
    with log.open("w") as file, subprocess.Popen(command, cwd=cluster.folder, stdout=file, stderr=file) as run:
        while not (job := running_job("compact")):
            assert run.poll() is None, log.read_text()[-6000:]
            time.sleep(0.2)
        subprocess.run(["scancel", job], check=True)
    assert run.returncode == 0, log.read_text()[-6000:]
    assert "Trying to restart job" in log.read_text()
    for study in ("serum", "nsclc", "liver"):
        assert cluster.tables(study) == local.tables(study)
