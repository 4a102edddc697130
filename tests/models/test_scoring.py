"""New cohorts, as they really arrive."""

import json

import numpy as np
import pandas as pd
import pytest

from panelsmith.cli.main import main
from panelsmith.ingest.read import read_cohort
from panelsmith.messages import InputError
from panelsmith.models.frozen import read_models
from panelsmith.models.scoring import predict, score_cohort
from panelsmith.pipeline.configs import load_config
from panelsmith.pipeline.reading import read_new_cohort
from panelsmith.pipeline.workfiles import load_cohort, save_cohort
from tests.studies import DIAGNOSIS, PROGNOSIS, diagnosis_table, prognosis_table


@pytest.fixture
def score(tmp_path):
    """Scores a table as another site would: with the model file, and no word about the columns."""

    def run(table, **keys):
        table.to_csv(tmp_path / "new.csv", index=False)
        raw = {"studies": [{"name": "site", "model": "model.json", "cohorts": {"new": {"data": "new.csv", **keys}}}]}
        [study], frozen = load_config(raw, tmp_path).studies, read_models(tmp_path / "model.json")
        source = study.cohorts["new"]
        return score_cohort("new", source, read_new_cohort(source, study, frozen.training.schema), frozen)

    return run


def warnings(scored):
    return " ".join(note.text for note in scored.findings.notes if note.level == "warning")


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.iloc[::-1, ::-1],
        lambda table: table.assign(comment="fine", ihc_other="n.d."),
        lambda table: table.drop(columns=["years", "dead"]),
        lambda table: table.head(1),
        lambda table: table[table["stage"] == "III"],
        lambda table: table.assign(years=10 * table["years"]),
        lambda table: table.rename(columns=str.upper).assign(STAGE=table["stage"].str.lower()),
    ],
)
def test_a_patient_scores_the_same_however_the_cohort_comes(train, score, change):
    train(PROGNOSIS, prognosis_table(1))
    table = prognosis_table(2, prefix="N")
    expected, found = (score(each).predictions.set_index(["id", "model"]) for each in (table, change(table)))
    pd.testing.assert_frame_equal(found, expected.loc[found.index], check_exact=True)


def test_another_site_is_read_with_the_batches_of_training_where_it_has_them(train, score):
    train(DIAGNOSIS, diagnosis_table(1).assign(plate=["a", "b"] * 40), batch="plate")
    table = diagnosis_table(2, prefix="N")
    assert score(table).cohort.batch is None
    assert set(score(table.assign(plate=["c", "d"] * 40)).cohort.batch) == {"c", "d"}


def test_a_missing_marker_is_refused(train, score):
    train(PROGNOSIS, prognosis_table(1))
    with pytest.raises(InputError, match=r"new\.csv.*ihc0"):
        score(prognosis_table(2).drop(columns="ihc0"))


def test_an_unseen_level_costs_one_patient_the_calls_that_need_it(train, score):
    _, frozen = train(PROGNOSIS, prognosis_table(1))
    needing = {name for name, model in frozen.models.items() if "stage" in model.names}
    assert set() < needing < set(frozen.models)
    table = prognosis_table(2, prefix="N")
    clean = score(table).predictions
    table.loc[table["id"] == "N007", "stage"] = "IV"
    scored = score(table)
    lost = (clean["id"] == "N007") & clean["model"].isin(needing)
    pd.testing.assert_frame_equal(scored.predictions[~lost], clean[~lost])
    assert scored.predictions.loc[lost, ["score", "probability", "call"]].isna().all(axis=None)
    assert set(scored.predictions.loc[lost, "no_call_reason"]) == {"training had no stage 'IV'"}
    assert scored.cohort.ids[~scored.counts].tolist() == ["N007"]
    assert scored.findings.tables["excluded"]["reason"].tolist() == ["a level that training lacked"]
    assert "no call for 1 patient" in warnings(scored)
    assert "often lacks" not in warnings(score(table.assign(stage="IV")))


