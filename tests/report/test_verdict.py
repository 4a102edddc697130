import itertools
import math

import pytest

from panelsmith.report.verdict import Verdict, judge, weigh
from tests.report.studies import STRONG, WEAK, batches, results_with

NO_INTERVAL = (0.5, math.nan, math.nan)
BY_BATCH = "leave-one-batch-out"


def verdict_of(figures, **rest):
    return judge(weigh(results_with(figures, **rest)))


@pytest.mark.parametrize(
    ("figures", "p", "verdict"),
    [
        ({"nested": STRONG}, 0.005, Verdict.BEATS_CHANCE),
        ({"nested": STRONG}, 0.05, Verdict.BEATS_CHANCE),
        ({"nested": STRONG}, 0.055, Verdict.MIXED),
        ({"nested": WEAK}, 0.02, Verdict.MIXED),
        ({"nested": WEAK, "training": STRONG}, 0.4, Verdict.CHANCE),
        ({"nested": NO_INTERVAL}, 1.0, Verdict.CHANCE),
        ({"nested": (0.2, 0.1, 0.3)}, 1.0, Verdict.CHANCE),
        ({"nested": STRONG}, None, Verdict.UNTESTED),
        ({"nested": WEAK}, None, Verdict.CHANCE),
        ({"nested": WEAK, "validation": STRONG}, 0.4, Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "validation": WEAK, "pooled": STRONG}, 0.005, Verdict.CHANCE),
        ({"nested": STRONG, "validation": None}, 0.005, Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "site": WEAK}, 0.005, Verdict.NOT_EVERYWHERE),
        ({"nested": STRONG, "site": None}, 0.005, Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "site": STRONG}, None, Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "site": WEAK}, None, Verdict.MIXED),
        ({"nested": WEAK, "site": STRONG}, 0.4, Verdict.MIXED),
        ({"nested": WEAK, "site": WEAK}, 0.4, Verdict.CHANCE),
        ({"site": STRONG}, None, Verdict.BEATS_CHANCE),
        ({"site": STRONG, "other": WEAK}, None, Verdict.NOT_EVERYWHERE),
        ({"site": None, "other": WEAK}, None, Verdict.CHANCE),
        ({"site": None}, None, Verdict.UNJUDGED),
    ],
)
def test_only_honest_figures_decide(figures, p, verdict):
    assert verdict_of(figures, p=p) is verdict


def test_an_empty_panel_is_no_finding_whatever_the_splits_found():
    assert verdict_of({"nested": STRONG}, p=0.005, panel=()) is Verdict.EMPTY


@pytest.mark.parametrize(("p", "verdict"), [(0.1, Verdict.UNTESTED), (0.5, Verdict.MIXED)])
def test_nine_shuffles_can_fail_a_panel_but_not_pass_it(p, verdict):
    assert verdict_of({"nested": STRONG}, p=p, shuffles=9) is verdict


@pytest.mark.parametrize(
    ("by_batch", "p", "positives", "verdict"),
    [
        (WEAK, 0.4, [90, 10], Verdict.BATCH),
        (WEAK, None, [90, 10], Verdict.BATCH),
        (WEAK, 0.01, [90, 10], Verdict.MIXED),
        (STRONG, 0.4, [90, 10], Verdict.MIXED),
        (None, 0.01, [100, 50], Verdict.MIXED),
        (None, 0.01, [100, 0], Verdict.BATCH),
        (STRONG, 0.01, [90, 10], Verdict.BEATS_CHANCE),
    ],
)
def test_a_confounded_panel_must_work_within_batches(by_batch, p, positives, verdict):
    assert verdict_of({"nested": STRONG, BY_BATCH: by_batch}, p=p, **batches(positives)) is verdict


def test_no_other_figure_makes_a_batch_effect_a_success():
    for nested, validation, site, by_batch, p in itertools.product(
        [STRONG, WEAK], [STRONG, WEAK, None], [STRONG, WEAK, None], [WEAK, None], [0.005, 0.4, None]
    ):
        figures = {"nested": nested, "site": site, BY_BATCH: by_batch} | (
            {"validation": validation} if validation else {}
        )
        assert not verdict_of(figures, p=p, **batches([90, 10])).credible


@pytest.mark.parametrize(
    ("figures", "within", "verdict"),
    [
        ({"site": STRONG}, WEAK, Verdict.BATCH),
        ({"site": STRONG}, (math.nan,) * 3, Verdict.BATCH),
        ({"site": STRONG}, STRONG, Verdict.BEATS_CHANCE),
        ({"site": WEAK}, WEAK, Verdict.CHANCE),
        ({"site": STRONG, "other": STRONG}, WEAK, Verdict.MIXED),
        ({"nested": STRONG, "site": STRONG}, WEAK, Verdict.NOT_EVERYWHERE),
        ({"nested": WEAK, "site": STRONG}, WEAK, Verdict.MIXED),
    ],
)
def test_a_confounded_new_cohort_counts_only_within_its_batches(figures, within, verdict):
    assert verdict_of(figures, p=0.005, more=[("site", "auc_within_batch", *within)]) is verdict


@pytest.mark.parametrize(
    ("figures", "p", "verdict"),
    [
        ({"nested": WEAK, "validation": STRONG}, 0.4, Verdict.CHANCE),
        ({"nested": STRONG, "validation": WEAK}, 0.005, Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "tiny": WEAK}, 0.005, Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "tiny": STRONG}, None, Verdict.UNTESTED),
        ({"tiny": WEAK, "site": STRONG}, None, Verdict.BEATS_CHANCE),
        ({"tiny": STRONG}, None, Verdict.UNJUDGED),
    ],
)
def test_a_cohort_of_four_cases_decides_nothing(figures, p, verdict):
    assert verdict_of(figures, p=p, more=[(name, "n_effective", 4) for name in ("validation", "tiny")]) is verdict


NEAR_MISS = (0.72, 0.49, 0.87)


def sites(figure, count):
    return {f"site{number}": figure for number in range(count)}


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ({"first": NEAR_MISS} | sites(STRONG, 29), Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "last": NEAR_MISS} | sites(STRONG, 29), Verdict.BEATS_CHANCE),
        ({"nested": STRONG, "validation": NEAR_MISS} | sites(STRONG, 29), Verdict.BEATS_CHANCE),
        (sites(NEAR_MISS, 10), Verdict.BEATS_CHANCE),
        ({"first": WEAK} | sites(STRONG, 29), Verdict.NOT_EVERYWHERE),
        (sites((0.5, 0.4, 0.6), 29) | {"lucky": (0.61, 0.51, 0.7)}, Verdict.CHANCE),
    ],
)
def test_many_cohorts_are_judged_together(figures, verdict):
    assert verdict_of(figures) is verdict


@pytest.mark.parametrize(("within", "verdict"), [(STRONG, Verdict.BEATS_CHANCE), (WEAK, Verdict.BATCH)])
@pytest.mark.parametrize("cohort", ["validation", "site"])
def test_unseen_patients_clear_a_confounded_panel_within_their_batches(cohort, within, verdict):
    figures, more = {"nested": STRONG, BY_BATCH: WEAK, cohort: STRONG}, [(cohort, "auc_within_batch", *within)]
    assert verdict_of(figures, p=0.4, more=more, **batches([90, 10])) is verdict


def test_balanced_batches_ask_for_no_more_evidence():
    assert verdict_of({"nested": STRONG, BY_BATCH: WEAK}, p=0.005, **batches([52, 48], p=0.6)) is Verdict.BEATS_CHANCE
