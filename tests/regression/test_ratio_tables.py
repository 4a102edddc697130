from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from panelsmith.config.methods import Cox
from panelsmith.pipeline.cohorts import Judged
from panelsmith.pipeline.regressions import regressions
from panelsmith.predictions import NO_CALL, Prediction
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.limits import crowding, reference_problems
from panelsmith.regression.out_of_fold import Trials
from tests.cohorts import by_set, cohort_of, features_of, prognosis_cohort
from tests.follow_up import study_of
from tests.prognosis.test_survival import clinical_cohort


class Rule:
    """A model whose score is `formula` of the columns `names`. It makes no call for the first `uncalled` patients."""

    threshold = 0.0

    def __init__(self, names=("m000", "m001"), formula=np.add, uncalled=0):
        self.names, self.formula, self.uncalled = names, formula, uncalled

    def score(self, features):
        return self.formula(*np.nan_to_num(features.matrix(self.names)).T)

    def predict(self, features):
        score, n = self.score(features), len(features)
        return Prediction(score, score, np.where(np.arange(n) < self.uncalled, NO_CALL, score > 0), np.zeros(n, int))


def findings(cohorts, models=None, **settings):
    cohorts, models = by_set(cohorts), models or {"compact": Rule()}
    schema = next(iter(cohorts.values())).features.schema
    frozen = SimpleNamespace(models=models, training=SimpleNamespace(schema=schema))
    said = {among: {k: model.predict(own.features) for k, model in models.items()} for among, own in cohorts.items()}
    study = study_of(analysis="prognosis", **settings)
    return regressions(Judged(frozen, cohorts, said, {}, cohorts), Trials(), study)


def cox_rows(found, model="compact", cohort="site", analysis="adjusted"):
    table = found.tables["cox"]
    return table[(table.model == model) & (table.cohort == cohort) & (table.analysis == analysis)].set_index("term")


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox_rows_agree_with_statsmodels(ties):
    training, site = clinical_cohort(0), clinical_cohort(1)
    site = replace(site, time=np.ceil(site.time * 5), batch=np.repeat(["a", "b"], 60))
    models = {"compact": Rule(), "clinical": Rule(("age",), lambda age: (age / 50) ** 4 - 2)}
    found = findings({"training": training, "site": site}, models, cox=Cox(ties=ties))
    known = site.take(~np.isnan(site.features.matrix(["age"])[:, 0]))
    (age, stage), (score, clinical) = (
        known.features.matrix(["age", "stage"]).T,
        (m.score(known.features) for m in models.values()),
    )
    covariates = [age, stage == 0, stage == 2]

    def oracle(*columns):
        x = np.column_stack(columns).astype(float)
        return PHReg(known.time, x, known.case, strata=known.batch, ties=ties).fit()

    adjusted, complete = cox_rows(found), cox_rows(found, analysis="complete cases")
    assert adjusted.index.tolist() == ["high risk", "age", "stage: I vs II", "stage: III vs II", "risk score"]
    assert np.log(complete.hr["high risk"]) == pytest.approx(oracle(score > 0, *covariates, clinical).params[0])
    assert np.log(complete.hr.to_numpy()[1:4]) == pytest.approx(oracle(*covariates).params)
    assert (adjusted.n.iloc[0], adjusted.imputed.iloc[0], complete.n.iloc[0]) == (120, 12, 108)
    x = np.column_stack([np.ones(108), *covariates, clinical])
    added = oracle(score / (score - x @ np.linalg.lstsq(x, score)[0]).std(), *covariates, clinical)
    assert np.log(complete.hr["risk score"]) == pytest.approx(added.params[0])
    assert complete.p["risk score"] == pytest.approx(added.pvalues[0], rel=1e-5, abs=0)
    markers = known.features.matrix(["m000", "m001"])
    everything = oracle(*covariates, *markers.T).params
    assert np.log(cox_rows(found, "all", analysis="complete cases").hr.to_numpy()) == pytest.approx(everything)
    panel = np.log(cox_rows(found, "panel", analysis="complete cases").hr.to_numpy())
    assert panel == pytest.approx(everything * [1, 1, 1, *training.features.matrix(["m000", "m001"]).std(axis=0)])
    checks = found.tables["proportional_hazards"].query("model == 'compact' and cohort == 'site'")
    expected = {"age": 1, "stage": 2, "clinical": 1, "age (missing)": 1, "high risk": 1, "GLOBAL": 6}
    assert dict(zip(checks.term, checks.df, strict=True)) == expected
    assert not adjusted.optimistic.any()
    assert cox_rows(found, "panel", "training").optimistic.all()
    assert set(found.tables["cox"].query("model == 'clinical'").analysis) == {"unadjusted"}


def following(seed, n, value):
    """The first marker follows the cause of the outcome, which the covariate records as `value` of it."""
    rng = np.random.default_rng(seed)
    cause = rng.normal(size=n)
    x = np.column_stack([cause + 0.5 * rng.normal(size=n), rng.normal(size=n), value(cause, rng)])
    return cohort_of(x, rng.random(n) < 0.8, rng.exponential(np.exp(-cause)), covariates=["z"])


