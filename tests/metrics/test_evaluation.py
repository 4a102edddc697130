from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn import metrics
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.util import Surv
from statsmodels.stats.proportion import proportion_confint

from panelsmith.config.methods import Evidence
from panelsmith.evaluation_sets import (
    NESTED,
    set_named,
)
from panelsmith.findings import merge
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.metrics.incidence import censoring_weights, incidence_at
from panelsmith.metrics.reuse import Reuse
from panelsmith.predictions import NO_CALL, HeldOut, Prediction
from panelsmith.sampling import holdout_splits
from tests.cohorts import cohort_of, diagnosis_cohort, prognosis_cohort

Z = norm.ppf(0.975)
LIMITS = ["value", "low", "high"]


def said(score, **changes):
    score = np.asarray(score, dtype=float)
    return replace(Prediction(score, expit(score), (score > 0.3).astype(int), np.zeros(len(score), int)), **changes)


def marker(cohort, index=0):
    return cohort.features.store.values[index]


def bare(status, time=None):
    return cohort_of(np.zeros((len(status), 1)), status, None if time is None else np.asarray(time, dtype=float))


def judge(cohort, horizon=None, prevalence=None, **models):
    return evaluate_cohort(
        set_named("site"), cohort, models, horizon=horizon, evidence=Evidence(prevalence=prevalence), seed=1
    )


def judge_nested(cohort, horizon=None, **models):
    return evaluate_cohort(NESTED, cohort, models, horizon=horizon, evidence=Evidence(prevalence=0.1), seed=1)


def figures(findings, model="a"):
    return findings.tables["performance"].set_index(["model", "metric"]).sort_index().loc[model]


def limits(findings, metric):
    return figures(findings).loc[metric, LIMITS].to_numpy(float)


def held(test, score):
    """What lies outside the test sets must not count, so it is spoilt."""
    score = np.where(test, score, np.nan)
    return HeldOut(test, score, expit(score), np.where(test, score > 0.3, 7), (("m000",),) * len(test))


def repeated(cohort, count, noise=0.3):
    rng = np.random.default_rng(0)
    test = ~holdout_splits(cohort.status, 0.8, count, rng)
    return held(test, marker(cohort) + noise * rng.normal(size=test.shape))


def delong_covariance(scores, case):
    wins = np.array([(1 + np.sign(score[case, None] - score[~case])) / 2 for score in scores])
    return np.cov(wins.mean(axis=2)) / case.sum() + np.cov(wins.mean(axis=1)) / (~case).sum()


