"""Snakemake's start, in a copy of the checkout that has lost its link to the profiles. No job runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.studies import QUICK_DIAGNOSIS, diagnosis_table
from tests.workflow.project import Project, checkout

SNAKEMAKE = Path(sys.executable).with_name("snakemake")


@pytest.fixture
def start(tmp_path):
    project = Project(checkout(tmp_path))
    project.save("dx.csv", diagnosis_table(1))
    project.configure(QUICK_DIAGNOSIS)
    (tmp_path / "profiles").write_text("workflow/profiles")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "workflow")}
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return lambda *command: subprocess.run(command, cwd=tmp_path, env=environment, **output)


def test_a_profile_applies_and_no_module_of_the_folder_is_run(start, tmp_path):
    # Slurm's executor is optional, so the profile is given a setting that shows.
    (tmp_path / "workflow/profiles/slurm/config.yaml").write_text(
        "dry-run: true\ndefault-resources: [mem_mb_per_cpu=1]"
    )
    for name in ("pandas", "difflib"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('it ran')")
    done = start(SNAKEMAKE, "--workflow-profile", "slurm", "--cores", "1")
    assert done.returncode == 0, done.stdout
    assert "This was a dry-run" in done.stdout
    assert "mem_mb_per_cpu=701" in done.stdout


def test_a_misspelt_profile_starts_no_local_run(start):
    assert "There is no profile 'slrum'" in start(SNAKEMAKE, "--workflow-profile", "slrum", "--cores", "1").stdout


def test_the_templates_of_the_default_config_are_not_run(start, tmp_path):
    (tmp_path / "config.yaml").write_text("__use_yte__: true\nseed: ?open('it ran', 'w').write('')")
    assert "would run the code in its templates" in start(sys.executable, "-m", "panelsmith", "run").stdout
    assert not (tmp_path / "it ran").exists()
