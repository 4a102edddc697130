import numpy as np
import pandas as pd
import pytest

from panelsmith.ingest.design import NEAR_COPY, PARTED
from panelsmith.ingest.patients import NOT_CHOSEN, NOT_JOINED
from panelsmith.ingest.resemblance import near_copies
from tests.designs import followed, people, text
from tests.sheets import SURVIVAL, content, excluded, feature, notes, read, refusal

SPLIT = {"column": "part", "training": "a"}


def test_an_unused_column_of_people_stops_the_study_until_it_is_explained(tmp_path):
    visits = people(alike=0.2).rename(columns={"who": "Ward"})
    assert "column 'Ward': 90 rows hold 30 values" in refusal(tmp_path, text(visits))
    assert len(read(tmp_path, text(visits), subject="Ward").cohort) == 30
    assert len(set(read(tmp_path, text(visits), pair="Ward").cohort.groups)) == 30
    for key in "batch", "unrelated":
        cohort = read(tmp_path, text(visits), **{key: "Ward"}).cohort
        assert (len(cohort), cohort.groups) == (90, None)


def test_cores_are_found_in_a_prognosis_and_in_the_clinical_table(tmp_path):
    cores = followed(people(rows=5))
    data, samples = text(cores.filter(regex="^(id|M)")), text(cores[["id", "who", "time", "event"]])
    assert "samples.txt, column 'who'" in refusal(tmp_path, data, samples=samples, outcome=SURVIVAL)


def test_sites_plates_stages_and_ages_stop_nothing(tmp_path):
    rng, table = np.random.default_rng(1), people(120, rows=1)
    case, markers = table["label"] == "cancer", table.filter(like="M").columns
    plate, age = np.arange(120) // 12, rng.integers(40, 60, 120) + 20 * case
    stage = np.where(case, rng.integers(1, 9, 120), 0)
    for levels in plate, stage:
        table[markers] += rng.normal(0, 0.7, (10, 40))[levels]
    table[markers] += np.outer(age / 5, rng.normal(size=40))
    reading = read(
        tmp_path, text(table.assign(plate=plate, stage=stage, age=age, site=case.map({True: "A", False: "B"})))
    )
    assert (len(reading.cohort), reading.cohort.groups, reading.notes) == (120, None, ())


def test_unnamed_duplicates_give_the_cohort_that_naming_them_would(tmp_path):
    twice = people(rows=2, alike=0.9)
    found, named = read(tmp_path, text(twice.drop(columns="who"))), read(tmp_path, text(twice), subject="who")
    assert sorted(feature(found, "M3")) == sorted(feature(named, "M3"))
    assert list(excluded(found).values()) == [NEAR_COPY] * 30
    assert "60 rows form 30 sets of near-copies" in notes(found)
    assert "patients (" not in notes(found)
    shuffled = twice.drop(columns="who").sample(frac=1, random_state=1)
    assert content(read(tmp_path, text(shuffled))) == content(found)
    assert len(read(tmp_path, text(shuffled), unrelated="id").cohort) == 60


def test_unnamed_rows_from_before_and_after_stay_together(tmp_path):
    cohort = read(tmp_path, text(people(rows=2, alike=0.9, paired=True).drop(columns="who"))).cohort
    assert cohort.groups.tolist() == np.repeat(np.arange(30), 2).tolist()


def test_a_few_plain_duplicates_are_found_among_many_patients():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 50))
    first = near_copies(np.vstack([x, x[:4] + rng.normal(0, 0.2, (4, 50))]))
    assert first.tolist() == [*range(100), *range(4)]


@pytest.mark.parametrize(("markers", "top"), [(3, 3), (6, 1), (8, 3), (20, 3), (12, 12)])
def test_coarse_scores_that_agree_by_chance_are_no_copies(markers, top):
    rng = np.random.default_rng(markers)
    scores = (top * (0.5 + 0.3 * rng.normal(size=(200, 1)) + 0.2 * rng.normal(size=(200, markers)))).round()
    assert near_copies(scores.clip(0, top)).tolist() == list(range(200))


