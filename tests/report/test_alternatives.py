"""Results that have another explanation say so on the first screen."""

from dataclasses import replace

import numpy as np
import pytest

from panelsmith.evaluation_sets import NESTED, VALIDATION
from panelsmith.names import BLANKS_LOW
from panelsmith.pipeline.alternatives import alternatives
from panelsmith.report.answer import answer
from panelsmith.resampling.blinded import blinded
from panelsmith.resampling.loop import each_split, hold_out
from tests.cohorts import cohort_of
from tests.report.conftest import analysed, with_findings
from tests.studies import method

CASE = np.arange(120) % 2 == 1
DIAGNOSIS = {"analysis": "diagnosis", "freeze": ["compact-logistic"]}


def results_of(settings, **cohorts):
    results, judged = analysed(settings, cohorts)
    study, headline, found = results.study, results.headline, {}
    if without := blinded(cohorts["training"], study.horizon, 1):
        splits = each_split(without, ~judged.held_out[NESTED][headline].test, study)
        found = hold_out(without, splits, {headline: method(headline, study).fit})
    return with_findings(results, *alternatives(replace(judged, measured=judged.cohorts), found, study))


def noise(seed=0):
    return np.exp(np.random.default_rng(seed).normal(size=(120, 20)) / 3)


@pytest.mark.parametrize("real", [False, True])
def test_a_marker_that_only_cases_lack_is_named_with_the_result_without_it(real):
    x = noise()
    x[CASE & (np.arange(120) > 10), 3] = np.nan
    x[CASE, 0] *= 2 if real else 1
    said = answer(results_of(DIAGNOSIS, training=cohort_of(x, CASE)))
    assert ("rests on which values are missing" in said.title) != real
    assert any("in m003" in caution and "Without it" in caution for caution in said.cautions)


def test_gaps_that_follow_early_deaths_in_many_markers_a_little():
    rng, x = np.random.default_rng(1), noise()
    time = rng.exponential(1.5, 120)
    x[(time[:, None] < 1) & (rng.random(x.shape) < 0.25)] = np.nan
    settings = {"analysis": "prognosis", "freeze": ["compact"], "missing_markers": "low"}
    said = answer(results_of(settings, training=cohort_of(x, np.ones(120), time)))
    assert "rests on which values are missing" in said.title


def test_gaps_at_random_raise_no_doubt():
    x = noise()
    x[CASE, :2] *= 2
    x[np.random.default_rng(1).random(x.shape) < 0.1] = np.nan
    results = results_of(DIAGNOSIS, training=cohort_of(x, CASE))
    assert results.table("missing_tests")["p"].iloc[0] > 0.05
    assert ", but it" not in answer(results).title
    assert "overall level" not in answer(results).title


@pytest.mark.parametrize("factor", [0.7, 1.4])
def test_cases_that_are_only_richer_or_poorer(factor):
    said = answer(results_of(DIAGNOSIS, training=cohort_of(noise() * factor ** CASE[:, None], CASE)))
    assert "overall level does as well" in said.title
    assert said.tone != "good"


def test_blanks_that_training_never_had_are_read_both_ways():
    x, new = noise(0), noise(1)
    x[CASE, 0], new[CASE, 0] = 3 * x[CASE, 0], 3 * new[CASE, 0]
    new[new[:, 0] < 1.2, 0] = np.nan
    x[:, 0] = np.where(np.arange(120) % 8 == 0, 9, x[:, 0])
    cohorts = {"training": cohort_of(x, CASE), "validation": cohort_of(new, CASE)}
    results = results_of(DIAGNOSIS | {"split": {"fraction": 0.5}}, **cohorts)
    assert results.alternative(VALIDATION, BLANKS_LOW).value > results.estimate(VALIDATION).value + 0.1
    assert any("too low to detect" in caution for caution in answer(results).cautions)