@pytest.mark.parametrize(
    "value",
    [lambda z, _: np.exp(1.5 * z), lambda z, rng: np.where(rng.random(len(z)) < 0.4, np.nan, z)],
    ids=["skewed", "missing"],
)
def test_a_marker_that_follows_a_covariate_is_not_independent_of_it(value):
    found = findings({"training": following(0, 500, value)})
    ratios, [marker, _] = (
        found.tables["cox"].set_index(["model", "analysis", "term"]),
        found.tables["markers"].itertuples(),
    )
    assert marker.p < 1e-20
    assert marker.adjusted_p > 0.05
    assert ratios.p["compact", "adjusted", "risk score"] > 0.05
    assert ratios.p["panel", "adjusted", "m000 (per SD)"] > 0.05


def test_a_call_that_only_tells_who_lacks_a_covariate_adds_nothing():
    rng = np.random.default_rng(0)
    z, noise, lacks = *rng.normal(size=(2, 400)), rng.random(400) < 0.4
    x = np.column_stack([noise, np.where(lacks, np.nan, z + 10)])
    cohort = cohort_of(x, rng.random(400) < 0.8, rng.exponential(np.exp(-1.5 * lacks)), covariates=["z"])
    found = findings({"site": cohort}, {"compact": Rule(("m000", "z"), lambda m, z: m + 2 * (z == 0) - 1)})
    assert cox_rows(found, analysis="unadjusted").p["high risk"] < 1e-6
    assert cox_rows(found).p["high risk"] > 0.05


def test_the_adjusted_call_is_the_one_that_the_patients_got():
    cohort = following(0, 300, lambda z, rng: np.where(rng.random(len(z)) < 0.4, np.nan, z))
    cohort = replace(cohort, time=cohort.time * np.exp(-cohort.features.matrix(["m001"])[:, 0]))
    rule, adjusters = Rule(("m001", "z")), Adjusters.of(cohort, cohort, 0.9, {}, study_of(analysis="prognosis").seed)
    known = np.column_stack([rule.score(cohort.features) > 0, adjusters.lacking])
    imputed = adjusters.design(adjusters.impute(adjusters.scores(rule, None).T))
    logs = [PHReg(cohort.time, np.hstack([known, x]), cohort.case).fit().params[0] for x in imputed]
    found = findings({"site": cohort}, {"compact": rule}, max_missing=0.9)
    assert np.log(cox_rows(found).hr["high risk"]) == pytest.approx(np.mean(logs))


def test_a_score_of_the_covariates_in_another_form_adds_nothing():
    models = {name: Rule(("z",), lambda z, k=k: k * np.tanh(z)) for name, k in (("compact", 2), ("clinical", 1))}
    row = cox_rows(findings({"site": following(0, 200, lambda z, _: z)}, models)).loc["risk score"]
    assert "nothing to explain" in row.note


def test_the_reference_level_is_chosen_and_levels_keep_their_order():
    site = clinical_cohort(0, levels=("low", "medium", "high"))
    found = findings({"site": site}, reference={"Stage": "HIGH"})
    assert cox_rows(found).filter(like="stage", axis=0).index.tolist() == [
        "stage: low vs high",
        "stage: medium vs high",
    ]
    groups = found.tables["characteristics_by_group"].query("variable == 'stage' and group == 'high'")
    high = site.features.matrix(["stage"])[Rule().score(site.features) > 0, 0]
    assert dict(zip(groups.level, groups.n, strict=True)) == {k: (high == i).sum() for i, k in enumerate(groups.level)}
    assert groups.level.tolist() == ["low", "medium", "high"]
    problems = list(reference_problems({"Stage": "HIGH", "stage": "top", "age": "50"}, site.features.schema))
    assert [problem.split(".")[0] for problem in problems] == [
        "reference: 'stage' has no level 'top'",
        "reference: 'age' is no covariate with levels",
    ]


def test_too_many_covariates_for_the_events_are_said():
    assert not list(crowding(clinical_cohort(0), 0.5))
    [note] = crowding(clinical_cohort(0, patients=16), 0.5)
    assert note.level == "warning"
    assert "3 terms" in note.text
    assert "3 levels of 'stage'" in note.text


def test_patients_without_a_call_are_in_no_fit():
    site = clinical_cohort(0)
    assert cox_rows(findings({"site": site}, {"compact": Rule(uncalled=20)})).n["high risk"] == 100
    nobody = findings({"site": site}, {"compact": Rule(uncalled=120)}).tables["cox"]
    assert nobody[nobody.term.isin(["high risk", "risk score"])].hr.isna().all()
    low = findings({"site": site}, {"compact": Rule(formula=lambda a, _: -np.abs(a))})
    assert cox_rows(low).note["high risk"] == "not estimable: a risk group is empty"


def test_a_wide_cohort_has_one_row_for_all_its_features():
    [note] = cox_rows(findings({"site": prognosis_cohort(0, markers=300)}), "all").note
    assert note.startswith("not estimable: more features (300)")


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


def test_few_events_and_crossing_hazards_are_noted():
    site = clinical_cohort(0, patients=40)
    high = Rule().score(site.features) > 0
    rank = np.linspace(0, 1, 40)
    site = replace(site, status=np.ones(40, dtype=np.int64), time=np.where(high, 0.1 + 9 * rank**3, 1 + rank))
    text = " ".join(note.text for note in findings({"site": site}).notes)
    assert "fewer than 10 events" in text
    assert "do not look proportional" in text


def test_all_high_risk_patients_die_and_no_others():
    site = clinical_cohort(0)
    found = findings({"site": replace(site, status=(Rule().score(site.features) > 0).astype(int))})
    row = cox_rows(found).loc["high risk"]
    assert row.method == "Firth"
    assert 1 < row.low < row.hr < 1000
    assert any("Firth" in note.text for note in found.notes)