@pytest.mark.parametrize("named", [True, False])
def test_a_split_column_that_parts_related_rows_loses_those_in_validation(tmp_path, named):
    table = people(rows=2, alike=0.9, paired=named).assign(part=["a"] * 41 + ["b"] * 19)
    settings = {"pair": "who"} if named else {}
    reading = read(tmp_path, text(table if named else table.drop(columns="who")), split=SPLIT, **settings)
    assert excluded(reading)["S041"] == PARTED
    assert min(reading.cohort.ids[~reading.training]) >= "S042"


def test_a_split_column_that_parts_a_subject_is_refused(tmp_path):
    table = people(rows=2).assign(part=["a"] * 41 + ["b"] * 19)
    assert "column 'part': 'b' differs from 'a'" in refusal(tmp_path, text(table), split=SPLIT, subject="who")


def test_an_unused_column_of_pairs_is_remarked_on(tmp_path):
    assert "'who' looks like matched sets" in notes(read(tmp_path, text(people(rows=2, alike=0, paired=True))))


@pytest.mark.parametrize(("markers", "noise"), [(3, 0), (6, 0), (30, 0.05)])
def test_copies_in_a_new_cohort_are_all_kept_and_count_once(tmp_path, markers, noise):
    known = read(tmp_path, text(people(rows=1, markers=markers))).cohort.features.schema
    table = people(4, rows=15, markers=markers, alike=1 - noise, seed=1).drop(columns="who")
    reading = read(tmp_path, text(table), known=known)
    assert feature(reading, "M0") == table["M0"].tolist()
    assert (np.flatnonzero(~reading.repeats) // 15).tolist() == [0, 1, 2, 3]


def test_a_column_of_people_stops_a_new_cohort_only_if_it_is_evaluated(tmp_path):
    known = read(tmp_path, text(people(rows=1))).cohort.features.schema
    assert "under this cohort in `cohorts`" in refusal(tmp_path, text(people()), known=known)
    assert len(read(tmp_path, text(people().drop(columns="label")), known=known, need_outcome=False).cohort) == 90


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        (np.arange(60), "counts the rows"),
        (np.arange(60) % 20, "counts the rows"),
        (np.random.default_rng(0).permutation(70)[:60], "counts the rows"),
        (np.arange(60) // 3, "counts the rows"),
        (np.arange(60) % 2 + 1, "repeats the outcome"),
        (np.r_[1, np.arange(1, 60) % 2], "repeats the outcome"),
    ],
)
def test_a_marker_that_may_leak_is_named(tmp_path, column, fault):
    reading = read(tmp_path, text(people(60, rows=1).assign(Mx=column)))
    (note,) = reading.notes
    assert reading.tables["leaks"]["marker"].tolist() == ["Mx"]
    assert (note.level, f"'Mx' {fault}" in note.text) == ("warning", True)


@pytest.mark.parametrize(
    "copy", [lambda t: t, lambda t: -np.log(t), lambda t: t.where(t.index % 2 == 0, t.iloc[0] / 9)]
)
def test_a_copy_of_the_time_is_refused(tmp_path, copy):
    table = followed(people(60, rows=1))
    data = text(table.assign(M3=copy(table["time"])))
    assert "'M3' repeats the follow-up time" in refusal(tmp_path, data, outcome=SURVIVAL)
    assert len(read(tmp_path, data, outcome=SURVIVAL, exclude="M3").cohort) == 60


def test_a_file_may_be_sorted_by_a_marker(tmp_path):
    table = people(60, rows=1).assign(Mx=np.random.default_rng(0).exponential(30, 60).round())
    assert read(tmp_path, text(table.sort_values("Mx"))).notes == ()


def test_losing_over_a_fifth_of_the_patients_is_a_warning(tmp_path):
    table = people(50, rows=1)
    for lost, said in (10, False), (11, True):
        reading = read(tmp_path, text(table.assign(label=table["label"].where(table.index >= lost))))
        assert (f"{lost} of the 50 patients" in notes(reading)) == said