class TestDiagnosis:
    cohort = diagnosis_cohort(1)
    case, score, other = cohort.case, marker(cohort).round(1), marker(cohort, 5)

    @pytest.fixture(scope="class")
    @classmethod
    def findings(cls):
        return judge(cls.cohort, prevalence=0.02, a=said(cls.score), b=said(cls.other))

    def test_values_agree_with_scikit_learn(self, findings):
        call = self.score > 0.3
        tn, fp, fn, tp = metrics.confusion_matrix(self.case, call).ravel()
        expected = {
            "auc": metrics.roc_auc_score(self.case, self.score),
            "balanced_accuracy": metrics.balanced_accuracy_score(self.case, call),
            "brier": metrics.brier_score_loss(self.case, expit(self.score)),
            "ppv_at_prevalence": 0.02 * tp / 60 / (0.02 * tp / 60 + 0.98 * fp / 40),
            "npv_at_prevalence": 0.98 * tn / 40 / (0.98 * tn / 40 + 0.02 * fn / 60),
        }
        assert figures(findings).value[list(expected)].to_dict() == pytest.approx(expected)
        assert figures(findings).value[["n", "n_positive", "tp", "tn", "fp", "fn"]].tolist() == [
            100,
            60,
            tp,
            tn,
            fp,
            fn,
        ]
        assert not findings.notes

    def test_shares_have_wilson_intervals(self, findings):
        tp, tn, fp, fn = figures(findings).value[["tp", "tn", "fp", "fn"]]
        counts = {"sensitivity": (tp, fn), "specificity": (tn, fp), "ppv": (tp, fp), "npv": (tn, fn)}
        for metric, (right, wrong) in {**counts, "accuracy": (tp + tn, fp + fn)}.items():
            expected = right / (right + wrong), *proportion_confint(right, right + wrong, method="wilson")
            assert limits(findings, metric) == pytest.approx(expected)

    def test_auc_and_its_difference_follow_delong(self, findings):
        covariance = delong_covariance([self.score, self.other], self.case)
        value, *interval = limits(findings, "auc")
        margin = Z * np.sqrt(covariance[0, 0]) / (value * (1 - value))
        assert interval == pytest.approx(expit(logit(value) + np.array([-margin, margin])))
        gap, error = value - figures(findings, "b").value["auc"], np.sqrt([1, -1] @ covariance @ [1, -1])
        expected = gap, gap - Z * error, gap + Z * error, 2 * norm.sf(abs(gap) / error)
        assert findings.tables["differences"].loc[0, [*LIMITS, "p"]].tolist() == pytest.approx(expected)

    def test_calibration_agrees_with_statsmodels(self, findings):
        y, family = self.case.astype(float), sm.families.Binomial()
        slope = sm.GLM(y, sm.add_constant(self.score), family).fit(cov_type="HC0")
        intercept = sm.GLM(y, np.ones(100), family, offset=self.score).fit(cov_type="HC0")
        for metric, fit in {"calibration_slope": slope, "calibration_intercept": intercept}.items():
            assert limits(findings, metric) == pytest.approx([fit.params[-1], *fit.conf_int()[-1]], abs=1e-5)
        groups = findings.tables["calibration"].query("model == 'a'")
        assert [groups.n.sum(), groups.n @ groups.observed] == pytest.approx([100, 60])

    def test_roc_curve_is_exact(self, findings):
        curve = findings.tables["roc"].query("model == 'a'")
        assert metrics.auc(curve.fpr, curve.tpr) == pytest.approx(limits(findings, "auc")[0], abs=1e-5)
        fpr, tpr, _ = metrics.roc_curve(self.case, self.score)
        assert limits(findings, "sensitivity_at_specificity")[0] == pytest.approx(np.interp(0.1, fpr, tpr), abs=1e-6)

    def test_net_benefit(self, findings):
        curve = findings.tables["decision_curve"].set_index(["model", "threshold"]).net_benefit
        treated = self.score >= 0
        assert curve["a", 0.5] == pytest.approx(np.mean(treated & self.case) - np.mean(treated & ~self.case))
        assert curve["treat all", 0.2] == pytest.approx(0.6 - 0.4 / 4)

    def test_patients_without_a_call_are_left_out_and_counted(self):
        called = np.arange(100) >= 10
        findings = judge(self.cohort, a=said(self.score, call=np.where(called, self.score > 0.3, NO_CALL)))
        rest = judge(self.cohort.take(called), a=said(self.score[called]))
        for metric in ("sensitivity", "specificity", "accuracy", "ppv", "npv"):
            assert limits(findings, metric) == pytest.approx(limits(rest, metric))
        assert figures(findings).value["no_call_fraction"] == 0.1
        assert "no call for 10%" in findings.notes[0].text

    def test_no_calibration_without_probabilities(self):
        findings = judge(self.cohort, a=said(self.score, probability=np.full(100, np.nan)))
        assert "brier" not in figures(findings).index
        assert findings.tables["calibration"].empty
        assert findings.tables["decision_curve"].empty

    def test_the_headline_and_the_clinical_model_are_the_references(self):
        table = judge(self.cohort, **dict.fromkeys(["a", "b", "clinical"], said(self.score))).tables["differences"]
        assert table[["model", "reference"]].to_numpy().tolist() == [["a", "b"], ["a", "clinical"], ["b", "clinical"]]
        assert table.p.isna().all()


def test_a_perfect_auc_has_an_interval_that_narrows_with_size():
    lows = [limits(judge(bare([0] * n + [1] * n), a=said(np.arange(2 * n) / n)), "auc")[1] for n in (3, 20, 200)]
    assert lows[0] < 0.6 < 0.85 < lows[1] < 0.95 < lows[2] < 1


def test_a_long_roc_curve_is_thinned():
    cohort = diagnosis_cohort(2, cases=1500, controls=1500)
    findings = judge(cohort, a=said(marker(cohort)))
    curve = findings.tables["roc"]
    assert len(curve) <= 200
    assert metrics.auc(curve.fpr, curve.tpr) == pytest.approx(limits(findings, "auc")[0], abs=1e-3)


