import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from panelsmith.cli.main import main
from panelsmith.sources import PACKAGE
from tests.studies import diagnosis_table, prognosis_table


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def proposed(tmp_path):
    return yaml.safe_load((tmp_path / "config.yaml").read_bytes())["studies"][0]


def test_init_writes_examples_that_pass_the_check(capsys):
    main(["init"])
    main(["check"])
    main(["check", "--configfile", "examples/formats/config.yaml"])
    printed = capsys.readouterr().out
    assert "169 patients; 146 cases and 23 controls" in printed
    assert "Validation: 75 patients" in printed
    assert "by 36 months, " in printed
    assert "Time: roughly" in printed


def test_init_proposes_the_columns_of_a_peak_table(tmp_path):
    diagnosis_table(1).assign(Mutation=1).to_excel("my peaks.xlsx", index=False, startrow=2)
    main(["init", "my peaks.xlsx"])
    study = proposed(tmp_path)
    assert (study["name"], study["analysis"], study["id"], study["markers"]) == (
        "my-peaks",
        "diagnosis",
        "id",
        ["M[0-9]*"],
    )
    assert study["outcome"] == {"column": "label", "case": "cancer", "control": "control"}
    main(["check"])


def test_init_keeps_other_outcomes_out_of_the_markers(tmp_path):
    table = prognosis_table(1)
    table.assign(RFS=table["years"] / 2, Recurrence=table["dead"]).to_csv("a.csv", index=False)
    main(["init", "a.csv"])
    study = proposed(tmp_path)
    assert (study["outcome"]["time"], study["outcome"]["event"]) == ("years", "dead")
    assert (study["markers"], study["covariates"]) == ([f"ihc{j}" for j in range(5)], ["age", "stage"])
    main(["check"])


def test_init_tells_follow_up_from_names_that_merely_hold_a_unit_of_time(tmp_path):
    table = prognosis_table(1)
    start = pd.Timestamp("2010-01-15")
    sheet = {
        "Patient No.": table["id"],
        "ER status": table.index % 2,
        "Copper (µg/day)": table["ihc0"],
        "Prothrombin time (s)": table["ihc1"],
        "Age (years)": table["age"],
        "Date of birth": start - pd.Timedelta(days=20_000),
        "Surgery": start,
        "Last seen": start + pd.to_timedelta(table["years"] * 365, "days").dt.round("D"),
        "Vital status": table["dead"].map({0: "Alive", 1: "Dead"}),
        "Comments": ["moved", "see notes"] * (len(table) // 2),
    }
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Column": ["Surgery"], "Meaning": ["its date"]}).to_excel(book, sheet_name="Key", index=False)
        pd.DataFrame(sheet).to_excel(book, sheet_name="Data", index=False)
    main(["init", "a.xlsx"])
    study = proposed(tmp_path)
    assert study["sheet"] == "Data"
    assert study["outcome"] == {"start": "Surgery", "end": "Last seen", "event": "Vital status", "horizon": "???"}
    assert study["markers"] == ["Copper (µg/day)", "Prothrombin time (s)"]
    assert study["covariates"] == ["ER status", "Age (years)"]
    with pytest.raises(SystemExit, match=r"'outcome.horizon' is still \?\?\?"):
        main(["check"])


def test_init_takes_the_other_of_two_classes_and_lists_many_markers(tmp_path):
    markers = {f"Apolipoprotein {letter} [g/L]": [1.5, 2.5, 3.5, 4.5] for letter in "ABCDE"}
    pd.DataFrame({"Dx": ["Impaired", "IMPAIRED", "Impaired", "control"], **markers}).to_csv("a.csv", index=False)
    main(["init", "a.csv"])
    study = proposed(tmp_path)
    assert study["outcome"] == {"column": "Dx", "case": "Impaired", "control": "control"}
    assert study["markers"] == list(markers)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SystemExit, match="already exists"):
        main(["init"])
    assert (tmp_path / "config.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "message"), [(None, "No such file"), ("a: [", "not valid YAML"), ("", "'studies' is req")]
)
def test_check_explains_a_config_that_it_cannot_use(tmp_path, text, message):
    if text is not None:
        (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(SystemExit, match=message):
        main(["check"])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's device that is always full")
def test_a_full_disk_gets_a_remedy_and_no_traceback():
    command, environment = [sys.executable, "-m", "panelsmith", "schema"], {"PYTHONPATH": str(PACKAGE.parent)}
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, env=os.environ | environment, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [
        "  - A file: No space left on device. Free some space, and run the same command again."
    ]
