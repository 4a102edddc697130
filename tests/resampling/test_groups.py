"""Related rows, from the file to the figures."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from panelsmith.config.methods import Cutoffs, Evidence
from panelsmith.config.study import DiagnosisStudy
from panelsmith.evaluation_sets import NESTED, VALIDATION
from panelsmith.messages import InputError
from panelsmith.methods.registry import methods_of
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.pipeline.checks import check_study
from panelsmith.predictions import Prediction
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.prognosis.logrank_shuffles import two_group_p
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import Holdout
from panelsmith.sampling import holdout_splits
from tests.designs import followed, people, text
from tests.sheets import SURVIVAL, read, source_of


def study_of(folder, table, **settings):
    reading = source_of(folder, text(table), **settings).model_dump(exclude_unset=True)
    return DiagnosisStudy(name="s", analysis="diagnosis", **reading)


def figures(among, cohort, said, horizon=None):
    found = evaluate_cohort(among, cohort, said, horizon=horizon, evidence=Evidence(), seed=1)
    return found.tables["performance"].set_index("metric")


def nested(study):
    cohort, model = check_study(study).training, study.models[0]
    splits = each_split(cohort, Holdout(0.8, 30, 1).draw(cohort, None), study)
    return figures(NESTED, cohort, hold_out(cohort, splits, {model: methods_of(study)[model].fit}))


def test_noise_measured_three_times_is_noise(tmp_path):
    table = people(40, alike=0.9).drop(columns="who")
    assert nested(study_of(tmp_path, table)).loc["auc", "low"] < 0.5
    assert nested(study_of(tmp_path, table, unrelated="id")).loc["auc", "low"] > 0.5


def test_a_signal_within_pairs_is_found_there(tmp_path):
    table = people(40, rows=2, alike=0.9, paired=True)
    table.loc[table["label"] == "cancer", "M0":"M4"] += 0.4
    found = nested(study_of(tmp_path, table, pair="who"))["value"]
    assert found["auc_within_pair"] > 0.85 > found["auc"] > 0.5


@pytest.mark.parametrize("prognosis", [False, True])
def test_the_figure_within_pairs_is_the_share_of_pairs_in_order(tmp_path, prognosis):
    cohort = read(tmp_path, text(people(40, rows=2, paired=True)), pair="who").cohort
    score = cohort.features.matrix(["M0"])[:, 0] + 0.5 * cohort.case
    right = int(np.sum(score[cohort.case] > score[~cohort.case]))
    said = {"m": Prediction(score, np.full(80, np.nan), np.zeros(80, dtype=int), np.zeros(80, dtype=int))}
    cohort = replace(cohort, time=np.where(cohort.case, 1.0, 3.0)) if prognosis else cohort
    row = figures(VALIDATION, cohort, said, 2 if prognosis else None).loc[
        f"{'c_index' if prognosis else 'auc'}_within_pair"
    ]
    np.testing.assert_allclose(
        row[["value", "low", "high"]].astype(float),
        [right / 40, *proportion_confint(right, 40, method="wilson")],
        atol=1e-6,
    )


def test_sizes_are_checked_in_groups(tmp_path):
    with pytest.raises(InputError, match="4 cases and 4 controls, counting related rows once, too few"):
        check_study(study_of(tmp_path, people(8, rows=5), pair="who"))


def test_a_rare_kind_of_group_is_tested_as_often_as_the_others():
    labels, groups = np.r_[np.arange(40) % 2, 1, 0, 0], np.r_[np.arange(40) // 2, 20, 21, 22]
    splits = holdout_splits(labels, 0.8, 2000, np.random.default_rng(0), groups)
    np.testing.assert_allclose(splits.mean(axis=0), 0.8, atol=0.04)
    np.testing.assert_array_equal(splits[:, :40:2], splits[:, 1:40:2])


def test_cutoffs_and_log_rank_tests_keep_their_level_where_rows_are_related(tmp_path):
    table = followed(people(30, rows=4, markers=100, alike=0.9))
    cohort = read(tmp_path, text(table), pair="who", outcome=SURVIVAL).cohort

    def rejected(cohort):
        cutoffs = learn_cutoffs(cohort, Cutoffs(alpha=0.5), horizon=12, max_missing=0.5, seed=1)
        highs = cohort.features.matrix(cohort.features.schema.markers[:40]).T > 8
        return [
            np.mean(np.less(p, 0.05))
            for p in ([c.p_corrected for c in cutoffs], [two_group_p(cohort, h) for h in highs])
        ]

    assert max(rejected(cohort)) <= 0.1 < min(rejected(replace(cohort, groups=None)))
