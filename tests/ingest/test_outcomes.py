from datetime import date

import pytest

from panelsmith.cohort import Schema
from tests.sheets import CLASSES, CLEAN, SURVIVAL, excluded, feature, notes, read, refusal, workbook

DATES = {"start": "from", "end": "to", "event": "event", "horizon": 12, "unit": "days"}


def events(*cells):
    return "id,time,event,M1\n" + "".join(f"P{i},{i + 1},{cell},1\n" for i, cell in enumerate(cells))


def dates(*pairs):
    return "id;from;to;event;M1\n" + "".join(f"P{i};{start};{end};1;1\n" for i, (start, end) in enumerate(pairs))


def test_other_classes_are_left_out_by_value_and_count(tmp_path):
    reading = read(tmp_path, CLEAN + "D4,cancr,1,1\nE5,cancr,1,1\nF6,,1,1\nG7,benign,NA,\n")
    other = "class 'cancr' is neither case nor control"
    assert excluded(reading) == {"D4": other, "E5": other, "F6": "no outcome", "G7": "no marker values"}
    assert f"2 ({other})" in notes(reading)
    assert "D4" not in notes(reading)


def test_labels_as_yaml_and_spreadsheets_spell_them(tmp_path):
    text = "id,label,M1\nA,Yes,1\nB,no,2\nC,1.0,3\n"
    outcome = {"column": "label", "case": [True, 1], "control": False}
    assert read(tmp_path, text, outcome=outcome).cohort.status.tolist() == [1, 0, 1]


def test_a_class_that_nobody_has(tmp_path):
    message = refusal(tmp_path, CLEAN, outcome=CLASSES | {"control": "bening"})
    assert "'cancer' (2) and 'benign' (1). Did you mean 'benign'?" in message
    assert "two meanings" in refusal(tmp_path, CLEAN, outcome=CLASSES | {"control": ["benign", "Cancer"]})


@pytest.mark.parametrize("cells", [(1, 0), ("1.0", "0.0"), ("TRUE", "FALSE"), ("Yes", "no"), ("dead", "Alive")])
def test_usual_events(tmp_path, cells):
    assert read(tmp_path, events(*cells), outcome=SURVIVAL).cohort.status.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("cells", "too_little", "enough", "status"),
    [
        ((1, 2), {}, {"event_value": 2}, [0, 1]),
        ((0, 1, 2), {"event_value": 1}, {"competing": 2}, [0, 1, 2]),
        (
            ("DOD", "NED", "lost"),
            {"event_value": "DOD"},
            {"event_value": "DOD", "censored_value": ["NED", "lost"]},
            [1, 0, 0],
        ),
        (("dead", "died"), {"event_value": "dead"}, {"event_value": ["dead", "died"]}, [1, 1]),
    ],
)
def test_other_events_need_the_config(tmp_path, cells, too_little, enough, status):
    assert "may or may not mean the event" in refusal(tmp_path, events(*cells), outcome=SURVIVAL | too_little)
    assert read(tmp_path, events(*cells), outcome=SURVIVAL | enough).cohort.status.tolist() == status


def test_a_column_called_censored_is_not_taken_for_events(tmp_path):
    text, outcome = events(0, 1).replace("event", "censored"), SURVIVAL | {"event": "censored"}
    assert "may or may not" in refusal(tmp_path, text, outcome=outcome)
    assert read(tmp_path, text, outcome=outcome | {"event_value": 0}).cohort.status.tolist() == [1, 0]


def test_a_new_cohort_in_another_coding_is_not_all_censored(tmp_path):
    outcome = SURVIVAL | {"event_value": "Dead"}
    assert "may or may not" in refusal(tmp_path, events(1, 1), outcome=outcome, known=Schema(("M1",)))


def test_times(tmp_path):
    text = events(1, 0, 1)
    assert "row 3, column 'time': '-2' is a negative time" in refusal(
        tmp_path, text.replace(",2,", ",-2,"), outcome=SURVIVAL
    )
    assert excluded(read(tmp_path, text.replace(",2,", ",,"), outcome=SURVIVAL)) == {"P1": "no follow-up time"}
    assert "no patient had the event" in refusal(tmp_path, events(0, 0), outcome=SURVIVAL)


