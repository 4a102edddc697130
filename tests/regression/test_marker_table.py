"""R's figures are from glm, survival 3.5 and mice 3.15, on the liver example."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from firthmodels import FirthLogisticRegression
from sklearn.metrics import roc_auc_score

from panelsmith.metrics.ratios import fit_ratios
from panelsmith.regression.adjusted import Adjusters, Pooled
from panelsmith.regression.imputation import impute
from panelsmith.regression.marker_table import marker_table
from panelsmith.regression.rubin import pool
from panelsmith.regression.terms import MarkerScales, joined
from tests.cohorts import cohort_of, diagnosis_cohort, prognosis_cohort

LIVER = pd.read_csv(Path(__file__).parents[2] / "examples" / "liver.csv")
COVARIATES = ["Age", "Tumorsize", "Vascularinvasion"]
FIGURES = ["effect", "low", "high", "p"]
ADJUSTED = [f"adjusted_{name}" for name in FIGURES]


def liver(followed, table=LIVER):
    time = table.OS.to_numpy(float) if followed else None
    return cohort_of(table[["CXCL17T", *COVARIATES]].to_numpy(float), table.Death, time, covariates=COVARIATES)


def table_of(cohort):
    scales = MarkerScales.of(cohort, cohort.features.schema.markers)
    return marker_table(scales, Adjusters.of(cohort, cohort, 0.5, {}, 1), (), "efron")


@pytest.mark.parametrize(
    ("followed", "alone", "adjusted"),
    [
        (True, [1.483808, 1.105652, 1.9913, 0.008560668], [1.470244, 1.095432, 1.9733, 0.01025716]),
        (False, [1.69366, 1.114082, 2.574751, 0.01368332], [1.703866, 1.110057, 2.615326, 0.01478697]),
    ],
)
def test_agrees_with_coxph_and_glm(followed, alone, adjusted):
    row = table_of(liver(followed)).iloc[0]
    assert (row.scale, row.sd) == ("log2(value)", pytest.approx(np.log2(LIVER.CXCL17T).std(ddof=0)))
    assert row[FIGURES].tolist() == pytest.approx(alone, rel=2e-4)
    assert row[ADJUSTED].tolist() == pytest.approx(adjusted, rel=2e-4)


def test_odds_ratios_agree_with_glm_within_batches():
    cohort, marker = liver(followed=False), (LIVER.CXCL17T / LIVER.CXCL17T.std(ddof=0)).to_numpy()[:, None]
    ratios = fit_ratios(cohort, np.hstack([LIVER[COVARIATES], marker])).ratios
    assert ratios[2][:4] == pytest.approx([2.827541, 0.9481616, 8.432092, 0.06225433], rel=1e-5)
    batched = replace(cohort, batch=(np.arange(101) % 3).astype(str))
    assert fit_ratios(batched, marker).ratio(0)[:4] == pytest.approx([1.347318, 0.8784743, 2.066384, 0.1718808], 1e-5)
    assert "no batch holds both" in fit_ratios(replace(cohort, batch=cohort.status.astype(str)), marker).ratio(0).note


@pytest.mark.parametrize(
    ("followed", "logs", "errors"),
    [
        (True, [-0.006576, 0.602652, 0.908246, 0.264333], [0.016103, 0.513212, 0.352175, 0.142373]),
        (False, [0.001727, 0.864670, 0.987075, 0.386871], [0.022330, 0.640409, 0.578277, 0.237077]),
    ],
)
def test_imputation_agrees_with_mice(followed, logs, errors):
    """Both have 200 imputations, and so random errors of their own."""
    gaps = LIVER.assign(Tumorsize=LIVER.Tumorsize.mask(LIVER.index % 5 < 2), Age=LIVER.Age.mask(LIVER.index % 4 == 1))
    cohort, marker = liver(followed, gaps), (LIVER.CXCL17T / LIVER.CXCL17T.std(ddof=0)).to_numpy()[:, None]
    adjusters = Adjusters.of(cohort, cohort, 0.5, {}, 1)
    x = joined(adjusters.design(impute(cohort, adjusters.covariates, marker[None], 200, 1)), marker)
    fits = Pooled.of(cohort, x, "efron").fits
    values, variances = np.array([[fit.log_ratio(j) for j in range(4)] for fit in fits]).T
    assert np.abs((values.mean(axis=1) - logs) / errors).max() < 0.25
    assert np.sqrt(variances.mean(axis=1) + values.var(axis=1)) == pytest.approx(errors, rel=0.1)


def test_rubins_rules_agree_with_mice():
    """`pool.scalar(n = Inf)`."""
    pooled = pool(np.array([0.5, 0.8, 0.3, 0.65, 0.4]), np.array([0.04, 0.05, 0.045, 0.06, 0.05]))
    assert pooled == pytest.approx([1.69893231, 0.88122789, 3.27539676, 0.10651514])


@pytest.mark.parametrize("followed", [True, False])
def test_copies_of_a_patient_give_no_more_evidence(followed):
    copies = replace(liver(followed, LIVER.loc[LIVER.index.repeat(3)]), groups=np.arange(101).repeat(3))
    once, thrice = (table_of(cohort).iloc[0] for cohort in (liver(followed), copies))
    assert np.log(thrice.high / thrice.low) == pytest.approx(np.log(once.high / once.low), rel=0.15)
    if followed:
        marker = copies.features.matrix(["m000"]) / LIVER.CXCL17T.std(ddof=0)
        # coxph(cluster = patient), times 101 / 100 in the variance, and with Student's t for the normal quantile.
        error = 0.1337216 * np.sqrt(1.01) * 1.983972 / 1.959964
        assert np.sqrt(fit_ratios(copies, marker).log_ratio(0).variance) == pytest.approx(error, rel=1e-5)
    else:
        assert (thrice.auc_low, thrice.auc_high) == pytest.approx((once.auc_low, once.auc_high), abs=0.01)


@pytest.mark.parametrize("make", [diagnosis_cohort, prognosis_cohort])
def test_many_markers_at_once_are_each_alone(make):
    cohort = make(0, markers=12)
    x = cohort.features.matrix(cohort.features.schema.names)
    x[:, 3], x[:, 4], x[:, 5], x[:, 6] = 1, np.arange(100) % 16 == 0, cohort.case + x[:, 5] / 10, x[:, 11]
    time = None if cohort.time is None else np.ceil(cohort.time * 5)
    cohort = cohort_of(x, cohort.status, time, np.tile(["a", "b"], 50), covariates=["z"])
    table = table_of(cohort)
    values = MarkerScales.of(cohort, tuple(table.marker)).values(cohort.features)
    for row, own in zip(table.itertuples(), values, strict=True):
        ratio = fit_ratios(cohort, np.column_stack([x[:, 11], own])).ratio(1)
        assert (row.adjusted_effect, row.adjusted_p) == pytest.approx((ratio.value, ratio.p), rel=1e-3, nan_ok=True)
    assert np.flatnonzero(table.adjusted_effect.isna()).tolist() == [3, 6]
    assert table.note[[3, 6]].str.contains("not estimable").all()
    if time is None:
        assert table.auc.tolist() == pytest.approx([roc_auc_score(cohort.case, column) for column in x.T[:11]])


def test_separation_agrees_with_firthmodels():
    x = np.column_stack([np.arange(40) < 12, np.random.default_rng(0).normal(size=40)])
    case = (np.arange(40) < 12) | (np.arange(40) % 3 == 0)
    fit, oracle = fit_ratios(cohort_of(x, case), x), FirthLogisticRegression(backend="numpy").fit(x, case).lrt()
    assert np.log([ratio.value for ratio in fit.ratios]) == pytest.approx(oracle.coef_, abs=1e-4)
    assert np.log(fit.ratio(0)[1:3]) == pytest.approx(oracle.conf_int(method="pl")[0], abs=1e-3)
    assert fit.ratio(0).p == pytest.approx(oracle.lrt_pvalues_[0], rel=1e-3)


def test_a_fold_change_is_of_the_measured_values():
    x = np.array([np.nan, np.nan, np.nan, 2, 4, 5, 6, 6, 7, 9])[:, None]
    assert table_of(cohort_of(x, np.arange(10) >= 5)).fold_change[0] == pytest.approx(2)
