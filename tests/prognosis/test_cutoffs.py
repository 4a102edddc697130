import itertools
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter
from sklearn.metrics import roc_auc_score, roc_curve

from panelsmith.config.methods import Cutoffs
from panelsmith.evaluation_sets import (
    TRAINING,
)
from panelsmith.messages import InputError
from panelsmith.metrics.association import logrank
from panelsmith.metrics.incidence import censoring_weights
from panelsmith.prognosis import logrank_shuffles
from panelsmith.prognosis.cutoff_search import permute_search, prepare_search
from panelsmith.prognosis.cutoff_tables import cutoff_tables
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.prognosis.frozen_cutoff import Cutoff
from tests.cohorts import by_set, cohort_of, features_of, prognosis_cohort
from tests.follow_up import liver_cohort, study_of


def learn(cohort, horizon=1.0, **settings):
    return learn_cutoffs(cohort, Cutoffs(**settings), horizon=horizon, max_missing=0.5, seed=1)


def tables(cohorts, **settings):
    return cutoff_tables(learn(cohorts["training"], **settings), by_set(cohorts), study_of()).tables


def with_features(cohort, *columns, **schema):
    return replace(cohort, features=features_of(np.column_stack(columns).astype(float), **schema))


@pytest.mark.parametrize("seed", range(4))
def test_cutoff_and_auc_agree_with_scikit_learn(seed):
    cohort = prognosis_cohort(seed, effect=(-1) ** seed)
    values = cohort.features.matrix(["m000"])[:, 0].round(1)
    found = tables({"training": with_features(cohort, values)})
    row, point = found["cutoffs"].iloc[0], found["marker_roc"].query("is_cutoff").iloc[0]
    case, weight, sign = cohort.labels(1.0) == 1, censoring_weights(cohort, 1.0), (-1) ** seed
    fpr, tpr, _ = roc_curve(case, sign * values, sample_weight=weight, drop_intermediate=False)
    nearest = np.argmin(fpr**2 + (1 - tpr) ** 2)
    called = (values >= row.cutoff) == (row.direction == "high")
    assert row.direction == ("high" if sign > 0 else "low")
    assert (point.fpr, point.tpr) == pytest.approx((fpr[nearest], tpr[nearest]))
    assert np.average(called, weights=weight * case) == pytest.approx(point.tpr)
    assert row.auc == pytest.approx(roc_auc_score(case, sign * values, sample_weight=weight))
    assert row.p == pytest.approx(logrank(cohort, called).p)
    assert (row.hr > 1) == (sign > 0)


def test_permutations_agree_with_full_enumeration_within_batches():
    batch, excess = np.array([0, 1, 0, 1, 0, 1, 0]), np.array([0.9, 0.5, -0.2, 0.3, -0.1, -0.8, -0.6])
    case = np.array([1, 1, 0, 1, 0, 0, 0])
    orders = [order for order in map(list, itertools.permutations(range(7))) if (batch[order] == batch).all()]
    called = np.arange(7) < np.array([2, 3, 5])[:, None]
    sums = called @ excess[orders].T
    sensitivity, false_alarms = called @ case[orders].T / 3, called @ (1 - case[orders].T) / 4
    distance = np.minimum((1 - sensitivity) ** 2 + false_alarms**2, sensitivity**2 + (1 - false_alarms) ** 2)
    chi2 = np.take_along_axis(sums**2 / sums.var(axis=1)[:, None], distance.round(9).argmin(axis=0)[None], 0)[0]
    outcome = np.column_stack([case / 3, (1 - case) / 4, excess])
    search = prepare_search(np.arange(7.0), outcome, batch, np.array([2, 3, 5]), ordered=True)
    hits, draws = permute_search(search, chi2[0], np.random.default_rng(0), 100_000, 100_000)
    assert hits / draws == pytest.approx(np.mean(chi2 >= chi2[0] - 1e-9), abs=0.005)