@pytest.mark.parametrize(
    "pair",
    [
        ("2020-02-01", "2020-03-15 14:30:00"),
        ("01/02/2020", "15/03/2020"),
        ("2/1/20", "3/15/20 2:30 PM"),
        ("01.02.2020", "15.03.2020"),
        ("1-Feb-20", "March 15th, 2020"),
        ("01FEB2020", "20200315"),
        ("43862", "2020/03/15"),
    ],
)
def test_follow_up_from_dates(tmp_path, pair):
    assert read(tmp_path, dates(pair), outcome=DATES).cohort.time.tolist() == [43]


def test_dates_of_a_workbook_give_months(tmp_path):
    book = workbook(Data=[["id", "from", "to", "event", "M1"], ["A", date(2016, 2, 1), date(2020, 2, 1), True, 1]])
    assert read(tmp_path, book, outcome=DATES | {"unit": None}).cohort.time.tolist() == [48]


def test_an_open_order_is_not_guessed(tmp_path):
    text = dates(("01/02/2020", "03/04/2020"))
    assert "Set `outcome.date_order`" in refusal(tmp_path, text, outcome=DATES)
    assert read(tmp_path, text, outcome=DATES | {"date_order": "day-first"}).cohort.time.tolist() == [62]
    assert read(tmp_path, text, outcome=DATES | {"date_order": "month-first"}).cohort.time.tolist() == [62]
    text = dates(("01/02/2020", "01/03/2020"))
    assert read(tmp_path, text, outcome=DATES | {"date_order": "month-first"}).cohort.time.tolist() == [1]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("13/01/2020", "01/14/2021")], "has the day first, but '01/14/2021'"),
        ([("2020-03-01", "2020-02-01")], "is before the start"),
        ([("2020-02-30", "2021-01-01")], "'2020-02-30' is not a date"),
        ([("2020-02-01", "9999-12-31")], "code for an unknown date"),
        ([("1900-01-01", "2020-02-01")], "'1900-01-01' lies outside 1901 to 2199"),
        ([("2019", "2020")], "is not a date"),
        ([("2019-03-02", "25/06/2020"), ("2019-01-11", "2020-05-07")], "swaps day and month"),
    ],
)
def test_bad_dates(tmp_path, pairs, message):
    assert message in refusal(tmp_path, dates(*pairs), outcome=DATES)


@pytest.mark.parametrize(("untimed", "group"), [("alive", "without"), ("dead", "with")])
def test_times_that_only_one_fate_has_are_refused(tmp_path, untimed, group):
    rows = (f"P{i},{'' if fate == untimed else i + 1},{fate},1\n" for i, fate in enumerate(["dead", "alive"] * 6))
    message = refusal(tmp_path, "id,time,event,M1\n" + "".join(rows), outcome=SURVIVAL)
    assert f"column 'time': 6 of the 6 patients {group} the event have no follow-up time" in message


def test_an_unknown_date_can_be_declared_missing(tmp_path):
    text = dates(("1900-01-01", "2020-02-01"), ("2020-01-01", "2020-02-01"))
    assert excluded(read(tmp_path, text, outcome=DATES, missing="1900-01-01")) == {"P0": "no follow-up time"}


def test_times_that_a_subtraction_left_inexact_are_tied_again(tmp_path):
    times = [64.4 - 61.4, 2015.3 - 2012.3, 3, 0.1 + 0.2, 0.3 - (0.1 + 0.2), 3.0001]
    assert len(set(times)) == 5
    text = "id,time,event,M1\n" + "".join(f"P{i},{time!r},1,{i}\n" for i, time in enumerate(times))
    assert read(tmp_path, text, outcome=SURVIVAL).cohort.time.tolist() == [3, 3, 3, 0.3, 0, 3.0001]


def test_tcga_s_words_for_no_value_are_no_stage_unless_a_model_has_them(tmp_path):
    text = "id,time,event,M1,stage\nA,1,1,1,I\nB,2,0,2,[Not Available]\nC,3,1,3,II\nD,4,1,4,[Discrepancy]\n"
    reading = read(tmp_path, text, outcome=SURVIVAL, covariates="stage")
    assert feature(reading, "stage") == [0, None, 1, None]
    known = Schema(("M1",), ("stage",), {"stage": ("[Not Available]", "I", "II")})
    reading = read(tmp_path, text, known, outcome=SURVIVAL)
    levels = dict(enumerate(reading.cohort.features.schema.levels["stage"]))
    assert list(map(levels.get, feature(reading, "stage"))) == ["I", "[Not Available]", "II", None]
