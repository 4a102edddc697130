from dataclasses import replace

import numpy as np

from panelsmith.predictions import NO_CALL, HeldOut, Prediction
from panelsmith.prognosis.survival import majority_call, survival_tables
from tests.cohorts import by_set, features_of, prognosis_cohort
from tests.follow_up import study_of


def clinical_cohort(seed, patients=120, levels=("I", "II", "III"), stage=None):
    """Two markers, an age with gaps, and a stage whose second level is the commonest."""
    cohort = prognosis_cohort(seed, patients, markers=3)
    x, i = cohort.features.matrix(cohort.features.schema.names), np.arange(patients)
    age = np.where(i % 10 == 0, np.nan, 60 + 10 * x[:, 2])
    x = np.column_stack([x[:, :2], age, np.array([0, 1, 1, 2])[i % 4] if stage is None else stage])
    return replace(cohort, features=features_of(x, ["age", "stage"], {"stage": levels}))


def predict(cohort, call=None):
    score = cohort.features.matrix(["m000", "m001"]).sum(axis=1)
    call = score > 0 if call is None else call
    return Prediction(score, np.full(len(score), np.nan), call.astype(np.int64), np.zeros(len(score), dtype=np.int64))


def findings(cohorts, call=None, model="compact", held_out=None, **settings):
    predictions = {name: {model: predict(cohort, call)} for name, cohort in cohorts.items()}
    return survival_tables(by_set(cohorts), by_set(predictions), held_out or {}, {}, study_of(**settings))


def test_patients_without_a_call_are_in_no_group():
    site = clinical_cohort(0)
    found = findings({"site": site}, np.where(np.arange(120) < 20, NO_CALL, predict(site).call))
    alone = findings({"site": site.take(np.arange(120) >= 20)})
    for name in "kaplan_meier", "risk_groups", "performance":
        assert found.tables[name].equals(alone.tables[name])
    assert found.tables["risk_groups"].n.sum() == 100


def test_a_model_that_calls_nobody():
    tables = findings({"site": clinical_cohort(0)}, np.full(120, NO_CALL)).tables
    assert tables["kaplan_meier"].empty


def test_one_risk_group_is_empty():
    found = findings({"site": clinical_cohort(0)}, np.zeros(120))
    assert found.tables["risk_groups"].n.tolist() == [0, 120]
    assert found.tables["performance"].value.isna().all()


def held_out_of(test, call):
    return HeldOut(np.array(test, dtype=bool), np.zeros(np.shape(call)), np.zeros(np.shape(call)), np.array(call), ())


def test_majority_call_counts_only_held_out_calls():
    test = [[1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0]]
    call = [[1, 0, 1, 1], [0, 1, 0, 1], [0, 1, NO_CALL, 1]]
    assert majority_call(held_out_of(test, call)).tolist() == [0, 0, 1, NO_CALL]


def test_nested_groups_only_describe():
    training = clinical_cohort(0)
    tables = findings({"training": training}, held_out={"compact": predict(training).call}).tables
    for name in "kaplan_meier", "risk_groups":
        nested, apparent = (tables[name][tables[name].cohort == cohort] for cohort in ("nested", "training"))
        assert nested.survival.tolist() == apparent.survival.tolist()
        assert nested[["low", "high"]].isna().all(axis=None)
    assert "nested" not in set(tables["performance"].cohort)


def test_a_cohort_that_ends_before_the_horizon_has_no_survival_there_even_if_it_ends_in_an_event():
    site = clinical_cohort(1)
    site = replace(site, time=site.time / 1000, status=np.where(site.time == site.time.max(), 1, site.status))
    groups = findings({"training": clinical_cohort(0), "site": site}).tables["risk_groups"]
    assert groups.survival.isna().tolist() == (groups.cohort == "site").tolist()
