import numpy as np
import pytest

from panelsmith.cli.proposal import propose
from panelsmith.ingest.table import read_table
from tests.designs import followed, people


@pytest.fixture
def proposed(tmp_path):
    def of(table):
        table.to_csv(tmp_path / "a.csv", index=False)
        return propose(read_table(tmp_path / "a.csv"))

    return of


def settings(each):
    return {key: value for key, value, _ in each}


@pytest.mark.parametrize("coded", [False, True])
@pytest.mark.parametrize(
    ("table", "key"),
    [
        (people(), "subject"),
        (followed(people(rows=5, markers=5)), "subject"),
        (people(rows=2, paired=True), "pair"),
        (people(rows=3, paired=True, alike=0), "pair"),
    ],
)
def test_people_and_pairs_are_found_whatever_their_column_is_called(proposed, table, key, coded):
    if coded:
        table = table.assign(who=table["who"].str[1:])
    proposal = proposed(table.rename(columns={"who": "Xq"}))
    assert settings(proposal.design) == {key: "Xq"}
    assert "Xq" not in proposal.markers


def test_injections_within_donors_give_a_subject_and_a_pair(proposed):
    samples = people(rows=2, paired=True, alike=0.5)
    table = samples.loc[samples.index.repeat(2)].rename(columns={"id": "vial"}).reset_index(drop=True)
    table.iloc[:, 3:] += np.random.default_rng(0).normal(0, 0.2, (120, 40))
    assert settings(proposed(table).design) == {"subject": "vial", "pair": "who"}


def test_plates_of_one_class_are_batches(proposed):
    table = people(10, rows=8, alike=0.3).rename(columns={"who": "Plate"})
    assert settings(proposed(table).design) == {"batch": "Plate"}


def test_a_covariate_that_changes_between_visits_is_not_proposed(proposed):
    table = people().assign(sex=np.repeat(list("FFM") * 10, 3), when=list("abc") * 30)
    assert proposed(table).covariates == ["sex"]


def test_nothing_that_gives_the_class_away_is_proposed(proposed):
    rng, table = np.random.default_rng(0), people(60, rows=1, markers=2).drop(columns="who")
    case = table["label"] == "cancer"
    leaks = {"A": np.arange(60), "B": rng.permutation(60), "C": case + 1, "D": case.map({True: "Yes", False: "No"})}
    clinical = {"age": rng.integers(40, 80, 60), "stage": rng.integers(1, 4, 60)}
    proposal = proposed(table.assign(**leaks, **clinical))
    assert (proposal.markers, proposal.covariates, sorted(proposal.leaks)) == (["M0", "M1"], ["age"], [*"ABCD"])


def test_a_copy_of_the_time_is_not_proposed(proposed):
    table = followed(people(60, rows=1, markers=2))
    assert proposed(table.assign(M1=table["time"] * 30)).markers == ["M0"]


@pytest.mark.parametrize(
    ("times", "events", "expected"),
    [
        (["days_to_recurrence", "days_to_last_seen"], ["vital_status"], ("days_to_last_seen", "vital_status")),
        (["Relapse-free survival", "OS"], ["Relapse", "Death"], ("OS", "Death")),
        (["PFS_months"], ["Death", "PFS_event"], ("PFS_months", "PFS_event")),
        (["rtime", "dtime"], ["recur", "death"], ("dtime", "death")),
        (["RFS"], ["Death"], ("???", "Death")),
        (["RFS", "OS"], ["status"], ("???", "status")),
        (["days_to_death"], ["vital_status"], ("???", "vital_status")),
    ],
)
def test_a_time_is_paired_with_its_own_event(proposed, times, events, expected):
    rng, table = np.random.default_rng(0), people(40, rows=1, markers=2).drop(columns=["who", "label"])
    table = table.assign(**{name: rng.exponential(9, 40) for name in times}, **dict.fromkeys(events, table.index % 2))
    if "days_to_death" in times:
        table.loc[::2, "days_to_death"] = np.nan
    outcome = settings(proposed(table).outcome)
    assert (outcome["time"], outcome["event"]) == expected


def test_two_eyes_under_one_id_are_a_pair_though_the_markers_do_not_show_it(proposed):
    eyes = followed(people(60, rows=1, markers=2)).drop(columns="who").assign(id=[f"K{n // 2}" for n in range(60)])
    assert settings(proposed(eyes).design) == {"pair": "id"}


def test_prothrombin_time_is_a_marker(proposed):
    table = people(60, rows=1, markers=2).drop(columns="who").rename(columns={"M1": "protime"})
    assert proposed(table).markers == ["M0", "protime"]
