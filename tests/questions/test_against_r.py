"""The numbers come from reference.R (pROC, survival and rms), and from pmvalsampsize 0.2.1."""

import numpy as np
import pytest

from panelsmith.questions.sample_size import patients_needed
from tests.questions.conftest import OUTCOMES

PUBLISHED = {"intercept": -2, "coefficients": {"age": 0.03, "other": 1, "site": {"B": 0.5}}}


def test_subgroups(ask):
    rows = ask("diagnosis", subgroups=["site", "age"])["subgroups"].query("metric == 'auc'")
    sites, ages = (rows[rows["variable"] == name] for name in ("site", "age"))
    assert sites["value"].tolist() == pytest.approx([0.78618114, 0.66808943, 0.60507246])
    assert sites["low"].tolist() == pytest.approx([0.68189864, 0.55451762, 0.49232779])
    assert sites["n"].sum() == ages["n"].sum() == 300
    # pROC's errors are symmetric, and ours follow the limits.
    assert ages["interaction_p"].tolist() == pytest.approx([0.57824825] * 2, abs=0.01)
    rows = ask("prognosis", subgroups="site")["subgroups"].query("metric == 'c_index'")
    assert rows["value"].tolist() == pytest.approx([0.72994562, 0.65986072, 0.61705027])


def test_horizons_and_endpoints(ask):
    endpoints = {"relapse": {"time": "rfs", "event": "relapse", "horizon": 12}, "class": OUTCOMES["diagnosis"]}
    tables = ask("prognosis", outcome=OUTCOMES["prognosis"] | {"horizon": [24, 12, 48]}, endpoints=endpoints)
    aucs = tables["horizons"].query("metric == 'auc'").set_index("horizon")["value"]
    assert list(aucs.index) == [24, 12, 48]
    assert aucs[[12, 48]].tolist() == pytest.approx([0.66933028, 0.7314041])
    values = tables["endpoints"].set_index(["endpoint", "metric"])["value"]
    assert values["relapse", "c_index"] == pytest.approx(0.55236296)
    assert values["class", "auc"] == pytest.approx(0.52413981 + (0.06793378 + 0.25306898) / 2)


def test_three_risk_groups(ask):
    rows = ask("prognosis", risk_groups=3)["risk_strata"]
    assert rows["group"].tolist() == ["low", "intermediate", "high"]
    assert rows["up_to"][:2].tolist() == pytest.approx([-0.5, 0.5])
    risks = [[0.16915037, 0.10527554, 0.26559140], [0.38850226, 0.30651807, 0.48361539]]
    assert rows[["risk", "low", "high"]].to_numpy()[:2] == pytest.approx(np.array(risks))
    ratios = [[2.2310515, 1.4458657, 3.4426370], [4.3445505, 2.7753708, 6.8009361]]
    assert rows[["ratio", "ratio_low", "ratio_high"]].to_numpy()[1:] == pytest.approx(np.array(ratios))
    assert rows["trend_p"][0] == pytest.approx(5.029534e-11, rel=1e-4, abs=0)


def test_treatment(ask):
    rows = ask("prognosis", treatment="arm")["treatment"].set_index("group")
    assert set(rows["reference"]) == {"Placebo"}
    ratios = [[0.77392297, 0.47704362, 1.25555973], [0.42680506, 0.27609150, 0.65979055]]
    assert rows.loc[["low", "high"], ["ratio", "low", "high"]].to_numpy() == pytest.approx(np.array(ratios))
    assert rows["interaction_p"]["high"] == pytest.approx(0.073187421)
    turned = ask("prognosis", treatment="arm", reference={"arm": "drug"})["treatment"]
    assert turned["ratio"].tolist() == pytest.approx((1 / rows["ratio"]).tolist())
    classes = ask("diagnosis", treatment="arm", risk_groups=3)["treatment"]
    assert classes["interaction_p"][0] == pytest.approx(0.23842887, rel=1e-5)


def test_a_signature(ask):
    tables = ask("diagnosis", signatures={"published": PUBLISHED})
    assert tables["performance"].set_index(["model", "metric"])["value"]["published", "auc"] == pytest.approx(
        0.52413980688
    )
    [row] = tables["differences"].to_dict("records")
    assert (row["model"], row["reference"]) == ("ours", "published")
    assert [row["p"], row["low"], row["high"]] == pytest.approx([0.00067794083, 0.06793378383, 0.25306898148])


def test_recalibration(ask):
    [row] = ask("diagnosis")["recalibration"].to_dict("records")
    assert [row["intercept"], row["slope"]] == pytest.approx([-0.60938025, 0.39428822], abs=1e-5)


@pytest.mark.parametrize(
    ("auc", "prevalence", "expected"),
    [(0.8, 0.3, [898, 2180, 360]), (0.7, 0.1, [3461, 8713, 1154]), (0.92, 0.6, [257, 1481, 132])],
)
def test_riley(auc, prevalence, expected):
    """pmvalsampsize simulates the logits, steps its search for the first criterion's error, and rounds Z to 1.96."""
    found = list(patients_needed(auc, prevalence).values())
    assert found == pytest.approx(expected, rel=0.005)
    assert found[2] == pytest.approx(expected[2], abs=1)
