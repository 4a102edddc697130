"""What `panelsmith run` hands to Snakemake."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from panelsmith.cli import run
from panelsmith.cli.main import main
from panelsmith.pipeline.invocation import PROFILES
from panelsmith.sources import PACKAGE


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Snakemake's command line for these arguments of ours."""
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "execv", lambda _, command: commands.append(command))
    monkeypatch.setattr(run, "find_spec", lambda _: True)
    return lambda *arguments: main(["run", *arguments]) or commands.pop()


def profile_of(command):
    return Path(command[-command[::-1].index("--workflow-profile")])


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


@pytest.mark.parametrize("name", ["default", "slurm"])
def test_our_profile_is_found_beside_a_folder_of_its_name_and_without_the_link(started, name):
    write(f"{name}/config.yaml", "studies: []")
    write("profiles", "workflow/profiles")
    assert profile_of(started("--workflow-profile", name)) == PROFILES / name / "config.yaml"
    assert profile_of(started("--workflow-profile", f"./{name}")) == Path.cwd() / name / "config.yaml"


def test_a_site_s_own_profile_comes_first_and_an_unknown_one_is_refused(started):
    write("profiles/slurm/profile.yaml", "executor: slurm")
    assert profile_of(started("--workflow-profile=slurm")) == Path.cwd() / "profiles/slurm/profile.yaml"
    with pytest.raises(SystemExit, match="no profile 'slrum'"):
        started("--workflow-profile", "slrum", "--cores", "2")


def test_all_cores_are_used_unless_the_arguments_or_the_profile_say_otherwise(started):
    assert "all" in started("-n")
    assert "all" not in started("-c1")
    assert "all" not in started("--workflow-profile", "slurm")


def test_targets_after_two_dashes_stay_last(started):
    assert started("--config", "seed=2", "--", "results/index.html")[-2:] == ["--", "results/index.html"]


@pytest.mark.parametrize(
    ("path", "arguments"),
    [
        ("a.yaml", ["--configfile", "b.yaml", "a.yaml"]),
        ("a.yaml", ["--configfiles=a.yaml"]),
        ("profiles/default/config.yaml", []),
    ],
)
def test_templates_never_reach_snakemake(started, path, arguments):
    write("b.yaml", "seed: 1")
    write(path, "__use_yte__: true\nseed: ?1 + 1")
    with pytest.raises(SystemExit, match="would run the code in its templates"):
        started(*arguments)


def test_python_dash_m_loads_no_module_from_the_working_folder(tmp_path):
    for name in ("argparse", "yaml", "snakemake"):
        write(tmp_path / f"{name}.py", "raise SystemExit('it ran')")
    command, environment = [sys.executable, "-m", "panelsmith", "run", "--version"], {"PYTHONPATH": str(PACKAGE.parent)}
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
