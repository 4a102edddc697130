import pytest

from panelsmith.config.loading import parse_config
from panelsmith.config.study import restricted
from panelsmith.pipeline.plan import Plan
from panelsmith.pipeline.receipts import take_ready
from panelsmith.pipeline.stages import STAGES, study_seconds
from panelsmith.pipeline.tasks import Outline, Planned
from panelsmith.pipeline.workfiles import load_cohort
from panelsmith.sources import code_hash, file_hash, workflow_root
from tests.studies import DIAGNOSIS, PROGNOSIS, diagnosis_table, study_of


def plan(folder, study):
    for name in ("dx.csv", "b.csv"):
        diagnosis_table(1).to_csv(folder / name, index=False)
    made = Plan(parse_config({"studies": [study]}, folder), workflow_root() / "scripts", folder, refresh=True)["dx"]
    assert not made.problems
    return made


def digests(folder, study):
    made = plan(folder, study)
    return {(rule, *stamp.task.wildcards.values()): stamp.digest for rule, stamp in made.every_stamp()}


def changed(before, after):
    """The rules of the jobs that both have, and that would rerun."""
    return {job[0] for job in before.keys() & after.keys() if before[job] != after[job]} - {"tables", "report"}


@pytest.mark.parametrize(
    ("change", "rules"),
    [
        ({"classifiers": ["tree", "lda"]}, {"describe", "holdout"}),
        ({"holdout": {"train_fractions": [0.5, 0.8]}}, {"evaluate", "regress"}),
        ({"holdout": {"iterations": 10}}, {"screen", "select", "compact", "holdout", "nested", "evaluate", "regress"}),
        ({"permutations": 999}, set()),
        ({"cohorts": {"b": "b.csv"}}, {"evaluate", "regress"}),
        ({"evidence": {"prevalence": 0.01}}, {"evaluate"}),
        ({"screen": {"fdr": 0.1}}, {"screen", "describe", "holdout", "nested", "permute", "fit"}),
    ],
)
def test_a_setting_changes_only_the_stamps_of_those_who_read_it(tmp_path, change, rules):
    before, after = digests(tmp_path, DIAGNOSIS), digests(tmp_path, DIAGNOSIS | change)
    assert changed(before, after) == rules
    assert before["report",] != after["report",]


def test_editing_a_users_own_classifier_changes_its_stamps(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    planned = Planned(study_of(DIAGNOSIS, classifiers=["lda", {"name": "mine", "class": "my_lab.Model"}]), Outline())
    (tmp_path / "my_lab.py").touch()
    stage = STAGES["holdout"]
    watched = {task.classifiers: stage.assets(planned, task) for task in stage.jobs(planned)}
    assert watched == {("lda",): [], ("mine",): [tmp_path / "my_lab.py"]}


def test_a_job_cannot_read_a_setting_that_its_stamp_lacks(tmp_path):
    made = plan(tmp_path, DIAGNOSIS | {"screen": {"fdr": 0.2}})
    study = restricted(made.stamp("screen", made.tasks("screen")[0]).settings)
    assert study.screen.fdr == 0.2
    with pytest.raises(AttributeError):
        _ = study.selection


def test_permutation_jobs_cover_each_number_once():
    study = study_of(PROGNOSIS, permutations=200, svm_permutations=19)
    tasks = STAGES["permute"].jobs(Planned(study, Outline(shuffles=("permutations", "svm_permutations"))))
    assert [len(task.shuffles) for task in tasks] == [100, 100, 1, 10, 10]
    assert [number for task in tasks for number in task.shuffles] == [*range(201), *range(20)]


def test_a_default_diagnosis_is_at_most_28_jobs(tmp_path):
    made = plan(tmp_path, DIAGNOSIS)
    # Beside the study's own: two to compile, the index and `all`.
    assert len(list(made.every_stamp())) + 4 <= 28
    assert 20 < study_seconds(made.planned) < 200


def test_a_docstring_in_config_is_not_code(tmp_path, monkeypatch):
    monkeypatch.setattr("panelsmith.sources.PACKAGE", tmp_path)
    (tmp_path / "config").mkdir()
    source = 'class Screen:\n    fdr = {}\n    """{}"""\n'
    hashes = []
    for number, values in enumerate([(0.05, "A rate."), (0.05, "Reworded,\n on two lines."), (0.1, "A rate.")]):
        (path := tmp_path / "config" / f"{number}.py").write_text(source.format(*values))
        hashes.append(code_hash(path))
    assert hashes[0] == hashes[1] != hashes[2]
    assert file_hash(tmp_path / "config/0.py") != file_hash(tmp_path / "config/1.py")


def test_a_wide_studys_long_jobs_are_cut_into_parts_that_cover_each_split_once():
    planned = Planned(study_of(DIAGNOSIS), Outline(200, 10_000, shuffles=("permutations",)))
    nested, permute = (STAGES[rule].jobs(planned) for rule in ("nested", "permute"))
    assert min(len(nested), len(permute)) >= 4
    assert [i for task in nested for i in range(*(round(1000 * end) for end in task.share))] == list(range(1000))
    assert [number for task in permute for number in task.shuffles] == list(range(200))


def test_ingestion_takes_what_the_check_read_but_only_under_the_same_stamp(tmp_path):
    made = plan(tmp_path, DIAGNOSIS)
    stamp = made.stamp_path("ingest", made.stamp("ingest", made.tasks("ingest")[0]))
    (target := tmp_path / "outputs").mkdir()
    assert take_ready(stamp, target)
    assert len(load_cohort(target / "training.npz")) == 80
    plan(tmp_path, DIAGNOSIS | {"exclude": ["M2000.0"]})
    assert not take_ready(stamp, target)