class TestPrognosis:
    cohort = prognosis_cohort(3, patients=300)
    score = marker(cohort)

    def test_weighted_figures_agree_with_scikit_survival(self):
        findings, outcome = (
            judge(self.cohort, 2, a=said(self.score)),
            Surv.from_arrays(self.cohort.case, self.cohort.time),
        )
        brier = brier_score(outcome, outcome, 1 - expit(self.score), 2)[1][0]
        assert limits(findings, "brier")[0] == pytest.approx(brier)
        curve = findings.tables["time_auc"]
        # Just past an event's own time, where the two agree on who is a control.
        expected = cumulative_dynamic_auc(outcome, outcome, self.score, curve.time + 1e-9)[0]
        np.testing.assert_allclose(curve.auc, expected)
        assert curve.set_index("time").auc[2] == pytest.approx(limits(findings, "auc")[0])

    def test_calling_everyone_gives_the_incidence_under_competing_events(self):
        cohort = replace(self.cohort, status=np.where(np.arange(300) % 5, self.cohort.status, 2))
        findings = judge(cohort, 2, a=said(self.score, call=np.ones(300, int)))
        assert limits(findings, "ppv")[0] == pytest.approx(incidence_at(cohort, 2))
        assert figures(findings).value[["tp", "fp"]].sum() == np.sum(cohort.labels(2) >= 0)

    def test_the_auc_interval_is_that_of_a_full_bootstrap(self):
        aucs = []
        for drawn in np.random.default_rng(0).integers(300, size=(400, 300)):
            resample = bare(self.cohort.status[drawn], self.cohort.time[drawn])
            weights = censoring_weights(resample, 3)
            aucs.append(metrics.roc_auc_score(resample.labels(3) == 1, self.score[drawn], sample_weight=weights))
        _, low, high = limits(judge(self.cohort, 3, a=said(self.score)), "auc")
        assert high - low == pytest.approx(2 * Z * np.std(aucs), rel=0.1)

    def test_c_index_has_the_standard_error_of_r(self, public_data):
        table = pd.read_csv(public_data / "ihc-liver" / "patients.csv")
        value, low, high = limits(judge(bare(table.Death, table.OS), 36, a=said(table.Age / 100)), "c_index")
        error = (logit(high) - logit(low)) / (2 * Z) * value * (1 - value)
        assert [value, error] == pytest.approx([0.48988393, 0.02899684], abs=1e-7)


