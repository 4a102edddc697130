from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from statsmodels.duration.hazard_regression import PHReg

from panelsmith.config.methods import Cox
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
    return survival_tables(by_set(cohorts), by_set(predictions), held_out or {}, study_of(**settings))


def cox_rows(found, model="compact", cohort="site", analysis="adjusted"):
    table = found.tables["cox"]
    return table[(table.model == model) & (table.cohort == cohort) & (table.analysis == analysis)].set_index("term")


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_rows_agree_with_statsmodels(ties):
    training, site = clinical_cohort(0), clinical_cohort(1)
    site = replace(site, time=np.ceil(site.time * 5), batch=np.repeat(["a", "b"], 60))
    found = findings({"training": training, "site": site}, cox=Cox(ties=ties))
    (age, stage), score = site.features.matrix(["age", "stage"]).T, predict(site).score
    covariates = [np.nan_to_num(age, nan=np.nanmedian(training.features.matrix(["age"]))), stage == 0, stage == 2]

    def oracle(columns, rows=slice(None)):
        x = np.column_stack(columns)[rows].astype(float)
        return PHReg(site.time[rows], x, site.case[rows], strata=site.batch[rows], ties=ties).fit()

    adjusted, complete = cox_rows(found), cox_rows(found, analysis="complete cases")
    assert adjusted.index.tolist() == ["high risk", "age", "stage: I vs II", "stage: III vs II", "risk score"]
    assert np.log(adjusted.hr.to_numpy()[:4]) == pytest.approx(oracle([score > 0, *covariates]).params)
    assert np.log(complete.hr.to_numpy()[:4]) == pytest.approx(oracle([score > 0, *covariates], ~np.isnan(age)).params)
    assert (adjusted.n.iloc[0], adjusted.imputed.iloc[0], complete.n.iloc[0]) == (120, 12, 108)
    added = oracle([score / score.std(), *covariates])
    assert np.log(adjusted.hr["risk score"]) == pytest.approx(added.params[0])
    assert adjusted.p["risk score"] == pytest.approx(
        chi2.sf(2 * (added.llf - oracle(covariates).llf), 1), rel=1e-6, abs=0
    )
    everything = oracle([*covariates, *site.features.matrix(["m000", "m001"]).T])
    assert np.log(cox_rows(found, "all").hr.to_numpy()) == pytest.approx(everything.params)
    checks = found.tables["proportional_hazards"].query("model == 'compact' and cohort == 'site'")
    assert dict(zip(checks.term, checks.df, strict=True)) == {"age": 1, "stage": 2, "high risk": 1, "GLOBAL": 4}
    assert not adjusted.optimistic.any()
    assert cox_rows(found, cohort="training").optimistic.all()


def test_patients_without_a_call_are_in_no_group():
    site = clinical_cohort(0)
    found = findings({"site": site}, np.where(np.arange(120) < 20, NO_CALL, predict(site).call))
    alone = findings({"site": site.take(np.arange(120) >= 20)})
    for name in "kaplan_meier", "risk_groups", "performance":
        assert found.tables[name].equals(alone.tables[name])
    assert found.tables["risk_groups"].n.sum() == cox_rows(found).n.iloc[0] == 100


def test_a_model_that_calls_nobody():
    tables = findings({"site": clinical_cohort(0)}, np.full(120, NO_CALL)).tables
    assert tables["kaplan_meier"].empty
    assert tables["cox"].query("model == 'compact'").hr.isna().all()


def test_all_high_risk_patients_die_and_no_others():
    site = clinical_cohort(0)
    found = findings({"site": site}, site.case)
    row = cox_rows(found).loc["high risk"]
    assert row.method == "Firth"
    assert 1 < row.low < row.hr < 1000
    assert any("Firth" in note.text for note in found.notes)


def test_one_risk_group_is_empty():
    found = findings({"site": clinical_cohort(0)}, np.zeros(120))
    assert cox_rows(found).note["high risk"] == "not estimable: a risk group is empty"
    assert found.tables["risk_groups"].n.tolist() == [0, 120]
    assert found.tables["performance"].value.isna().all()


