import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from panelsmith.cli.reference import json_schema, settings_page
from panelsmith.config.loading import parse_config, read_yaml
from panelsmith.messages import InputError
from tests.studies import DIAGNOSIS, PROGNOSIS, study_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (DIAGNOSIS | {"marker": "M*"}, "study 'dx': there is no setting 'marker'. Did you mean 'markers'?"),
        (DIAGNOSIS | {"holdout": {"iteration": 5}}, "'holdout.iteration'. Did you mean 'iterations'?"),
        (PROGNOSIS | {"eliminate": {}}, "Did you mean 'elimination'?"),
        (DIAGNOSIS | {"cohorts": {"b": {"data": "b.csv", "shet": "x"}}}, "'cohorts.b.shet'. Did you mean 'sheet'?"),
        (DIAGNOSIS | {"screen": {"fdr": 5}}, "'screen.fdr' should be less than or equal to 1 (it is 5)"),
        (DIAGNOSIS | {"classifiers": ["lad"]}, "Did you mean 'lda'?"),
        (DIAGNOSIS | {"classifiers": ["lda", "lda"]}, "'lda' stands twice"),
        (DIAGNOSIS | {"name": "../up"}, "may hold only letters"),
        (DIAGNOSIS | {"cohorts": {"pooled": "b.csv"}}, "already use 'pooled'"),
        (DIAGNOSIS | {"split": {"fraction": 0.5, "column": "c"}}, "either 'fraction', or both"),
        (DIAGNOSIS | {"outcome": {"column": "label"}}, "'outcome.case' is required"),
        (PROGNOSIS | {"cohorts": {"b": {"data": "b.csv", "outcome": {"horizon": 2}}}}, "its horizon"),
        (PROGNOSIS | {"horizon": 3}, "no setting 'horizon'. It belongs under 'outcome'."),
        (PROGNOSIS | {"nested.repeats": 1}, "Write it as nested: {repeats: ...}."),
        (PROGNOSIS | {"classifiers": ["lda"]}, "Only a diagnosis has it."),
        (PROGNOSIS | {"analysis": "survival"}, "needs 'analysis: diagnosis' or"),
        (PROGNOSIS | {"cohorts": ["b.csv"]}, "'cohorts' should be a mapping, as {name: value}"),
        (DIAGNOSIS | {"classifiers": ["sklearn.svm.SVC"]}, "takes a class as {class: sklearn.svm.SVC}"),
        ({"name": "x", "model": "model.json", "data": "b.csv"}, "its patients go under 'cohorts'"),
        ({"name": "x"}, "needs 'analysis: diagnosis' or"),
    ],
)
def test_a_faulty_setting_is_named(study, message):
    with pytest.raises(InputError) as error:
        study_of(study)
    assert message in str(error.value)


def test_all_faults_are_reported_together_and_once():
    broken = DIAGNOSIS | {"format": "xls", "cohorts": {"a": "a.csv", "b": "b.csv"}}
    with pytest.raises(InputError) as error:
        parse_config({"seeds": 1, "studies": [broken, PROGNOSIS | {"folds": 1}]}, Path(), ["table", "long"])
    assert len(error.value.problems) == 3
    assert "'format' should be 'table' or 'long' (it is 'xls')." in str(error.value)


def test_a_new_cohort_inherits_how_to_read_but_not_the_files():
    cohort = {"data": "b.csv", "outcome": {"start": "surgery", "end": "seen"}}
    study = study_of(PROGNOSIS, Path("here"), samples="clinical.csv", cohorts={"b": cohort})
    source = study.cohorts["b"]
    assert (source.data, source.samples, source.id) == (Path("here/b.csv"), (), "id")
    assert (source.outcome.time, source.outcome.end, source.outcome.event) == (None, "seen", "dead")


def test_one_value_will_do_for_any_list_and_none_for_an_empty_one():
    study = study_of(DIAGNOSIS, classifiers="lda", freeze="common-svm", holdout={"train_fractions": 0.8}, exclude=None)
    assert [classifier.name for classifier in study.classifiers] == ["lda"]
    assert (study.freeze, study.holdout.train_fractions, study.exclude) == (("common-svm",), (0.8,), ())
    assert study_of(PROGNOSIS, freeze="compact").freeze == ("compact",)


def test_a_key_given_twice_is_refused_but_may_override_a_merged_one(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("a: &a {x: 1}\nb: {<<: *a, x: 2}")
    assert read_yaml(path)["b"] == {"x": 2}
    path.write_text("studies:\n- markers: [a]\n  markers: [b]")
    with pytest.raises(InputError, match="line 3: 'markers' stands twice"):
        read_yaml(path)


def test_numbers_from_the_command_line_are_understood():
    config = parse_config({"seed": "7", "studies": [DIAGNOSIS | {"holdout": {"iterations": "50"}}]}, Path())
    assert (config.studies[0].seed, config.studies[0].holdout.iterations) == (7, 50)


def test_the_schema_accepts_what_the_product_does():
    schema = json.loads(json_schema())
    for path in (ROOT / "config.yaml", ROOT / "examples/formats/config.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_bytes()), schema)
    cohorts = {"a": "a.csv", "b": {"data": "b.csv", "outcome": {"case": 1}}}
    classifiers = ["lda", {"class": "sklearn.naive_bayes.GaussianNB"}]
    jsonschema.validate({"studies": [DIAGNOSIS | {"cohorts": cohorts, "classifiers": classifiers}]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"studies": [DIAGNOSIS | {"marker": "M*"}]}, schema)


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text(encoding="utf-8") == settings_page(), "run `make docs`"