STAGED = "id,label,stage,M1\nA,cancer,I,1\nB,benign,ii,2\nC,cancer,III,3\nD,benign,,4\n"


def test_where_keeps_some_rows_and_counts_the_rest(tmp_path):
    reading = read(tmp_path, STAGED, where={"stage": ["I", "II"]})
    assert (feature(reading, "M1"), excluded(reading)) == ([1, 2], {"C": NOT_CHOSEN, "D": NOT_CHOSEN})
    assert {note.level for note in reading.notes} == {"info"}
    assert "`where` names 'IV', but it holds" in refusal(tmp_path, STAGED, where={"stage": ["I", "IV"]})
    assert "has no column 'stag', which `where` asks for" in refusal(tmp_path, STAGED, where={"stag": "I"})


def test_where_picks_one_visit_before_rows_are_averaged(tmp_path):
    visits = "id,label,visit,M1\nA,cancer,1,1\nA,benign,2,50\nB,benign,1,2\nB,benign,2,60\n"
    for settings in {}, {"subject": "id"}:
        assert feature(read(tmp_path, visits, where={"visit": "1"}, **settings), "M1") == [1, 2]


def test_where_reads_the_clinical_table(tmp_path):
    samples = "id,label,stage\nA,cancer,I\nB,benign,I\nC,cancer,II\n"
    reading = read(tmp_path, "id,M1\nA,1\nB,2\nC,3\nD,4\n", samples=samples, where={"stage": "I"})
    assert excluded(reading) == {"C": NOT_CHOSEN, "D": NOT_JOINED}


def test_where_holds_in_a_new_cohort_that_has_the_column(tmp_path):
    settings = {"known": read(tmp_path, STAGED).cohort.features.schema, "where": {"stage": ["I", "IV"]}}
    assert feature(read(tmp_path, STAGED, **settings), "M1") == [1]
    assert "no column 'stage'" in notes(read(tmp_path, STAGED.replace("stage", "note"), **settings))
    assert "`where: {}`" in refusal(tmp_path, STAGED.replace(",I,", ",V,"), **settings)


@pytest.mark.parametrize("layout", ["table", "transposed"])
def test_quality_controls_give_each_cv_and_filter_the_study_alone(tmp_path, layout):
    table = pd.DataFrame(
        {
            "id": [*"ABCDE"],
            "label": ["cancer", "benign", "QC", "QC", "QC"],
            "M1": [1, 2, 9, 10, 11],
            "M2": [3, 4, 5, 10, 15],
            "M3": [5, 6, 7, None, None],
        }
    )
    markers = table.drop(columns="label")
    data = text(table) if layout == "table" else markers.set_index("id").T.rename_axis("id").to_csv()
    settings = {"format": layout, "qc": {"column": "label", "value": "QC", "max_cv": 0.3}}
    settings |= {} if layout == "table" else {"samples": text(table[["id", "label"]])}
    reading = read(tmp_path, data, **settings)
    np.testing.assert_allclose(reading.tables["qc"]["cv"], [0.1, 0.5, np.nan])
    assert (reading.cohort.ids.tolist(), reading.cohort.features.schema.markers) == (["A", "B"], ("M1", "M3"))
    known = read(tmp_path, text(table)).cohort.features.schema
    assert read(tmp_path, data, known=known, **settings).cohort.features.schema.markers == ("M1", "M2", "M3")
    settings["qc"]["value"] = "pool"
    assert "`qc.max_cv` needs" in refusal(tmp_path, data, **settings)


def test_an_unused_column_that_is_headed_as_people_is_remarked_on(tmp_path):
    eyes = followed(people(60, rows=1, markers=2)).drop(columns="who").assign(Patient=np.arange(60) // 2)
    assert "'Patient' looks like" in notes(read(tmp_path, text(eyes), outcome=SURVIVAL))


def test_a_third_class_is_named_and_is_no_loss(tmp_path):
    table = people(50, rows=1)
    said = notes(read(tmp_path, text(table.assign(label=table["label"].where(table.index >= 20, "cyst")))))
    assert "20 (class 'cyst'" in said
    assert "of the 50 patients" not in said