def test_a_patient_who_lacks_most_of_a_panel_is_told_so(train, score):
    train(PROGNOSIS, prognosis_table(1))
    predictions = score(prognosis_table(2, prefix="N").assign(stage=None, age=None)).predictions
    assert set(predictions.loc[predictions["call"].isna(), "no_call_reason"]) == {"over half of the panel is missing"}
    assert set(predictions.loc[predictions["call"].notna(), "no_call_reason"]) == {""}


def test_shifted_masses_are_matched_and_listed(train, score):
    train(DIAGNOSIS, diagnosis_table(1))
    table = diagnosis_table(2, prefix="N")
    shifted = score(table.rename(columns=lambda name: f"M{float(name[1:]) * 1.001:.1f}" if name[0] == "M" else name))
    pd.testing.assert_frame_equal(shifted.predictions, score(table).predictions)
    assert len(shifted.findings.tables["matches"]) == 12


@pytest.mark.parametrize("patients", [1, 40])
@pytest.mark.parametrize("factor", [1000, 0.001])
def test_other_units_get_no_score_and_no_estimate(train, score, factor, patients):
    train(DIAGNOSIS, diagnosis_table(1))
    table = diagnosis_table(2, patients, prefix="N")
    assert warnings(score(table)) == ""
    table[table.columns[2:]] *= factor
    scored = score(table)
    assert "may be in other units" in warnings(scored)
    assert scored.predictions[["score", "probability", "call"]].isna().all(axis=None)
    assert scored.predictions["no_call_reason"].str.endswith("are in doubt").all()
    assert not scored.counts.any()
    confirmed = score(table, same_units=True)
    assert "may be in other units" not in warnings(confirmed)
    assert confirmed.predictions["call"].notna().all()
    assert confirmed.counts.all()


@pytest.mark.parametrize("change", [lambda age: age * 365, lambda age: age + 100])
def test_a_covariate_in_other_units_silences_the_models_that_use_it(train, score, change):
    _, frozen = train(PROGNOSIS, prognosis_table(1))
    table = prognosis_table(2, prefix="N")
    clean, found = (score(each).predictions for each in (table, table.assign(age=change(table["age"]))))
    uses = clean["model"].map(lambda name: "age" in frozen.models[name].names)
    assert found["score"].isna().equals(uses)
    assert found["score"][~uses].equals(clean["score"][~uses])


def test_other_units_outside_the_panel_cost_only_the_full_model(train, score):
    _, frozen = train(DIAGNOSIS, diagnosis_table(1, markers=40))
    table = diagnosis_table(2, markers=40, prefix="N")
    table[table.columns[2:].difference(frozen.needed)] *= 1000
    scored = score(table)
    assert scored.predictions["score"].isna().equals(scored.predictions["model"] == "full")
    assert scored.counts.all()
    assert "full" not in predict(frozen, scored.cohort)


def test_a_unit_that_normalising_takes_out_is_not_doubted(train, score):
    _, frozen = train(DIAGNOSIS, diagnosis_table(1), normalise="total")
    table = diagnosis_table(2, prefix="N")
    table[table.columns[2:]] *= 1000
    assert warnings(score(table)) == ""
    table[frozen.used[0]] *= 1000
    assert "may be in other units" in warnings(score(table))


def test_ten_patients_with_widely_spread_markers_are_seldom_doubted(train, score):
    def spread(table):
        return table.assign(**table.filter(regex="^M").pow(4))

    train(DIAGNOSIS, spread(diagnosis_table(1, 200)))
    assert sum(not score(spread(diagnosis_table(seed, 10, prefix="N"))).counts.any() for seed in range(2, 22)) <= 1


