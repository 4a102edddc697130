"""The wheel, in an environment of its own outside the checkout."""

import io
import os
import subprocess
import sys
import venv
import zipfile

import pandas as pd
import pytest
import yaml

from panelsmith.sources import workflow_root

pytestmark = pytest.mark.xdist_group("prognosis")


def test_the_installed_command_takes_raw_spectra_to_a_report_and_scores_them(tmp_path):
    home, folder = tmp_path / "an environment", tmp_path / "a study"
    folder.mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def run(*command, cwd=folder):
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-6000:]
        return done.stdout

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=workflow_root())
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        files = [(info.CRC, info.file_size) for info in archive.infolist() if info.file_size]
    assert len(files) == len(set(files)), "a file is in the wheel twice"
    venv.create(home)
    pins = workflow_root() / "envs/pins.txt"
    run(
        sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "-q", "--no-compile", "-c", pins, wheel
    )

    panelsmith = home / "bin/panelsmith"
    run(panelsmith, "init")
    config = folder / "examples/formats/config.yaml"
    [study] = [each for each in yaml.safe_load(config.read_bytes())["studies"] if each.get("format") == "spectra"]
    study |= {"name": "raw", "classifiers": ["lda"], "holdout": {"iterations": 10, "train_fractions": [0.7]}}
    config.write_text(yaml.safe_dump({"studies": [study | {"permutations": 0, "cohorts": {"again": study["data"]}}]}))
    run(panelsmith, "run", "--configfile", config)
    assert (folder / "results/raw/report.html").exists()

    scored = pd.read_csv(
        io.StringIO(run(panelsmith, "predict", "results/raw/model.json", config.parent / study["data"])), sep="\t"
    )
    in_workflow = pd.read_csv(folder / "results/raw/cohorts/again/predictions.tsv", sep="\t")
    pd.testing.assert_frame_equal(scored[scored["id"].isin(in_workflow["id"])].reset_index(drop=True), in_workflow)
    assert in_workflow["in_training"].all()
