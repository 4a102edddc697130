from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

from panelsmith.config.methods import Evidence
from panelsmith.messages import Note
from panelsmith.report.answer import NO_PANEL, answer
from tests.report.studies import STRONG, WEAK, batches, results_with


def answer_of(figures, **rest):
    return answer(results_with(figures, **rest))


def test_the_headline_is_the_validation_figure_and_the_pooled_one_is_marked():
    found = answer_of({"training": (0.99, 0.9, 1), "pooled": (0.95, 0.9, 1), "nested": WEAK, "validation": STRONG})
    assert "AUC of 0.85 (95% CI 0.78 to 0.90)" in found.headline
    assert "0.95" not in found.headline
    assert [(card.role, card.value) for card in found.cards] == [("headline", "0.85"), ("optimistic", "0.95")]


def test_the_optimistic_figure_is_the_headline_models_published_row_at_the_largest_fraction():
    columns = ("protocol", "panel", "classifier", "train_fraction", "auc")
    rows = [
        ("nested", "compact", "logistic", 0.8, 0.91),
        ("published", "forward", "logistic", 0.8, 0.92),
        ("published", "compact", "lda", 0.8, 0.93),
        ("published", "compact", "logistic", 0.4, 0.94),
        ("published", "compact", "logistic", 0.8, 0.95),
    ]
    holdout = [dict(zip(columns, row, strict=True)) for row in rows]
    found = answer_of({"nested": STRONG, "site": WEAK, "training": (0.99, 0.9, 1)}, holdout=holdout)
    assert [card.value for card in found.cards] == ["0.85", "0.55", "0.95"]


@pytest.mark.parametrize("panel", [("a",), ()])
def test_noise_and_an_empty_panel_get_a_proper_answer(panel):
    found = answer_of({"nested": WEAK, "training": STRONG}, p=0.4, panel=panel)
    assert (found.title, found.tone) == (NO_PANEL, "none")
    assert "0.85" not in found.headline


def test_rounding_makes_no_panel_perfect_and_hides_no_side_of_chance():
    assert "0.997 (95% CI 0.950 to 1.000)" in answer_of({"nested": (0.997, 0.95, 1)}).headline
    assert "0.503 to" in answer_of({"nested": (0.6, 0.503, 0.7)}).headline


def test_a_disagreement_and_a_missing_test_are_said():
    [mixed] = answer_of({"nested": STRONG}, p=0.2).replies
    assert mixed.short == "Unclear."
    assert "But the method did not clearly beat shuffled outcomes (permutation p = 0.20" in mixed.reason
    assert answer_of({"nested": STRONG}).replies[0].short == "Not tested."


def test_a_panel_that_holds_a_leak_is_not_said_to_beat_chance():
    def leaking(marker):
        return answer_of({"nested": STRONG}, p=0.01, panel=("a",), leaks=[{"marker": marker}])

    assert (leaking("a").title, leaking("a").tone) == ("A panel was found, but a may give the outcome away", "open")
    assert (leaking("b").title, leaking("b").tone) == ("The panel beats chance", "good")


def test_a_batch_effect_is_named_in_the_summary():
    found = answer_of({"nested": STRONG, "leave-one-batch-out": WEAK}, p=0.4, **batches([90, 10]))
    assert found.title.startswith(NO_PANEL)
    assert "batch" in found.title
    assert "Within a batch left out of training, the AUC was 0.55" in found.headline
    assert {reply.short for reply in found.replies} == {"Not demonstrated."}


@pytest.mark.parametrize(
    ("gain", "added_p", "title", "tone"),
    [
        ((0.1, 0.02, 0.18), None, "The markers add to age", "good"),
        ((0.1, -0.02, 0.22), None, "The markers were not shown to add to age", "none"),
        ((0.1, -0.02, 0.22), 0.01, "The markers add to age", "good"),
        ((0.1, 0.02, 0.18), 0.3, "The markers were not shown to add to age", "none"),
        ((0.1, 0.02, 0.18), float("nan"), "The markers were not shown to add to age", "none"),
        ((-0.1, -0.18, -0.02), 0.01, "The panel is worse than age alone", "none"),
    ],
)
def test_the_answer_leads_with_the_added_value_on_the_headlines_cohort(gain, added_p, title, tone):
    more = [] if added_p is None else [("nested", "added_p", added_p)]
    pair = {"model": "compact", "reference": "clinical", "metric": "c_index"}
    rows = [
        pair | dict(zip(("cohort", "value", "low", "high"), row, strict=True))
        for row in [("training", 0.3, 0.2, 0.4), ("nested", *gain)]
    ]
    found = answer_of({"nested": STRONG}, analysis="prognosis", p=0.005, more=more, differences=rows)
    assert (found.title, found.tone) == (title, tone)
    assert found.headline.startswith("Over age alone, the gain in C-index was ")
    assert found.replies[0].question == "Do the markers add to the covariates?"