def test_a_mix_of_classes_does_not_excuse_other_units_of_a_marker_that_is_mostly_zero(train, score):
    def sparse(table):
        x = table.filter(regex="^M")
        return table.assign(**x.where(x.rank(pct=True) > 0.6, 0))

    train(DIAGNOSIS, sparse(diagnosis_table(1, 200)))
    table = sparse(diagnosis_table(2, 200, prefix="N")).query("label == 'control'")
    assert "may be in other units" in warnings(score(table.assign(**table.filter(regex="^M") * 1000)))


def test_predict_writes_nothing_in_other_units_until_they_are_confirmed(train, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    train(DIAGNOSIS, diagnosis_table(1))
    table = diagnosis_table(2, prefix="N")
    table.assign(**table.filter(regex="^M") * 1000).to_csv("new.csv", index=False)
    with pytest.raises(SystemExit, match="no scores were written"):
        main(["predict", "model.json", "new.csv", "-o", "scores.tsv"])
    assert "--same-units" in capsys.readouterr().err
    assert not (tmp_path / "scores.tsv").exists()
    main(["predict", "model.json", "new.csv", "-o", "scores.tsv", "--same-units"])
    assert pd.read_csv("scores.tsv", sep="\t")["call"].notna().all()


def test_predict_does_not_save_tab_separated_text_as_a_workbook(train, tmp_path):
    train(DIAGNOSIS, diagnosis_table(1))
    with pytest.raises(SystemExit, match=r"Name scores\.tsv instead"):
        main(["predict", str(tmp_path / "model.json"), "new.csv", "-o", "scores.xlsx"])


def test_predict_replaces_its_own_scores_and_no_other_file(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(DIAGNOSIS, diagnosis_table(1))
    diagnosis_table(2, prefix="N").to_csv("new.csv", index=False)
    main(["predict", "model.json", "dx.csv", "-o", "scores.tsv"])
    main(["predict", "model.json", "new.csv", "-o", "scores.tsv"])
    scores = (tmp_path / "scores.tsv").read_text()
    assert "N000" in scores

    others = {
        "config.yaml": "studies: []",
        "empty.tsv": "",
        "with-a-column.tsv": scores.replace("\n", "\tchecked\n"),
        "with-a-note.tsv": scores + "Checked on Monday\n",
        "results/dx/cohorts/site/predictions.tsv": scores,
    }
    (tmp_path / "results/dx/cohorts/site").mkdir(parents=True)
    (tmp_path / "link.tsv").symlink_to("scores.tsv")
    for name, text in others.items():
        (tmp_path / name).write_text(text)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for name in [*others, "model.json", "dx.csv", "new.csv", "link.tsv", "results"]:
        with pytest.raises(SystemExit, match="replaces only its own scores"):
            main(["predict", "model.json", "dx.csv", "-o", name])
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_feature_that_the_cohort_never_measured_is_pointed_out(train, score):
    _, frozen = train(PROGNOSIS, prognosis_table(1))
    table = prognosis_table(2, prefix="N")
    assert "lacks" not in warnings(score(table))
    assert {"ihc0", "stage"} <= set(frozen.needed)
    assert "often lacks ihc0 (in 100%) and stage (in 100%)" in warnings(score(table.assign(ihc0=None, stage=None)))


def test_training_patients_never_count_but_strangers_with_their_ids_do(train, score):
    training = prognosis_table(1)
    _, frozen = train(PROGNOSIS, training)
    mixed = pd.concat([training.head(30), prognosis_table(2).tail(70)])
    for table in (mixed, mixed[["id", "years", "dead", *frozen.needed]]):
        scored = score(table)
        assert scored.counts.tolist() == [False] * 30 + [True] * 70
        assert "30 of the 100 patients" in warnings(scored)


def test_training_patients_are_recognised_under_new_ids(train, score):
    training = diagnosis_table(1)
    train(DIAGNOSIS, training)
    renamed = training.tail(10).assign(id=[f"Z{number}" for number in range(10)])
    assert score(pd.concat([diagnosis_table(2, 25, prefix="N"), renamed])).counts.tolist() == [True] * 25 + [False] * 10


def test_a_few_coarse_markers_identify_nobody(train, score):
    training = diagnosis_table(1)
    training[training.columns[2:]] = np.ceil(3 * training[training.columns[2:]].rank(pct=True))
    train(DIAGNOSIS, training)
    assert score(training.assign(id="Z" + training["id"])).counts.all()


def test_training_patients_are_recognised_where_rows_are_only_numbered(train, score):
    training = diagnosis_table(1).drop(columns="id")
    train(DIAGNOSIS, training, id=None)
    assert score(pd.concat([diagnosis_table(2, 25).drop(columns="id"), training.tail(10)])).counts.sum() == 25


def test_quality_control_samples_are_no_patients_at_another_site(train, score, tmp_path, capsys):
    def with_controls(table):
        pooled = table.head(2).assign(id="pool", label=None, kind="QC")
        return pd.concat([table.assign(kind="sample"), pooled])

    train(DIAGNOSIS, with_controls(diagnosis_table(1)), qc={"column": "kind", "value": "QC"})
    table = diagnosis_table(2, prefix="N")
    pd.testing.assert_frame_equal(score(table).predictions, score(with_controls(table)).predictions)
    main(["predict", str(tmp_path / "model.json"), str(tmp_path / "new.csv")])
    assert {line.split("\t")[0] for line in capsys.readouterr().out.splitlines()[1:]} == set(table["id"])


@pytest.mark.parametrize("kind", ["total", "median", "quotient"])
def test_a_normalised_model_scores_one_diluted_patient_and_needs_every_marker(train, score, kind):
    train(DIAGNOSIS, diagnosis_table(1), normalise=kind, compact={"max_markers": 2})
    new = diagnosis_table(2, prefix="N")
    among = score(new).predictions.query("id == 'N000'")
    new.iloc[:, 2:] *= 7
    assert score(new.head(1)).predictions["score"].tolist() == pytest.approx(among["score"].tolist())
    with pytest.raises(InputError, match="needs"):
        score(new.iloc[:, :-1])


def test_each_level_of_a_covariate_has_a_row_of_drift(train, score):
    training, table = prognosis_table(1), prognosis_table(2, prefix="N").assign(stage=["III"] * 95 + ["I"] * 5)
    train(PROGNOSIS, training)
    scored = score(table)
    rows = scored.findings.tables["drift"].query("marker == 'stage'").set_index("level")
    assert rows["training_share"].to_dict() == pytest.approx(training["stage"].value_counts(normalize=True).to_dict())
    assert rows["share"].to_dict() == {"I": 0.05, "II": 0, "III": 0.95}
    assert "stage: III" in warnings(scored)


@pytest.mark.parametrize(("factor", "doubted"), [(1, False), (2, False), (12, True), (365, True), (1 / 12, True)])
def test_times_in_another_unit_are_pointed_out(train, score, factor, doubted):
    train(PROGNOSIS, prognosis_table(1))
    table = prognosis_table(2, prefix="N")
    scored = score(table := table.assign(years=factor * table["years"]))
    assert ("another unit" in warnings(scored)) == doubted == (not scored.counts.any())
    assert scored.predictions["call"].notna().all()
    assert score(table, same_units=True).counts.all()


def test_a_cohort_that_was_only_followed_briefly_is_not_doubted(train, score):
    train(PROGNOSIS, prognosis_table(1))
    table = prognosis_table(2, prefix="N")
    brief = table.assign(years=table["years"].clip(upper=0.3), dead=table["dead"] * (table["years"] < 0.3))
    assert warnings(score(brief)) == ""


def test_check_doubts_a_cohort_in_days_until_its_unit_is_given(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = prognosis_table(2, prefix="N")
    prognosis_table(1).to_csv("px.csv", index=False)
    table.assign(years=365.25 * table["years"]).to_csv("new.csv", index=False)
    for unit in "years", "days":
        cohorts = {"site": {"data": "new.csv", "outcome": {"unit": unit}}}
        raw = {"studies": [PROGNOSIS | {"outcome": PROGNOSIS["outcome"] | {"unit": "years"}, "cohorts": cohorts}]}
        (tmp_path / "config.yaml").write_text(json.dumps(raw))
        main(["check"])
        assert ("another unit" in capsys.readouterr().out) == (unit == "years")
    [study] = load_config(raw, tmp_path).studies
    read = read_new_cohort(study.cohorts["site"], study, read_cohort(study).cohort.features.schema)
    assert read.cohort.time == pytest.approx(table["years"].to_numpy())


def test_a_cohort_with_only_the_panels_markers_is_scored_without_the_full_model(train, score, tmp_path):
    _, frozen = train(DIAGNOSIS, diagnosis_table(1, markers=40))
    table = diagnosis_table(2, markers=40, prefix="N")
    whole, scored = score(table).predictions, score(table[["id", "label", *frozen.needed]])
    few, is_full = scored.predictions, whole["model"] == "full"
    assert whole["score"].notna().all()
    assert few["score"][~is_full].equals(whole["score"][~is_full])
    assert few["score"][is_full].isna().all()
    assert set(few["no_call_reason"][is_full]) == {f"the file lacks {40 - len(frozen.needed)} of its 40 markers"}
    assert any("'full' gives no score" in note.text for note in scored.findings.notes)
    assert scored.counts.all()
    save_cohort(tmp_path / "cohort.npz", scored.cohort)
    assert list(predict(frozen, load_cohort(tmp_path / "cohort.npz"))) == ["compact-logistic", "forward-lda"]


@pytest.mark.parametrize("headline", [False, True])
def test_the_full_model_does_without_a_trifling_marker_unless_it_is_the_headline(train, score, headline):
    _, frozen = train(DIAGNOSIS, diagnosis_table(1, markers=40), **{"freeze": ["full"]} if headline else {})
    model = frozen.models["full"]
    table = diagnosis_table(2, markers=40, prefix="N").drop(columns=model.names[np.abs(model.weights).argmin()])
    if headline:
        with pytest.raises(InputError, match="The model needs"):
            score(table)
    else:
        assert score(table).predictions["score"].notna().all()


@pytest.mark.parametrize("label", ["control", "cyst", None])
def test_a_cohort_of_one_class_is_in_other_units_only_if_it_is(train, score, label):
    train(DIAGNOSIS, diagnosis_table(1, 200, shift=5))
    table = diagnosis_table(2, 150, shift=5, prefix="N").query("label == 'control'").assign(label=label)
    assert "units" not in warnings(score(table))
    table[table.columns[2:]] /= 4
    assert "may be in other units" in warnings(score(table))


def test_strangers_who_share_coarse_values_with_training_are_not_said_to_have_trained(train, score):
    training, new = (diagnosis_table(seed, 150, markers=3).drop(columns="id") for seed in (1, 2))
    for table in training, new:
        table[table.columns[1:]] = np.ceil(10 * table[table.columns[1:]].rank(pct=True))
    train(DIAGNOSIS, training, id=None)
    scored = score(new)
    assert "have the same values as a training patient" in warnings(scored)
    assert "trained the models" not in warnings(scored)
    assert not score(training[:50]).counts.any()


def test_a_third_class_in_a_new_cohort_is_not_said_to_lack_an_outcome(train, score):
    train(DIAGNOSIS, diagnosis_table(1))
    table = diagnosis_table(2, prefix="N")
    table.loc[:1, "label"] = ["cyst", None]
    reasons = score(table).findings.tables["excluded"]["reason"].tolist()
    assert reasons == ["neither case nor control (scored only)", "no outcome (scored only)"]
