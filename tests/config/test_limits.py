"""Settings that would fill the memory, never end, or clash with a file are refused as the config is read."""

import pytest

from panelsmith.config.loading import read_config
from panelsmith.config.study import Config
from panelsmith.messages import InputError
from tests.studies import DIAGNOSIS, PROGNOSIS, study_of


def test_every_whole_number_but_a_seed_has_an_upper_limit():
    unlimited = [
        f"{holder}.{key}"
        for holder, schema in Config.model_json_schema()["$defs"].items()
        for key, setting in schema.get("properties", {}).items()
        for kind in setting.get("anyOf", [setting])
        if kind.get("type") == "integer" and key != "seed" and kind.get("maximum", 10**9) > 100_000
    ]
    assert unlimited == []


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (DIAGNOSIS | {"permutations": 10**9}, "'permutations' should be less than or equal to 100000"),
        (DIAGNOSIS | {"classifiers": {"name": "random_forest", "params": {"n_estimators": 10**9}}}, "Lower it"),
        (PROGNOSIS | {"elimination": {"grid": {"step": 1e-6}}}, "Raise `step` to 0.05 or more"),
        (DIAGNOSIS | {"cohorts": {"Site": "a.csv", "site": "b.csv"}}, "'site' stands twice"),
    ],
)
def test_an_excess_is_refused(study, message):
    with pytest.raises(InputError, match=message):
        study_of(study)


def test_the_step_that_the_refusal_names_is_taken():
    assert study_of(PROGNOSIS, elimination={"grid": {"step": 0.05}}).elimination.grid.step == 0.05


def named(name):
    classifier = {"name": name, "class": "sklearn.svm.SVC"}
    return [{"name": name}, {"cohorts": {name: "a.csv"}}, {"classifiers": [classifier]}]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("index.html", "Leave out '.html'"),
        ("INDEX.HTML", "own files"),
        ("peaks.json", "own files"),
        ("a" * 300, "too long"),
        ("癌" * 90, "too long"),
        ("study" + "0" * 20, "20 times over"),
        ("e\N{COMBINING ACUTE ACCENT}", "may hold only"),
    ],
)
def test_a_name_must_serve_as_a_file_name(name, message):
    for change in named(name):
        with pytest.raises(InputError, match=message):
            study_of(DIAGNOSIS | change)


@pytest.mark.parametrize("name", ["index", "v1.2", "肺癌-2024", "abcdefghij" * 10])
def test_ordinary_names_are_taken(name):
    assert all(name in study_of(DIAGNOSIS | change).model_dump_json() for change in named(name))


def nested_aliases(entry):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {entry(', '.join([f'*a{n}'] * 9))}\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nested_aliases(lambda aliases: f"[{aliases}]"), "too large"),
        (nested_aliases(lambda aliases: f"{{<<: [{aliases}]}}"), "too large"),
        ("studies: &a [*a]", "too large"),
        ("studies: " + "[" * 1000 + "]" * 1000, "not valid YAML"),
        ("seed: 2020-13-45", "not valid YAML"),
        ("<<: {__use_yte__: true}", "templates"),
    ],
    ids=["lists", "merges", "itself", "deep", "date", "templates"],
)
def test_yaml_that_cannot_be_loaded_safely_is_refused(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / "config.yaml")