class TestNested:
    cohort = diagnosis_cohort(4, cases=146, controls=23)

    def test_figures_are_means_over_splits_whatever_their_scales(self):
        splits = repeated(self.cohort, 20)
        by_split = [
            (self.cohort.case[test], score[test]) for test, score in zip(splits.test, splits.score, strict=True)
        ]
        findings = judge_nested(self.cohort, a=replace(splits, score=splits.score * np.arange(1, 21)[:, None] ** 3))
        values, curve = figures(findings).value, findings.tables["roc"]
        assert values["auc"] == pytest.approx(np.mean([metrics.roc_auc_score(*split) for split in by_split]))
        assert values["sensitivity"] == pytest.approx(np.mean([np.mean(s[case] > 0.3) for case, s in by_split]))
        assert metrics.auc(curve.fpr, curve.tpr) == pytest.approx(values["auc"], abs=1e-5)
        assert values["n"] == 169
        assert "tp" not in values

    def test_more_splits_are_not_more_patients(self):
        nested = judge_nested(self.cohort, a=repeated(self.cohort, 1000, noise=0))
        once = judge(self.cohort, prevalence=0.1, a=said(marker(self.cohort)))
        widths = [(table.high - table.low).dropna() for table in (figures(nested), figures(once))]
        assert (widths[0] / widths[1]).between(1, 2).all(skipna=False)
        assert nested.tables["calibration"].n.sum() == pytest.approx(169, abs=4)

    def test_the_lower_limit_does_not_collapse_next_to_a_perfect_auc(self):
        test = repeated(self.cohort, 1000).test
        score = np.tile(self.cohort.case * 1.0, (1000, 1))
        perfect = limits(judge_nested(self.cohort, a=held(test, score)), "auc")
        score[0, np.argmax(test[0] & self.cohort.case)] = -1
        low = limits(judge_nested(self.cohort, a=held(test, score)), "auc")[1]
        assert low == pytest.approx(perfect[1], abs=0.02)

    @pytest.mark.parametrize("shift", [0, 1, 2.5])
    def test_the_curve_agrees_with_the_table_and_with_the_true_curve(self, shift):
        splits = repeated(self.cohort, 1000)
        score = np.random.default_rng(1).normal(size=splits.test.shape) + shift * self.cohort.case
        findings = judge_nested(self.cohort, a=held(splits.test, score))
        values, curve = figures(findings).value, findings.tables["roc"]
        assert metrics.auc(curve.fpr, curve.tpr) == pytest.approx(values["auc"], abs=1e-5)
        assert np.interp(0.1, curve.fpr, curve.tpr) == pytest.approx(values["sensitivity_at_specificity"], abs=1e-5)
        inner = curve[curve.fpr.between(0.02, 0.98)]
        np.testing.assert_allclose(inner.tpr, norm.cdf(shift + norm.ppf(inner.fpr)), atol=0.03)

    def test_a_method_that_hangs_on_a_few_patients_has_a_higher_upper_limit(self):
        """Its splits find a weaker model wherever one of three patients is out of training."""
        test = repeated(self.cohort, 1000).test
        fails = test[:, :3].any(axis=1)
        highs = []
        for weak in fails, np.random.default_rng(0).permutation(fails):
            score = np.where(weak[:, None], marker(self.cohort, 9), marker(self.cohort) + self.cohort.case)
            highs.append(limits(judge_nested(self.cohort, a=held(test, score)), "auc")[2])
        assert highs[0] > highs[1] + 0.03

    def test_an_empty_frozen_panel_has_values_and_no_interval(self):
        said = {"a": repeated(self.cohort, 20), "b": repeated(self.cohort, 20, noise=2)}
        findings = evaluate_cohort(NESTED, self.cohort, said, horizon=None, evidence=Evidence(), seed=1, empty=["a"])
        assert figures(findings).low.isna().all()
        assert findings.tables["differences"][["low", "p"]].isna().all(axis=None)
        assert "panel is empty" in figures(findings).note["auc"]
        assert figures(findings).value["auc"] > figures(findings, "b").low["auc"] > 0

    @pytest.mark.parametrize(("fraction", "count"), [(0.8, 100), (0.9, 100), (0.6, 30)])
    def test_a_model_of_noise_varies_as_much_as_the_lower_limit_allows(self, fraction, count):
        """The difference of the training classes' means, on 30 markers of noise."""
        rng, case = np.random.default_rng(0), np.arange(60) < 30
        aucs = []
        for _ in range(300):
            x, trains = rng.normal(size=(60, 30)), holdout_splits(case * 1, fraction, count, rng)
            score = (trains * (case - 0.5)) @ x @ x.T
            pairs = ~trains[:, :30, None] & ~trains[:, None, 30:]
            aucs.append((score[:, :30, None] > score[:, None, 30:])[pairs].mean())
        assert np.var(aucs) / (61 / 12 / 900) == pytest.approx(
            Reuse(fraction, count * (1 - fraction)).below(0), rel=0.2
        )

    def test_few_test_controls_do_not_flatter_sensitivity_at_specificity(self):
        findings = judge_nested(self.cohort, a=repeated(self.cohort, 1000, noise=1000))
        assert limits(findings, "sensitivity_at_specificity")[0] == pytest.approx(0.1, abs=0.015)

    def test_c_index_is_the_statistic_of_the_permutation_test(self):
        cohort = prognosis_cohort(5, patients=73)
        splits = repeated(cohort, 25)
        assert limits(judge_nested(cohort, 1, a=splits), "c_index")[0] == pytest.approx(
            mean_discrimination(cohort, splits)
        )

    def test_a_batch_of_one_class_has_no_auc(self):
        batch = np.where(self.cohort.case & (np.arange(169) < 60), 0, 1 + (np.arange(169) > 120))
        splits = held(batch == np.arange(3)[:, None], marker(self.cohort))
        aucs = [metrics.roc_auc_score(self.cohort.case[batch == b], marker(self.cohort)[batch == b]) for b in (1, 2)]
        expected = np.average(aucs, weights=np.bincount(batch)[1:])
        assert limits(judge_nested(self.cohort, a=splits), "auc")[0] == pytest.approx(expected)
        confounded = held(np.array([self.cohort.case, ~self.cohort.case]), marker(self.cohort))
        assert figures(judge_nested(self.cohort, a=confounded)).note["auc"] == "no split tests both classes"

    def test_splits_that_test_nobody_change_no_figure(self):
        splits = repeated(self.cohort, 3)
        padded = held(np.insert(splits.test, [0, 2, 3], False, axis=0), np.insert(splits.score, [0, 2, 3], 0, axis=0))
        pd.testing.assert_frame_equal(*(figures(judge_nested(self.cohort, a=each)) for each in (splits, padded)))

    def test_panels_are_summarised(self):
        findings = judge_nested(
            self.cohort, a=replace(repeated(self.cohort, 4), panels=(("x", "y"), ("y",), (), ("y",)))
        )
        assert figures(findings).value[["empty_fraction", "panel_size"]].tolist() == [0.25, 1]
        assert findings.tables["stability"][["marker", "frequency"]].to_numpy().tolist() == [["y", 0.75], ["x", 0.25]]

    def test_methods_on_other_splits_are_not_compared(self):
        findings = judge_nested(self.cohort, a=repeated(self.cohort, 4), b=repeated(self.cohort, 5))
        assert findings.tables["differences"].empty


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("horizon", [None, 1])
def test_copies_in_a_group_change_no_estimate_and_no_interval(horizon, nested):
    cohort = prognosis_cohort(6, patients=60) if horizon else diagnosis_cohort(6, cases=30, controls=30)
    batch = np.where(cohort.case ^ (np.arange(60) % 5 == 0), "a", "b")

    def tables(rows, groups):
        time = cohort.time[rows] if horizon else None
        copied = replace(bare(cohort.status[rows], time), batch=batch[rows], groups=groups)
        if nested:
            splits = [repeated(cohort, 20, noise) for noise in (0.3, 2)]
            a, b = (held(each.test[:, rows], each.score[:, rows]) for each in splits)
            return judge_nested(copied, horizon, a=a, b=b).tables
        return judge(copied, horizon, 0.1, a=said(marker(cohort)[rows]), b=said(marker(cohort, 1)[rows])).tables

    rows = np.tile(np.arange(60), 3)
    once, thrice = tables(np.arange(60), None), tables(rows, 7 * rows)
    for name in "performance", "differences":
        expected, found = (each[name].dropna(subset="low") for each in (once, thrice))
        pd.testing.assert_frame_equal(found, expected, atol=1e-5)
    assert once["performance"].metric.str.endswith("_within_batch").any()


