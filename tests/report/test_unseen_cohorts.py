"""What the first screen says of a validation cohort or a new one that is not as it should be."""

from dataclasses import replace

import numpy as np
import pytest

from panelsmith.cohort import Features
from panelsmith.models.scoring import compare_with_training
from panelsmith.report.answer import answer
from panelsmith.report.verdict import Verdict
from tests.cohorts import diagnosis_cohort, prognosis_cohort
from tests.report.conftest import analysed, with_findings

SPLIT = {"split": {"column": "site", "training": "A"}}
DIAGNOSIS = {"analysis": "diagnosis", "freeze": ["compact-logistic"]}
PROGNOSIS = {"analysis": "prognosis", "freeze": ["compact"]}


def answer_on(settings, training, **others):
    new = {name: "new.csv" for name in others if name != "validation"}
    results, _ = analysed(settings | {"cohorts": new}, {"training": training, **others})
    checks = [compare_with_training(name, each, results.frozen, results.study.horizon) for name, each in others.items()]
    return answer(with_findings(results, *checks))


def changed(cohort, change):
    schema = cohort.features.schema
    return replace(cohort, features=Features.from_matrix(change(cohort.features.matrix(schema.names)), schema))


def at_two_sites(cohort):
    """Site A has most of the cases, and higher values."""
    first = cohort.case ^ (np.arange(len(cohort)) % 4 == 0)
    return replace(changed(cohort, lambda x: x + first[:, None]), batch=np.where(first, "A", "B"))


def test_a_validation_site_on_the_log_scale_is_doubted_and_not_the_panel():
    training = changed(diagnosis_cohort(1), lambda x: 2 ** (x + 14))
    found = answer_on(DIAGNOSIS | SPLIT, training, validation=changed(diagnosis_cohort(2), lambda x: x + 14))
    assert found.title.startswith("Check the units of the validation cohort")
    assert "may be in other units" in found.cautions[0]
    assert "not seen, in nested validation" in found.headline


def test_a_cohort_in_days_is_doubted_and_not_to_be_recalibrated():
    new = prognosis_cohort(2)
    found = answer_on(PROGNOSIS, prognosis_cohort(1), site=replace(new, time=new.time * 30))
    assert found.title.startswith("Check the units of cohort site")
    assert "another unit" in found.cautions[0]
    assert "Recalibrate" not in " ".join(found.cautions)


def test_a_validation_cohort_without_events_leaves_the_answer_to_nested_validation():
    other = prognosis_cohort(2)
    found = answer_on(
        PROGNOSIS | SPLIT, prognosis_cohort(1), validation=other.take(np.arange(100) == other.case.argmin())
    )
    assert found.title == "A panel was found, but the validation cohort is too small to test it"
    assert "in nested validation" in found.headline
    assert "0 events" not in " ".join(found.cautions)


def test_one_external_site_is_external_validation():
    site = replace(diagnosis_cohort(2), batch=np.full(100, "C"))
    found = answer_on(DIAGNOSIS | SPLIT | {"batch": "site"}, at_two_sites(diagnosis_cohort(1)), validation=site)
    assert (found.verdict, found.cards[0].title) == (Verdict.BEATS_CHANCE, "Validation")
    assert "batch" not in found.headline
    assert found.replies[1].short == "Yes."


def test_in_confounded_batches_the_large_figure_is_the_one_within_them():
    found = answer_on(DIAGNOSIS | {"batch": "site"}, at_two_sites(diagnosis_cohort(1, 90, 90, shift=0)))
    card = found.cards[0]
    assert (card.role, card.title) == ("headline", "Nested validation, within batches")
    assert float(card.value) == pytest.approx(0.5, abs=0.12)
    assert float(card.details[0].split()[4]) > 0.65
    assert found.verdict is Verdict.BATCH


def test_many_cohorts_stand_on_the_first_screen_together():
    sites = {f"site{seed}": diagnosis_cohort(seed, 15, 15) for seed in range(2, 10)}
    found = answer_on(DIAGNOSIS, diagnosis_cohort(1), **sites)
    assert [card.title for card in found.cards[:2]] == ["Nested validation", "8 cohorts together"]
    assert "Over 8 cohorts together" in found.headline
