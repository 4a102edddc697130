import pytest

from panelsmith.config.loading import parse_config
from panelsmith.pipeline import layout
from panelsmith.pipeline.plan import Plan, stamp_path
from panelsmith.pipeline.stages import SETTINGS
from panelsmith.pipeline.stamps import Stamp
from panelsmith.sources import file_hash, workflow_root
from tests.studies import DIAGNOSIS, PROGNOSIS, study_of

WILDCARDS = {"study": "dx", "scheme": "0.8", "classifier": "lda"}
SCRIPTS = [name for name in SETTINGS if name not in ("detect", "predict", "adopt")]


def stamps(folder, study):
    Plan(parse_config({"studies": [study]}, folder), workflow_root() / "scripts", folder, refresh=True)
    return {script: Stamp.read(folder / stamp_path(script, WILDCARDS)) for script in SCRIPTS}


@pytest.mark.parametrize(
    ("change", "scripts"),
    [
        ({"classifiers": ["tree", "lda"]}, {"cross_validate", "tables"}),
        ({"holdout": {"train_fractions": [0.5, 0.8]}}, {"tables"}),
        ({"holdout": {"iterations": 10}}, {"split"}),
        ({"permutations": 999}, {"tables"}),
        ({"cohorts": {"b": "b.csv"}}, {"evaluate", "survival"}),
        ({"evidence": {"prevalence": 0.01}}, {"evaluate"}),
        ({"screen": {"fdr": 0.1}}, {"screen", "describe", "cross_validate", "nested", "permute", "fit"}),
    ],
)
def test_a_setting_changes_only_the_stamps_of_those_who_read_it(tmp_path, change, scripts):
    before, after = stamps(tmp_path, DIAGNOSIS), stamps(tmp_path, DIAGNOSIS | change)
    assert {script for script in SCRIPTS if before[script] != after[script]} == {*scripts, "report"}


def test_editing_a_users_own_classifier_changes_its_stamps(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    study, digests = DIAGNOSIS | {"classifiers": ["lda", {"name": "mine", "class": "my_lab.Model"}]}, []
    for source in ("ONE = 1", "ONE = 2"):
        (tmp_path / "my_lab.py").write_text(source)
        file_hash.cache_clear()
        found = stamps(tmp_path, study) | {"mine": Stamp.read(tmp_path / "dx/work/stamps/holdout/mine.json")}
        digests.append({name: stamp.digest for name, stamp in found.items()})
    assert {name for name in digests[0] if digests[0][name] != digests[1][name]} == {"mine", "cross_validate"}


def test_a_job_cannot_read_a_setting_that_its_stamp_lacks(tmp_path):
    study = stamps(tmp_path, DIAGNOSIS | {"screen": {"fdr": 0.2}})["screen"].study()
    assert study.screen.fdr == 0.2
    with pytest.raises(AttributeError):
        _ = study.selection


def test_permutation_jobs_cover_each_number_once():
    jobs = layout.permutation_jobs(study_of(PROGNOSIS, permutations=200, svm_permutations=19))
    assert jobs == ["models-0-99", "models-100-199", "models-200-200", "svm-0-9", "svm-10-19"]