def test_groups_give_the_clustered_errors_of_statsmodels():
    cohort = replace(diagnosis_cohort(7), groups=np.arange(100) // 4)
    model = sm.GLM(cohort.case * 1.0, sm.add_constant(marker(cohort)), sm.families.Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": cohort.groups, "use_correction": False})
    found = limits(judge(cohort, a=said(marker(cohort))), "calibration_slope")
    assert found == pytest.approx([fit.params[-1], *fit.conf_int()[-1]], abs=1e-5)


@pytest.mark.parametrize(
    ("cohort", "prediction", "metric", "reason"),
    [
        (bare([1]), said([1]), "auc", "there are no controls"),
        (bare([0, 0]), said([1, 0]), "ppv", "there are no cases"),
        (bare([0, 0], [9, 9]), said([1, 0]), "sensitivity", "nobody had the event"),
        (bare([0, 0], [9, 9]), said([1, 0]), "c_index", "no event comes before"),
        (bare([1, 0, 1, 0], [1, 2, 3, 4]), said([3, 2, 1, 0]), "sensitivity", "nobody was followed to the horizon"),
        (bare([0, 1] * 10), said([0] * 20), "sensitivity_at_specificity", "the same score"),
        (bare([0, 1] * 10), said([0] * 20), "calibration_slope", "do not vary"),
        (bare([0, 1] * 10), said([0, 1] * 10), "calibration_slope", "separate"),
        (bare([0, 1] * 9), said([0, 1] * 9), "sensitivity_at_specificity", "too few patients are negative"),
        (bare([0, 1]), said([0, 1], call=np.full(2, NO_CALL)), "accuracy", "made no call"),
    ],
)
def test_a_figure_that_does_not_exist_says_why(cohort, prediction, metric, reason):
    findings = judge(cohort, None if cohort.time is None else 5, a=prediction)
    assert np.isnan(limits(findings, metric)).all()
    assert reason in figures(findings).note[metric]
    assert any(reason in note.text for note in findings.notes)


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 5, 9, 30]), st.sampled_from([None, 1, 3, 9]))
def test_any_small_cohort_gives_ordered_limits_or_a_reason(seed, size, horizon):
    rng = np.random.default_rng(seed)
    status = rng.choice(3 if horizon else 2, size, p=rng.dirichlet(np.ones(3 if horizon else 2)))
    cohort = bare(status, rng.integers(6, size=size) if horizon else None)
    score = (rng.normal(size=size).round() + rng.choice([0, 9]) * (cohort.case - 0.5)) * rng.choice([0, 1, 100])
    call = np.where(rng.random(size) < rng.choice([0, 0.5, 1]), NO_CALL, score > 0)
    parts = [judge(cohort, horizon, 0.1, a=said(score, call=call), clinical=said(rng.normal(size=size)))]
    if size > 2:
        parts.append(judge_nested(cohort, horizon, a=held(np.arange(size) % 3 == np.arange(3)[:, None], score)))
    table = merge(parts).tables["performance"]
    assert not np.isinf(table[LIMITS].to_numpy(float)).any()
    assert (table.note[table.value.isna()] != "").all()
    limited = table[table.method != ""]
    assert ((limited.low <= limited.value) & (limited.value <= limited.high) & (limited.low < limited.high)).all()
