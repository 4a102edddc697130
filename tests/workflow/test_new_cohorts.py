import numpy as np
import pandas as pd
import pytest

from tests.workflow.project import Project

pytestmark = pytest.mark.xdist_group("prognosis")
STUDY = {
    "name": "breast",
    "analysis": "prognosis",
    "data": "rotterdam.csv",
    "id": "pid",
    "markers": ["pgr", "er"],
    "covariates": ["age", "meno", "size", "grade", "nodes"],
    "outcome": {"time": "rfstime", "event": "status", "horizon": 1825},
    "elimination": {"max_patients": 60},
    "nested": {"repeats": 1},
    "permutations": 0,
    "freeze": ["compact", "svm1"],
}


def test_a_model_trained_on_rotterdam_validates_on_gbsg(tmp_path, public_data):
    rotterdam, gbsg = (pd.read_csv(public_data / "breast-external" / f"{name}.csv") for name in ("rotterdam", "gbsg"))
    rotterdam["status"] = rotterdam["recur"] | rotterdam["death"]
    rotterdam["rfstime"] = rotterdam["rtime"].where(rotterdam["recur"] == 1, rotterdam["dtime"])
    gbsg["size"] = pd.cut(gbsg["size"], [0, 20, 50, np.inf], labels=["<=20", "20-50", ">50"])
    cohorts = {
        "gbsg": gbsg,
        "alone": gbsg.head(1).iloc[:, ::-1].drop(columns=["rfstime", "status"]),
        "mixed": pd.concat([gbsg, rotterdam.tail(50)], join="inner"),
        "scaled": gbsg.assign(pgr=1000 * gbsg["pgr"]),
    }
    project = Project(tmp_path)
    for name, table in {"rotterdam": rotterdam, **cohorts}.items():
        project.save(f"{name}.csv", table)
    project.configure(STUDY | {"cohorts": {name: f"{name}.csv" for name in cohorts}})
    output = project.run()

    figures = project.table("breast", "performance").query("model == 'compact'").set_index(["cohort", "metric"])
    # 682 of its ids are also Rotterdam's, for other patients.
    assert figures.loc[("gbsg", "n"), "value"] == figures.loc[("mixed", "n"), "value"] == 686
    assert figures.loc[("gbsg", "c_index"), "low"] > 0.63
    assert "gbsg" in set(project.table("breast", "cutoffs")["cohort"])
    alone, among = (
        pd.read_csv(project.result(f"breast/cohorts/{n}/predictions.tsv"), sep="\t") for n in ("alone", "gbsg")
    )
    assert alone.merge(among)["model"].tolist() == alone["model"].tolist() == among["model"].unique().tolist()
    assert "Check the units of cohort scaled" in output
    assert "scaled" not in figures.index
    scaled = pd.read_csv(project.result("breast/cohorts/scaled/predictions.tsv"), sep="\t")
    assert scaled.query("model == 'compact'")["call"].isna().all()
