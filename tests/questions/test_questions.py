"""What the questions read, refuse and leave alone."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from panelsmith.evaluation_sets import WHOLE_STUDY
from panelsmith.ingest.read import read_cohort
from panelsmith.messages import InputError
from panelsmith.methods.registry import fit_models
from panelsmith.metrics.heterogeneity import heterogeneity_p
from panelsmith.metrics.intervals import Interval, wilson
from panelsmith.models.frozen import freeze, read_models, write_models
from panelsmith.models.scoring import score_cohort
from panelsmith.pipeline.checks import check_study
from panelsmith.pipeline.stages import STAGES
from panelsmith.pipeline.tasks import Planned
from panelsmith.predictions import HeldOut
from panelsmith.questions.question import Asked
from panelsmith.questions.registry import answers
from panelsmith.questions.risk_strata import out_of_fold_groups
from panelsmith.resampling.training import Training
from tests.questions.conftest import OUTCOMES, trial_table

RELAPSE = {"time": "rfs", "event": "relapse", "horizon": 12}


def frozen_of(study):
    cohort = read_cohort(study).cohort
    return freeze(fit_models(Training(cohort, study)), cohort, study.model_dump(mode="json", by_alias=True), {})


def test_no_question_changes_what_a_fit_reads(study):
    def read_by_stage(**settings):
        own = study("prognosis", markers=["mark*"], covariates=["age"], cohorts={"new": "trial.csv"}, **settings)
        planned = Planned(own, check_study(own).outline)
        return {
            name: [stage.settings_of(planned, job) for job in stage.jobs(planned)] for name, stage in STAGES.items()
        }

    before = read_by_stage()
    after = read_by_stage(
        endpoints={"relapse": RELAPSE},
        subgroups=["site", "age"],
        treatment="arm",
        risk_groups=3,
        signatures={"old": {"coefficients": {"other": 1}}},
    )
    assert {name for name in STAGES if before[name] != after[name]} == {"evaluate", "tables", "report"}
    # The model file keeps these two, so it is written again. No split is refitted.
    named = read_by_stage(outcome=OUTCOMES["prognosis"] | {"name": "overall survival", "horizon": [24, 12]})
    assert {name for name in STAGES if before[name] != named[name]} == {"fit", "evaluate", "tables", "report"}


def test_a_pattern_never_takes_a_column_of_a_question_for_a_marker(study):
    own = study(
        "prognosis", markers=["*"], exclude=["label"], endpoints={"r": RELAPSE}, treatment="arm", subgroups=["site"]
    )
    assert check_study(own).training.features.schema.markers == ("age", "marker", "other")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"subgroups": ["sight"]}, "sight.*subgroups"),
        ({"subgroups": ["id"]}, "over 12 levels"),
        ({"treatment": "arm", "covariates": ["arm"]}, "Remove it from 'covariates'"),
        ({"treatment": "arm", "reference": {"arm": "Sham"}}, "'Sham', but the arms"),
        ({"endpoints": {"r": RELAPSE}, "markers": ["marker", "relapse"]}, "'relapse' is in `endpoints.r`"),
        ({"endpoints": {"r": RELAPSE | {"event": "site"}}}, "endpoints.r: .*may or may not mean the event"),
        ({"endpoints": {"r": RELAPSE | {"horizon": 365}}}, "nobody was followed to 365"),
        ({"outcome": OUTCOMES["prognosis"] | {"horizon": [24, 365]}}, "nobody was followed to 365"),
        ({"outcome": OUTCOMES["prognosis"] | {"horizon": []}}, "horizon' should be a"),
        ({"signatures": {"compact": {"coefficients": {"age": 1}}}}, "another name"),
        ({"signatures": {"s": {"coefficients": {"site": 1}}}}, "give each level its coefficient"),
        ({"signatures": {"s": {"coefficients": {"site": {"D": 1}}}}}, "no level 'D'"),
        ({"signatures": {"s": {"coefficients": {"dead": 1}}}}, "is the outcome"),
        ({"rescale": True}, "for a new cohort"),
    ],
)
def test_refusals(study, settings, message):
    with pytest.raises(InputError, match=message):
        check_study(study("prognosis", **settings))


def test_annotations_follow_their_patients_in_a_file_without_ids(ask):
    shuffled = trial_table().sample(frac=1, random_state=0).drop(columns="id")
    plain, found = (
        ask("diagnosis", *table, subgroups="site", **ids) for table, ids in (((), {}), ([shuffled], {"id": None}))
    )
    pd.testing.assert_frame_equal(found["subgroups"], plain["subgroups"])


def test_a_signature_and_the_model_are_compared_on_those_who_have_its_terms(ask):
    table, signatures = trial_table(), {"s": {"coefficients": {"other": 1}, "cutoff": 0, "link": "logit"}}
    gaps = ask("diagnosis", table.assign(other=table["other"].mask(table.index < 90)), signatures=signatures)
    fewer = ask("diagnosis", table[90:], signatures=signatures)
    for name in "performance", "differences":
        pd.testing.assert_frame_equal(gaps[name], fewer[name])


def test_a_subgroup_of_a_few_is_counted_and_not_described(ask):
    table = trial_table()
    table.loc[:2, "site"] = "D"
    [row] = ask("diagnosis", table, subgroups="site")["subgroups"].query("level == 'D'").to_dict("records")
    assert row["n"] == 3
    assert np.isnan([row["value"], row["positives"]]).all()


def test_a_level_with_a_few_events_is_shown_and_not_tested(ask):
    table = trial_table()
    extra = table[:12].assign(id=lambda t: "Q" + t["id"], site="D", dead=[1] * 3 + [0] * 9, months=range(1, 13))
    extra["marker"] = -np.arange(12.0)
    plain, more = (
        ask("prognosis", each, subgroups="site")["subgroups"].query("metric == 'c_index'")
        for each in (table, pd.concat([table, extra]))
    )
    assert more["value"].iloc[-1] == 1
    assert more["interaction_p"].iloc[0] == pytest.approx(plain["interaction_p"].iloc[0])


def test_the_imbalance_of_arms_that_were_not_randomised(ask):
    table = trial_table().assign(arm=lambda t: np.where(t["age"] + 10 * t["other"] > 60, "Drug", "None"))
    rows = ask("prognosis", table, treatment="arm", covariates=["age"])["treatment_balance"].set_index("variable")
    ages = table.groupby("arm")["age"].agg(["mean", "var"])
    assert rows["difference"]["age"] == pytest.approx(-ages["mean"].diff().iloc[1] / ages["var"].mean() ** 0.5)


def test_out_of_fold_groups_come_from_one_split_on_its_own_scale():
    test = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [1, 1, 1, 1, 0, 0]], dtype=bool)
    score = np.array([[3, 1, 2, 0, 0, 0], [0, 0, 0, 10, 20, 30], [1, 2, 3, 4, 0, 0]], dtype=float)
    assert out_of_fold_groups(HeldOut(test, score, score, 0 * test, ()), 3).tolist() == [2, 0, 1, 0, 1, 2]


def test_heterogeneity_holds_its_level_and_takes_estimates_at_a_limit():
    rng, sizes = np.random.default_rng(0), np.array([20, 40, 100])
    p = [heterogeneity_p(map(wilson, rng.binomial(sizes, 0.8) / sizes, sizes)) for _ in range(600)]
    assert 0.025 < np.mean(np.array(p) < 0.05) < 0.075
    assert heterogeneity_p([wilson(1, 40), wilson(0.6, 40)]) < 0.001
    assert heterogeneity_p([wilson(1, 40), wilson(1, 20)]) == 1
    assert np.isnan(heterogeneity_p([wilson(1, 40), Interval()]))


def test_other_classes_are_scored_and_change_no_fit(study):
    table = trial_table()
    benign = table[:40].assign(id=lambda t: "B" + t["id"], label="Benign", marker=[9] * 22 + [-9] * 18)
    alone = frozen_of(study("diagnosis", table, covariates=["site"]))
    own = study("diagnosis", pd.concat([table, benign]), covariates=["site"])
    reading, frozen = read_cohort(own), frozen_of(own)
    assert frozen.training.patients == alone.training.patients == 300
    tables = answers(Asked(own, frozen, {}, pd.DataFrame(), {WHOLE_STUDY: reading.others})).tables
    row = tables["other_classes"].iloc[0]
    assert (row["class"], row["n"], row["cases"]) == ("Benign", 40, 22)
    # R's prop.test(22, 40, correct = FALSE)
    assert [row["low"], row["high"]] == pytest.approx([0.3982909, 0.6929469])


def scores_on_another_platform(study, tmp_path, change, table=None, **settings):
    table = trial_table() if table is None else table
    cohorts = {"new": {"data": "new.csv", "rescale": True}}
    own = study("diagnosis", table, markers=["marker", "other"], cohorts=cohorts, **settings)
    write_models(tmp_path / "model.json", frozen_of(own))
    frozen, found = read_models(tmp_path / "model.json"), []
    for source, new in (
        (own.cohorts["new"].model_copy(update={"rescale": False}), table),
        (own.cohorts["new"], change(table)),
    ):
        new.assign(id="N" + new["id"]).to_csv(tmp_path / "new.csv", index=False)
        found.append(score_cohort("new", source, read_cohort(source, known=frozen.training.schema), frozen))
    return found


def test_rescale_undoes_any_rising_change_of_scale_without_the_outcomes(study, tmp_path):
    def change(table):
        return table.assign(marker=1000 * np.exp(table["marker"]), other=table["other"] ** 3, label="control")

    same, carried = scores_on_another_platform(study, tmp_path, change)
    assert (carried.predictions["probability"] - same.predictions["probability"]).abs().quantile(0.9) < 0.01
    [warning] = [note.text for note in carried.findings.notes if note.level == "warning"]
    assert "rescaled" in warning


def test_rescale_ranks_undetected_values_lowest(study, tmp_path):
    full = trial_table()
    table = full.assign(marker=full["marker"].where(full["marker"] > -0.5))
    same, carried = scores_on_another_platform(study, tmp_path, lambda _: full, table, missing_markers="low")
    before, after = (each.cohort.features.matrix(["marker"]) for each in (same, carried))
    assert np.nanquantile(np.abs(after - before), 0.95) < 0.1
    assert (np.isnan(after) == np.isnan(before)).all()


def test_rescale_refuses_a_few_patients_and_a_model_file_without_percentiles(study, tmp_path):
    with pytest.raises(InputError, match="at least 20 patients"):
        scores_on_another_platform(study, tmp_path, lambda table: table[:10])
    own = study("diagnosis", cohorts={"new": {"data": "trial.csv", "rescale": True}})
    frozen, source = frozen_of(own), own.cohorts["new"]
    old = replace(frozen, training=replace(frozen.training, landmarks=None))
    with pytest.raises(InputError, match="Fit the model again"):
        score_cohort("new", source, read_cohort(source, known=old.training.schema), old)