def test_corrected_p_is_valid_on_null_cohorts_where_the_plain_p_is_not():
    cohorts = [prognosis_cohort(seed, patients=60, markers=25, effect=0) for seed in range(40)]
    corrected = np.array([[cutoff.p_corrected for cutoff in learn(cohort)] for cohort in cohorts])
    assert 0.035 <= (corrected <= 0.05).mean() <= 0.065
    plain = [tables({"training": cohort})["cutoffs"].p for cohort in cohorts[:8]]
    assert (np.array(plain) <= 0.05).mean() > 0.1


def test_a_lone_planted_marker_is_significant_and_noise_stops_early():
    cohort = prognosis_cohort(1, markers=37, informative=1, effect=1.2)
    cutoffs = learn(cohort)
    assert cutoffs[0].permutations == 37_000
    assert np.median([cutoff.permutations for cutoff in cutoffs]) < 500
    table = cutoff_tables(cutoffs, {TRAINING: cohort}, study_of()).tables["cutoffs"]
    assert table.marker[table.significant].tolist() == ["m000"]


def test_markers_that_share_the_permutations_are_all_significant(monkeypatch):
    monkeypatch.setattr(logrank_shuffles, "CHEAP_WORK", 0)
    cohort = prognosis_cohort(0, patients=400, markers=20, informative=4)
    cutoffs = learn(cohort)
    assert max(cutoff.permutations for cutoff in cutoffs) <= 20_000 / 4
    assert cutoff_tables(cutoffs, {TRAINING: cohort}, study_of()).tables["cutoffs"].significant[:4].all()


def test_threads_change_no_result():
    cohort = prognosis_cohort(0)
    assert learn_cutoffs(cohort, Cutoffs(), horizon=1.0, max_missing=0.5, seed=1, threads=3) == learn(cohort)


def test_markers_that_only_track_the_batch_are_null():
    cohort = prognosis_cohort(0, patients=200, markers=301, informative=1, effect=2)
    driver, *noise = cohort.features.matrix(cohort.features.schema.names).T
    cohort = with_features(cohort, *(3 * (driver > 0) + np.array(noise)))
    assert learn(with_features(cohort, 3 * (driver > 0) + noise[0]))[0].p_corrected < 0.01
    corrected = np.array(
        [cutoff.p_corrected for cutoff in learn(replace(cohort, batch=np.where(driver > 0, "a", "b")))]
    )
    assert 0.02 <= (corrected <= 0.05).mean() <= 0.08


def test_awkward_features_get_a_cutoff_or_a_reason():
    cohort, i = prognosis_cohort(0), np.arange(100)
    columns = [np.where(i < 5, i + 1, 0), i == 0, np.ones(100), np.where(i < 60, np.nan, i), np.where(i < 9, np.nan, i)]
    table = tables({"training": with_features(cohort, *columns)})["cutoffs"]
    assert 1 <= table.n_high[0] <= 5
    assert table.note[1].startswith("not estimable")
    assert table.note[2:4].str.startswith("no cutoff").all()
    assert table.q[1:4].isna().all()
    assert table.n_high[4] + table.n_low[4] == 91


def test_a_level_is_matched_by_name_in_other_cohorts():
    cohort = prognosis_cohort(0, patients=200, informative=1, effect=2)
    code = np.where(cohort.features.matrix(["m000"])[:, 0] > 0.3, 1, 2 * (np.arange(200) % 2))
    training = with_features(cohort, code, covariates=["type"], levels={"type": ("a", "b", "c")})
    other = with_features(cohort, code + 1, covariates=["type"], levels={"type": ("0", "a", "b", "c")})
    table = tables({"training": training, "site": other})["cutoffs"]
    assert (table.level.tolist(), table.direction.tolist()) == (["b", "b"], ["high", "high"])
    assert table.hr[0] == table.hr[1] > 3


def test_only_honest_p_values_get_a_q():
    cohorts = {
        name: prognosis_cohort(seed, markers=3) for seed, name in enumerate(["training", "validation", "pooled"])
    }
    table = tables(cohorts, fixed={"m000": 0.25})["cutoffs"].set_index(["cohort", "marker"])
    fixed = table.loc["training", "m000"]
    assert (fixed.cutoff, fixed.p_corrected, fixed.optimistic) == (0.25, fixed.p, False)
    assert table.loc["validation"].p_corrected.isna().all()
    assert table.loc["validation"].q.max() == table.loc["validation"].p.max()
    assert table.loc["pooled"].q.isna().all()
    assert table.xs("m001", level="marker").optimistic.tolist() == [True, False, True]


