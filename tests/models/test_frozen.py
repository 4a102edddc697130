import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from panelsmith.cli.predict import predict
from panelsmith.config.methods import BUILT_IN_CLASSIFIERS
from panelsmith.learn.model import INTERCEPT
from panelsmith.messages import InputError
from panelsmith.models.equations import model_tables
from panelsmith.models.file import read_content
from panelsmith.models.frozen import alone, read_models, write_models
from tests.studies import DIAGNOSIS, PROGNOSIS, diagnosis_table, prognosis_table

EVERY_KIND = DIAGNOSIS | {"freeze": ["compact-logistic", *(f"forward-{name}" for name in BUILT_IN_CLASSIFIERS)]}
FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.mark.parametrize(("settings", "table"), [(EVERY_KIND, diagnosis_table(1)), (PROGNOSIS, prognosis_table(1))])
def test_a_loaded_model_gives_the_fitted_scores_for_a_patient_alone_too(train, tmp_path, settings, table):
    cohort, fitted = train(settings, table)
    loaded = read_models(tmp_path / "model.json")
    assert list(loaded.models) == list(fitted.models)
    for name, model in loaded.models.items():
        expected = fitted.models[name].predict(cohort.features)
        np.testing.assert_equal(vars(model.predict(cohort.features)), vars(expected))
        assert [model.score(cohort.features.take(cohort.ids == id_))[0] for id_ in cohort.ids] == list(expected.score)


def test_the_file_holds_no_patient_id(train, tmp_path):
    cohort, _ = train(PROGNOSIS, prognosis_table(1))
    text = (tmp_path / "model.json").read_text()
    assert [id_ for id_ in cohort.ids if id_ in text] == []


def test_the_written_equations_give_the_scores(train):
    cohort, frozen = train(DIAGNOSIS, diagnosis_table(1))
    tables = model_tables(frozen, {}).tables
    for name, terms in tables["equations"].groupby("model"):
        score = np.zeros(len(cohort))
        for term in terms.itertuples():
            values = 1 if term.marker == INTERCEPT else cohort.features.matrix([term.marker])[:, 0]
            if term.scale == "percentile":
                knots = tables["percentiles"].set_index(["model", "marker"]).sort_index().loc[name, term.marker]
                values = np.interp(values, knots["value"], knots["percentile"])
            elif term.scale == "normal score":
                model = frozen.models[name]
                values = np.interp(values, model.rule.knots[model.names.index(term.marker)], np.arange(-3, 4) * 0.75)
            score += term.coefficient * values
        assert score == pytest.approx(frozen.models[name].score(cohort.features))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged, or is not JSON"),
        (lambda text: text.replace('"intercept": ', '"intercept": 1e3, "was": ', 1), "checksum does not match"),
        (lambda text: text.replace('"format": 2', '"format": 3', 1), "has format 3.*Upgrade panelsmith"),
        (lambda _: "[1, 2]", "not a panelsmith model file"),
        (lambda _: "", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(train, tmp_path, damage, message):
    train(DIAGNOSIS, diagnosis_table(1))
    path = tmp_path / "model.json"
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=message):
        read_models(path)


def test_saving_the_file_with_other_white_space_does_no_harm(train, tmp_path):
    train(DIAGNOSIS, diagnosis_table(1))
    path = tmp_path / "model.json"
    content = read_content(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=4), encoding="utf-8-sig", newline="\r\n")
    assert read_content(path) == content


def holds(new, old):
    """Whether all that is in `old` is in `new` too. A later format may have more keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize("model", sorted(FORMAT_1.parent.glob("format-*/*.json")), ids=lambda path: str(path)[-24:])
def test_a_stored_file_opens_whole_and_gives_its_scores(tmp_path, model):
    """These files stay as they are, for every later release to open."""
    write_models(tmp_path / "again.json", read_models(model))
    assert holds(read_content(tmp_path / "again.json"), read_content(model))
    predict(model, model.with_suffix(".csv"), {}, tmp_path / "scores.tsv")
    expected = pd.read_csv(model.with_suffix(".tsv"), sep="\t")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "scores.tsv", sep="\t")[expected.columns], expected, rtol=1e-6)


def test_one_model_of_a_wide_study_leaves_out_what_it_does_not_need(train):
    cohort, frozen = train(DIAGNOSIS, diagnosis_table(1, 40, markers=1001), freeze=["compact-logistic"])
    one = alone(frozen, "compact-logistic", cohort)
    assert set(one.training.landmarks.markers) == set(one.needed) < set(frozen.training.landmarks.markers)