def test_the_baseline_must_be_beaten_in_new_cohorts_too():
    pair = {"model": "compact", "reference": "clinical", "metric": "c_index", "value": 0.1, "high": 0.2}
    rows = pair | {"cohort": ["nested", "site"], "low": [0.02, -0.02]}
    found = answer_of({"nested": STRONG, "site": STRONG}, analysis="prognosis", p=0.005, differences=rows)
    assert found.title.endswith("add to age, but not in every cohort")


def test_a_wide_interval_is_no_caution_where_it_would_mislead():
    assert answer_of({"nested": (0.42, 0.28, 0.57)}, p=0.8).cautions == ()
    assert answer_of({"nested": (0.86, 0.71, 0.94)}, p=0.4, **batches([90, 10])).cautions == ()
    assert "0.47 to 0.75" in answer_of({"nested": (0.61, 0.47, 0.75)}, p=0.2).cautions[0]


@pytest.mark.parametrize(("in_panel", "tone"), [(True, "open"), (False, "good")])
def test_a_models_feature_in_other_units_is_no_clean_success(in_panel, tone):
    found = answer_of({"site": STRONG}, drift=[{"cohort": "site", "in_panel": in_panel, "flag": "other scale"}])
    assert found.tone == tone
    assert found.title.startswith("Check the units of cohort site") == (tone == "open")


def test_a_sound_study_has_no_cautions():
    more = [("nested", "calibration_slope", 0.6, 0.2, 1.1), ("nested", "empty_fraction", 0.02)]
    assert answer_of({"nested": STRONG}, p=0.005, more=more, notes=(Note("For the record."),)).cautions == ()


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        ({"notes": (Note("Other units.", "warning"),)}, "Other units."),
        ({"more": [("nested", "n_positive", 188)]}, "only 12 controls"),
        ({"more": [("nested", "n_positive", 9)], "analysis": "prognosis"}, "only 9 events"),
        ({"more": [("nested", "auc", 0.8, 0.6, 0.92)]}, "anywhere from 0.60 to 0.92"),
        ({"more": [("nested", "empty_fraction", 0.3)]}, "no panel in 30%"),
        ({"more": [("nested", "calibration_slope", 0.4, 0.2, 0.6)]}, "too extreme"),
        ({"more": [("nested", "calibration_intercept", -1, -1.5, -0.5)]}, "too high"),
        ({"more": [("nested", "no_call_fraction", 0.25)]}, "25% of patients"),
        ({"panel": ("age",)}, "clinical covariates only"),
        (
            {
                "stability": {
                    "model": "compact-logistic",
                    "cohort": "nested",
                    "marker": ["a", "c"],
                    "frequency": [0.3, 0.9],
                }
            },
            "unstable",
        ),
    ],
)
def test_each_fault_gives_one_caution(change, caution):
    [found] = answer_of({"nested": STRONG}, p=0.005, **change).cautions
    assert caution in found


def test_predictive_values_at_a_given_prevalence_stand_on_the_card():
    results = results_with({"nested": STRONG}, more=[("nested", "ppv_at_prevalence", 0.33, 0.12, 0.65)])
    study = results.study.model_copy(update={"evidence": Evidence(prevalence=0.05)})
    [card] = answer(replace(results, study=study)).cards
    assert "PPV 0.33 (0.12 to 0.65) at prevalence 0.05" in card.details


def test_a_cohort_without_outcomes_is_pointed_to_its_scores():
    headline = answer_of({"nested": STRONG, "site": STRONG, "clinic": None}).headline
    assert headline.endswith("Scores that were not evaluated are in cohorts/clinic/predictions.tsv.")


@pytest.mark.parametrize(
    ("gain", "words"),
    [((-0.08, -0.13, -0.03), "gives up"), ((-0.05, -0.12, 0.02), "may give up"), ((-0.02, -0.03, -0.01), None)],
)
def test_the_first_screen_says_when_a_small_panel_gives_up_much(gain, words):
    pair = {"cohort": "nested", "model": "compact-logistic", "reference": "full", "metric": "auc"}
    rows = [pair | dict(zip(("value", "low", "high"), gain, strict=True))]
    results = results_with({"nested": STRONG}, p=0.005, differences=rows)
    results.frozen.models["full"] = SimpleNamespace(panel=range(300))
    performance = results.findings.tables["performance"]
    results.findings.tables["performance"] = pd.concat([performance, performance.assign(model="full")])
    cautions = answer(results).cautions
    assert [words in text and "all 300 markers" in text for text in cautions] == ([True] if words else [])


def test_a_shared_model_names_its_covariates_without_a_baseline():
    results = results_with({"site": STRONG})
    results.frozen.models["compact-logistic"].names = ("a", "b", "age")
    assert answer(results).panel_caption == "The panel, on top of age"