@pytest.mark.parametrize(
    ("levels", "stage", "estimable"),
    [
        (("II",), np.zeros(120), {"stage: I vs II": False, "stage: III vs II": False}),
        (("I", "II"), np.arange(120) >= 2, {"stage: I vs II": False, "stage: III vs II": False}),
        (("III", "IV"), np.arange(120) % 2, {f"stage: {level} vs III": level == "IV" for level in ("I", "II", "IV")}),
        ((), np.full(120, np.nan), {"stage": False}),
    ],
    ids=["constant", "two patients", "reference absent and a new level", "not recorded"],
)
def test_awkward_covariate_in_a_new_cohort(levels, stage, estimable):
    rows = cox_rows(findings({"training": clinical_cohort(0), "site": clinical_cohort(1, levels=levels, stage=stage)}))
    assert rows.hr.filter(like="stage").notna().to_dict() == estimable
    assert rows.note[rows.hr.isna()].str.startswith("not estimable").all()
    assert rows.hr["high risk"] > 1


def test_one_patient_or_no_events():
    training = clinical_cohort(0)
    cohorts = {"training": training, "one": training.take(np.arange(120) == 1), "alive": training.take(~training.case)}
    cox = findings(cohorts).tables["cox"].query("cohort != 'training'")
    assert cox.hr.isna().all()
    assert cox.note.str.startswith("not estimable").all()


def test_a_marker_on_an_extreme_scale_names_its_unit():
    site = prognosis_cohort(0, markers=2)
    scaled = replace(site, features=features_of(site.features.matrix(["m000", "m001"]) * [1e-6, 1e9]))
    rows = cox_rows(findings({"site": scaled}), "all")
    assert rows.index.tolist() == ["m000 (per 1e-06)", "m001 (per 1e+09)"]
    assert rows.hr.to_numpy() == pytest.approx(cox_rows(findings({"site": site}), "all").hr.to_numpy())


def test_the_clinical_model_is_not_adjusted_for_itself():
    cox = findings({"site": clinical_cohort(0)}, model="clinical").tables["cox"]
    assert set(cox.analysis[cox.model == "clinical"]) == {"unadjusted"}


def test_few_events_and_crossing_hazards_are_noted():
    site = clinical_cohort(0, patients=40)
    high = predict(site).call == 1
    rank = np.linspace(0, 1, 40)
    site = replace(site, status=np.ones(40, dtype=np.int64), time=np.where(high, 0.1 + 9 * rank**3, 1 + rank))
    text = " ".join(note.text for note in findings({"site": site}).notes)
    assert "fewer than 10 events" in text
    assert "do not look proportional" in text


def held_out_of(test, call):
    return HeldOut(np.array(test, dtype=bool), np.zeros(np.shape(call)), np.zeros(np.shape(call)), np.array(call), ())


def test_majority_call_counts_only_held_out_calls():
    test = [[1, 1, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0]]
    call = [[1, 0, 1, 1], [0, 1, 0, 1], [0, 1, NO_CALL, 1]]
    assert majority_call(held_out_of(test, call)).tolist() == [0, 0, 1, NO_CALL]


def test_nested_groups_only_describe():
    training = clinical_cohort(0)
    folds = held_out_of(np.ones((1, 120)), [predict(training).call])
    tables = findings({"training": training}, held_out={"compact": folds}).tables
    for name in "kaplan_meier", "risk_groups":
        nested, apparent = (tables[name][tables[name].cohort == cohort] for cohort in ("nested", "training"))
        assert nested.survival.tolist() == apparent.survival.tolist()
        assert nested[["low", "high"]].isna().all(axis=None)
    assert all("nested" not in set(tables[name].cohort) for name in ("performance", "cox", "proportional_hazards"))


def test_a_cohort_that_ends_before_the_horizon_has_no_survival_there_even_if_it_ends_in_an_event():
    site = clinical_cohort(1)
    site = replace(site, time=site.time / 1000, status=np.where(site.time == site.time.max(), 1, site.status))
    groups = findings({"training": clinical_cohort(0), "site": site}).tables["risk_groups"]
    assert groups.survival.isna().tolist() == (groups.cohort == "site").tolist()