def test_new_cohorts_with_one_patient_no_events_or_no_values():
    training = prognosis_cohort(0, markers=2)
    cohorts = {
        "training": training,
        "one": training.take(np.arange(100) == 0),
        "alive": training.take(~training.case),
        "unmeasured": cohort_of(np.full((100, 1), np.nan), training.status, training.time),
    }
    table = tables(cohorts)["cutoffs"].query("cohort != 'training'")
    assert table[["hr", "p", "q", "auc"]].isna().all(axis=None)
    assert table.note.str.startswith("not ").all()


def test_scale_does_not_matter_and_cutoffs_survive_json():
    cohort = prognosis_cohort(0, markers=2)
    cutoffs, adapter = learn(cohort), TypeAdapter(tuple[Cutoff, ...])
    scaled = learn(with_features(cohort, *cohort.features.matrix(["m000", "m001"]).T * 1e-6))
    assert scaled == tuple(replace(cutoff, value=cutoff.value * 1e-6) for cutoff in cutoffs)
    assert adapter.validate_json(adapter.dump_json(cutoffs)) == cutoffs


def test_a_misspelt_fixed_cutoff_is_refused():
    with pytest.raises(InputError, match=r"'m000x' is not a numeric.*Did you mean 'm000'"):
        learn(prognosis_cohort(0), fixed={"m000x": 1})


def test_liver_marker_survives_the_correction_only_just(public_data):
    (cutoff,) = learn(liver_cohort(public_data, ["CXCL17T"])[0], horizon=36, alpha=0.001)
    assert 0.005 < cutoff.p_corrected < 0.02


def univariate(cutoffs, **cohorts):
    return cutoff_tables(cutoffs, by_set(cohorts), study_of()).tables


def test_a_rounded_cutoff_divides_every_cohort_alike():
    training, site = prognosis_cohort(0), prognosis_cohort(1, patients=2000)
    cutoffs = [Cutoff(name, float(training.features.matrix([name])[0, 0])) for name in training.features.schema.names]
    rows = univariate(cutoffs, training=training, site=site)["cutoffs"].query("cohort == 'site'")
    assert [(site.features.matrix([row.marker]) >= row.rounded).sum() for row in rows.itertuples()] == list(rows.n_high)
    assert max(len(repr(value)) for value in rows.rounded) < 10


def test_an_effect_is_reversed_only_against_the_training_ratio():
    training, site = prognosis_cohort(0), prognosis_cohort(1)
    flipped = replace(site, features=features_of(-site.features.matrix(site.features.schema.names)))
    cutoffs = [Cutoff("m000", 0.0, direction="low", fixed=True)]
    notes = univariate(cutoffs, training=training, site=site, flipped=flipped)["cutoffs"].note
    assert ["opposite" in note for note in notes] == [False, False, True]
    idle = replace(training, features=features_of((-1.0) ** training.time.argsort().argsort()[:, None]))
    notes = univariate(cutoffs, training=idle, site=site, flipped=flipped)["cutoffs"].note
    assert not notes.str.contains("opposite").any()


def test_curves_and_fits_are_kept_for_the_features_that_are_shown(monkeypatch):
    monkeypatch.setattr("panelsmith.prognosis.cutoff_tables.MOST_DRAWN", 2)
    monkeypatch.setattr("panelsmith.prognosis.cutoff_tables.MOST_FITTED", 4)
    training = prognosis_cohort(0)
    tables = univariate([Cutoff(name, 0.0) for name in training.features.schema.names], training=training)
    ranked = tables["cutoffs"].sort_values("p")
    assert set(tables["marker_roc"].marker) == set(tables["marker_survival"].marker) == set(ranked.marker[:2])
    assert ranked.hr.notna().tolist() == [True] * 4 + [False] * 6
    assert ranked.q.notna().all()
