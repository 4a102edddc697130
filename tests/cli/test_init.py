"""From files as they come to a config that passes the check."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from panelsmith.cli.main import main
from panelsmith.ingest.read import read_cohort
from tests.studies import DIAGNOSIS, diagnosis_table, prognosis_table, study_of

EXAMPLES = Path(__file__).parents[2] / "examples/formats"


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*files, check=True):
        main(["init", *map(str, files)])
        if check:
            main(["check"])
        return yaml.safe_load(Path("config.yaml").read_bytes())["studies"][0]

    return run


def cohort(*markers, rows=40):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.lognormal(size=(rows, len(markers))), columns=markers)
    return table.assign(label=["cancer", "control"] * (rows // 2), sample=[f"S{at}" for at in range(rows)])


@pytest.mark.parametrize(
    ("files", "format"),
    [
        ("platforms/proteinGroups.txt platforms/clinical.csv", "maxquant"),
        ("platforms/report.pg_matrix.tsv platforms/clinical.csv", "diann"),
        ("platforms/npx.csv platforms/clinical.csv", "olink"),
        ("platforms/npx-wide.csv platforms/clinical.csv", "olink"),
        ("platforms/plasma.adat platforms/clinical.dta", "somascan"),
        ("platforms/long.csv platforms/clinical.csv", "long"),
        ("platforms/data_expression.txt platforms/clinical.csv", "transposed"),
        ("platforms/qupath.tsv platforms/clinical.csv", "qupath"),
        ("platforms/series_matrix.txt", "geo"),
        ("transposed.tsv", "transposed"),
        ("peak-list.csv", "peak-list"),
        ("ihc-scores.csv ihc-patients.csv", "ihc-scores"),
        ("spectra/samples.csv", "spectra"),
    ],
)
def test_each_format_is_recognised_and_passes_the_check(init, files, format):
    assert init(*(EXAMPLES / name for name in files.split()))["format"] == format


def test_a_clinical_worksheet_is_joined(init):
    study = init(EXAMPLES / "workbook.xlsx", check=False)
    assert (study["sheet"], study["samples_sheet"], study["covariates"]) == (
        "H-scores",
        "Clinical",
        ["Age", "Histology"],
    )


def test_a_worksheet_of_names_is_used(init):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"Name": ["M1", "M2"], "Label": ["Urea", "Glucose"]}).to_excel(book, sheet_name="Peak")
        cohort("M1", "M2").to_excel(book, sheet_name="Data", index=False)
    assert init("a.xlsx")["marker_names"] == {"sheet": "Peak", "from": "Name", "to": "Label"}


def test_an_export_without_an_outcome_gets_a_sheet_to_fill_in(init):
    study = init(EXAMPLES / "platforms/proteinGroups.txt", check=False)
    assert study["outcome"] == {"column": "outcome", "case": "???", "control": "???"}
    assert pd.read_csv(study["samples"])["id"].tolist() == [f"S{at:02}" for at in range(1, 31)]


@pytest.mark.parametrize(("folder", "first"), [("spectra/spectra", "S01"), ("platforms/bruker", "0_A1")])
def test_a_folder_of_spectra_gets_a_sample_sheet(init, folder, first):
    study = init(EXAMPLES / folder, check=False)
    assert (study["format"], pd.read_csv(study["data"])["id"][0]) == ("spectra", first)


def test_many_markers_become_a_pattern_and_stray_scores_are_excluded(init):
    table = cohort("Q96ID5", "Q9OS12", "OS9", "TIMELESS", *(f"GENE{at}X" for at in range(300)), "tau [ng/L]")
    table.assign(MMSE=table.index * 7 % 11 + 15, **{"Age at Diagnosis": table.index * 5 % 13 + 50}).to_csv("a.csv")
    study = init("a.csv")
    assert (study["markers"], study["exclude"]) == (["*"], ["tau [ng/L]", "MMSE"])
    assert (study["id"], study["covariates"]) == ("sample", ["Age at Diagnosis"])


def test_quality_controls_are_found_and_no_marker_is_lost_to_a_word(init):
    table = cohort("Type IV collagen", "NO", "Class II HLA").assign(HER2=["0", "1+", "2+", "3+", "3+"] * 8)
    pd.concat([table, table[:4].assign(label="QC", sample="pool")]).to_csv("a.csv", index=False)
    study = init("a.csv")
    assert (study["qc"], study["id"]) == ({"column": "label", "value": ["QC"]}, "sample")
    assert study["markers"] == ["Type IV collagen", "NO", "Class II HLA", "HER2"]


def test_rival_outcomes_and_unmatched_ids_are_left_open(init):
    cohort("M1").drop(columns="label").to_csv("a.csv", index=False)
    pd.DataFrame({"who": list("abcd"), "group": list("xyxy"), "class": list("uuvv")}).to_csv("b.csv", index=False)
    study = init("a.csv", "b.csv", check=False)
    assert (study["samples_id"], study["outcome"]["column"], study["covariates"]) == ("???", "???", [])


def test_substages_are_merged(init):
    stages = ["I", "IA", "IB", "IIA", "IIB", "IIIA", "IIIC", "IV"] * 5
    cohort("M1").drop(columns="label").assign(
        stage=stages, months=np.arange(40) * 7 % 40 + 1, dead=[0] * 24 + [1] * 16
    ).to_csv("a.csv")
    assert init("a.csv", check=False)["levels"] == {
        "stage": {"I": ["IA", "IB"], "II": ["IIA", "IIB"], "III": ["IIIA", "IIIC"]}
    }


def test_check_refuses_the_spectra_that_a_run_would(init):
    shutil.copytree(EXAMPLES / "spectra", "raw")
    Path("raw/spectra/S01.csv.gz").write_text("3000,1\n4000,5\n11000,2\n")
    with pytest.raises(SystemExit, match=r"S01\.csv\.gz: has no points from 3,000"):
        init("raw/samples.csv")


def test_check_names_the_encoding_of_a_new_cohort(init, capsys):
    cohort("M1").to_csv("a.csv", index=False)
    cohort("M1", "µg").to_csv("b.csv", index=False, encoding="cp1252")
    Path("config.yaml").write_text(yaml.safe_dump({"studies": [init("a.csv") | {"cohorts": {"b": "b.csv"}}]}))
    main(["check"])
    assert "Read b.csv in the encoding cp1252" in capsys.readouterr().out


def test_a_row_for_each_endpoint_is_left_for_the_user_to_choose(init, capsys):
    death = prognosis_table(1).assign(study=1, etype=2).rename(columns={"dead": "status"})
    relapse = death.assign(etype=1, years=death["years"] * np.linspace(0.3, 1, 100))
    pd.concat([death, relapse]).sort_values("id").to_csv("a.csv", index=False)
    study = init("a.csv", check=False)
    assert study["markers"] == [f"ihc{at}" for at in range(5)]
    with pytest.raises(SystemExit, match=r"'where.etype' is still \?\?\?"):
        main(["check"])
    Path("config.yaml").write_text(yaml.safe_dump({"studies": [study | {"where": {"etype": 2}}]}))
    main(["check"])
    assert "Training: 100 patients" in capsys.readouterr().out


def test_check_names_each_setting_that_is_still_open(init):
    cohort("M1", "M2").assign(label=["A", "B"] * 20).to_csv("a.csv", index=False)
    with pytest.raises(SystemExit, match=r"(?s)'outcome.case' is still.*'outcome.control' is still"):
        init("a.csv")


@pytest.mark.parametrize(("count", "level"), [(2, "warning"), (10, "info")])
def test_a_third_class_is_a_caution_only_where_it_may_be_a_misspelling(tmp_path, count, level):
    table = diagnosis_table(1)
    table.loc[: count - 1, "label"] = "cyst"
    table.to_csv(tmp_path / "dx.csv", index=False)
    assert [note.level for note in read_cohort(study_of(DIAGNOSIS, tmp_path)).notes] == [level]
