import numpy as np
import pandas as pd
import pytest

from panelsmith.messages import InputError
from panelsmith.pipeline import costs
from panelsmith.pipeline.checks import check_study
from panelsmith.pipeline.costs import Size
from tests.studies import DIAGNOSIS, PROGNOSIS, diagnosis_table, prognosis_table, study_of


def problems(folder, settings, table, **changes):
    study = study_of(settings, folder, **changes)
    table.to_csv(study.data, index=False)
    with pytest.raises(InputError) as error:
        check_study(study)
    return str(error.value)


def test_too_few_of_a_class_is_refused_with_the_fractions_that_work(tmp_path):
    message = problems(tmp_path, DIAGNOSIS, diagnosis_table(1, 15))
    assert "With 9 cases and 6 controls, a training fraction of 0.4" in message
    assert "between 0.45 and 0.9" in message


def test_a_horizon_beyond_all_follow_up_is_refused_with_the_longest(tmp_path):
    table = prognosis_table(1)
    message = problems(tmp_path, PROGNOSIS, table, outcome=PROGNOSIS["outcome"] | {"horizon": 60})
    assert f"the longest follow-up is {table['years'].max():.1f}" in message


def test_too_many_features_for_the_search_are_refused(tmp_path):
    assert "at most 500 features, and there are 502" in problems(tmp_path, PROGNOSIS, prognosis_table(1, markers=500))
    assert check_study(study_of(PROGNOSIS, tmp_path, freeze=["compact"])).size == Size(100, 502)


def test_the_problems_of_settings_classifiers_and_cohorts_come_together(tmp_path):
    bad = diagnosis_table(2).astype(object)
    bad.iloc[3, 4] = "<LOD"
    bad.to_csv(tmp_path / "bad.csv", index=False)
    changes = {
        "holdout": {"train_fractions": [0.01]},
        "classifiers": [{"class": "pathlib.Path"}],
        "cohorts": {"bad": "bad.csv", "lost": "lost.csv"},
    }
    message = problems(tmp_path, DIAGNOSIS, diagnosis_table(1), **changes)
    assert [word for word in ("fraction of 0.01", "pathlib.Path", "<LOD", "lost.csv") if word not in message] == []


def test_markers_that_are_all_mostly_missing_are_refused(tmp_path):
    table = diagnosis_table(1, markers=4)
    table.iloc[:, 2:] = table.iloc[:, 2:].where(pd.DataFrame(np.eye(4)[np.arange(80) % 4] > 0).to_numpy())
    assert "Raise 'max_missing'" in problems(tmp_path, DIAGNOSIS, table)


@pytest.mark.parametrize("limit", [costs.minutes, costs.megabytes])
def test_limits_grow_with_the_cohort_and_on_a_retry(limit):
    study = study_of(DIAGNOSIS)
    small, large = (limit("compact", study, size, 1) for size in (Size(169, 228), Size(1690, 10_000)))
    assert small < large
    assert limit("compact", study, Size(169, 228), 2) == 2 * small
