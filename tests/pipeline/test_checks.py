import numpy as np
import pandas as pd
import pytest

from panelsmith.messages import InputError
from panelsmith.pipeline.checks import check_study
from panelsmith.pipeline.reading import cohort_table
from panelsmith.pipeline.stages import STAGES
from panelsmith.pipeline.tasks import Outline, Planned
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


def test_a_split_that_leaves_nobody_to_validate_is_refused(tmp_path):
    assert "leaves none of 80 patients" in problems(tmp_path, DIAGNOSIS, diagnosis_table(1), split={"fraction": 0.999})


def test_a_prognosis_of_any_width_is_accepted(tmp_path):
    prognosis_table(1, markers=600).to_csv(tmp_path / "px.csv", index=False)
    assert check_study(study_of(PROGNOSIS, tmp_path)).outline.features == 602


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


def test_an_unknown_model_is_refused_with_the_nearest(tmp_path):
    assert "Did you mean 'forward-lda'?" in problems(tmp_path, DIAGNOSIS, diagnosis_table(1), freeze="foward-lda")


@pytest.mark.parametrize("inside", ["tables/cohort.tsv", "work/data.csv", "model.json", "../link/tables/cohort.tsv"])
def test_an_input_that_the_run_would_replace_is_refused(tmp_path, inside):
    for folder in ("dx/tables", "dx/work"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "link").symlink_to("dx")
    diagnosis_table(1).to_csv(tmp_path / "dx" / inside, index=False)
    with pytest.raises(InputError, match="among this study's own results"):
        check_study(study_of(DIAGNOSIS, tmp_path, data=f"dx/{inside}"), tmp_path)
    assert check_study(study_of(DIAGNOSIS, tmp_path, data=f"dx/{inside}", name="other"), tmp_path).training


def test_limits_grow_with_the_cohort_and_double_on_a_retry():
    small, large = (Planned(study_of(DIAGNOSIS), Outline(*size)) for size in ((169, 228), (1690, 10_000)))
    stage = STAGES["compact"]
    task = stage.jobs(small)[0]
    assert stage.minutes(small, task, 2) == 2 * stage.minutes(small, task, 1) < 2 * stage.minutes(large, task, 1)
    assert stage.megabytes(small, 2) == 2 * stage.megabytes(small, 1) < 2 * stage.megabytes(large, 1)


def test_a_users_column_called_cohort_leaves_ours_standing(tmp_path):
    study = study_of(DIAGNOSIS, tmp_path, outcome=DIAGNOSIS["outcome"] | {"column": "cohort"})
    diagnosis_table(1).rename(columns={"label": "cohort"}).to_csv(study.data, index=False)
    table = cohort_table(check_study(study).training, np.ones(80, dtype=bool), study)
    assert (set(table["cohort"]), set(table["cohort.1"])) == ({"training"}, {"cancer", "control"})
