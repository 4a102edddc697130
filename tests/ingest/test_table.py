import gzip
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from panelsmith.cohort import Schema
from panelsmith.config.source import Source
from panelsmith.ingest import limits
from panelsmith.ingest.read import read_cohort
from panelsmith.ingest.table import read_table
from panelsmith.messages import InputError
from tests.ingest.workbooks import ods, xls, xlsb, xlsx
from tests.sheets import CLASSES, CLEAN, SURVIVAL, content, csv_text, notes, read, refusal, workbook

EXPECTED = (["A", "B", "C"], [1, 0, 1], {"M1": [1.5, 2.25, -0.5], "M2": [10, None, 3000.5]})
ROWS = [["id", "label", "M1", "M2"], ["A", "cancer", 1.5, 10], ["B", "benign", 2.25, ""], ["C", "cancer", -0.5, 3000.5]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
LIST = "asthma, COPD, gout, angina, stroke, diabetes, anaemia"
SAVED = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "sep line": "sep=;\n" + SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": ("Étude für Zürich\n" + CLEAN).encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "later sheet": workbook(Notes=[["About"], ["Made in 2020", "by us"]], Data=[["Title"], [], *ROWS]),
    "title": "Serum study, plate 1, final\nid,7\n\n" + CLEAN,
    "title with commas": "Serum study, plate 1, final\n" + SEMICOLONS,
    "lists between tabs": CLEAN.replace(",", "\t").replace("\n", f"\t{LIST}\n").replace(LIST, "history", 1),
    "a long note": CLEAN.replace("\n", ",\n").replace("M2,", "M2,note").replace("10,", "10," + "x" * 200_000),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "index column": csv_text([[number or "", *row] for number, row in enumerate(ROWS)]),
    "R row names": '"id" "label" "M1" "M2"\n"1" "A" "cancer" 1.5 10\n'
    '"2" "B" "benign" 2.25 NA\n"3" "C" "cancer" -.5 3000.5',
    "stray spaces": CLEAN.replace(",", " , ").replace("cancer", "cancer\xa0"),
    "letter case": CLEAN.replace("id,label", "ID,Label").replace("A,cancer", "A,CANCER ").replace("benign", "Benign"),
    "repeated header": CLEAN.replace("C,", "id,label,M1,M2\nC,"),
    "footnotes": workbook(Data=[*ROWS, ["Mean", "", 1.1], [], ["* checked by the lab"], ["", "** not by us"]]),
    "comments and totals": "# exported\n" + CLEAN + "Total,,3.25,3010.5\n# end\n",
}
shared_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("way", SAVED)
def test_saved_otherwise_reads_as_the_clean_file(tmp_path, way):
    assert content(read(tmp_path, SAVED[way])) == EXPECTED


@pytest.mark.parametrize("corner", ["id", "", "m/z"])
def test_transposed(tmp_path, corner):
    turned = [list(column) for column in zip(*ROWS, strict=True)]
    turned[0][0] = corner
    assert content(read(tmp_path, "A title\n" + csv_text(turned), format="transposed")) == EXPECTED


def test_transposed_faults_are_placed_as_in_the_file(tmp_path):
    assert "column 3, row 'M1': 'x'" in refusal(tmp_path, "id,A,B\nlabel,cancer,benign\nM1,1,x", format="transposed")


def test_ids_stay_as_typed(tmp_path):
    text = "id,label,M1\n007,cancer,1\n07,cancer,2\n1E3,benign,3\nNA,benign,4\n"
    assert read(tmp_path, text).cohort.ids.tolist() == ["007", "07", "1E3", "NA"]


def test_whole_numbers_of_a_workbook_join_with_text(tmp_path):
    data = workbook(Peaks=[["id", 3016.2], [156, 1.234], [7, 2]])
    reading = read(tmp_path, data, samples="id,label\n156,cancer\n7,benign", markers=[])
    assert content(reading) == (["156", "7"], [1, 0], {"3016.2": [1.234, 2]})


def test_a_numeric_header_may_have_a_decimal_comma(tmp_path):
    reading = read(tmp_path, SEMICOLONS.replace("M1", "3016,2"), markers="3*")
    assert reading.cohort.features.schema.markers == ("3016.2",)


def test_a_path_may_hold_any_character(tmp_path):
    folder = tmp_path / "é {a} 'b' \"c\" $HOME [1]"
    folder.mkdir()
    assert content(read(folder, CLEAN)) == EXPECTED


def test_two_likely_sheets_need_a_choice(tmp_path):
    book = workbook(Raw=[*ROWS[:3], ["C", "cancer", 9, 9]], Final=ROWS)
    assert "'Raw' and 'Final'. Name one with `sheet`" in refusal(tmp_path, book)
    assert content(read(tmp_path, book, sheet="final")) == EXPECTED
    assert "Name one of Raw and Final" in refusal(tmp_path, book, sheet="Data")


def test_a_stated_encoding(tmp_path):
    text = CLEAN.replace("cancer", "рак").encode("cp1251")
    assert content(read(tmp_path, text, encoding="cp1251", outcome=CLASSES | {"case": "рак"})) == EXPECTED
    assert "no known encoding" in refusal(tmp_path, text, encoding="russian")
    assert "set `encoding`" in refusal(tmp_path, text, encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no rows"),
        ("id,label,M1\n", "holds no rows"),
        ("id,label,3016.2,3016.2\nA,cancer,1,2\nB,benign,3,4", "'3016.2' stands twice"),
        (CLEAN + "D,benign,1", "row 5: has 3 cells, but the header in row 1 has 4"),
        (CLEAN + "D,benign,1,5,2", "row 5: has 5 cells"),
        ('id,label,M1,note\nA,cancer,1,\nB,benign,2,"big\nC,cancer,3,\n', "row 3: a quotation mark"),
        (CLEAN + ",benign,1,2", "row 5, column 'id': is empty"),
        (CLEAN.replace("id,", "ids,"), "has no column 'id', which `id` asks for. Did you mean 'ids'?"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (workbook(Data=ROWS)[:900], "cannot be read as a workbook"),
        (bytes(range(256)), "no text"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_refusals(tmp_path, text, message):
    assert message in refusal(tmp_path, text, markers="*")


def test_a_missing_file_is_named_with_its_neighbour(tmp_path):
    (tmp_path / "peaks.csv").touch()
    with pytest.raises(InputError, match=r"no such file.*Did you mean 'peaks\.csv'"):
        read_cohort(Source(data=tmp_path / "peak.csv"))


@pytest.mark.parametrize("unit", ["bytes", "cells", "samples", "markers"])
def test_past_a_limit(tmp_path, monkeypatch, unit):
    monkeypatch.setitem(limits.MOST, unit, 1)
    assert f"more than 1 {unit}, which is the limit" in refusal(tmp_path, CLEAN)


@pytest.mark.parametrize(("filler", "unit"), [(b"1,", "bytes in one line"), (b"1\n", "bytes")])
def test_a_file_that_unpacks_past_a_limit_is_never_held(tmp_path, monkeypatch, filler, unit):
    monkeypatch.setitem(limits.MOST, "bytes", 80_000_000)
    packed = gzip.compress(filler * 500_000) * 1500
    tracemalloc.start()
    message = refusal(tmp_path, packed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"{unit}, which is the limit" in message
    assert peak < 30_000_000


@pytest.mark.parametrize(
    ("encoding", "case", "control"),
    [("gb2312", "腺癌", "鳞癌"), ("cp1252", "µg/L", "bénin"), ("utf_8", "#é#$%", "TGF-β"), ("utf_16", "рак", "b")],
)
def test_an_encoding_is_recognised_and_named(tmp_path, encoding, case, control):
    text = "id,label,M1\n" + "".join(f"P{i:02},{label},{i}\n" for i, label in enumerate([case, control] * 40))
    reading = read(tmp_path, text.encode(encoding), outcome=CLASSES | {"case": case, "control": control})
    assert reading.cohort.status.tolist() == [1, 0] * 40
    assert (f"in the encoding {encoding}." in notes(reading)) == (encoding != "utf_8")


@pytest.mark.parametrize("name", ["sp|P{}|HUMAN", "{},3-diol", "serum level of protein {}"])
def test_the_delimiter_of_a_wide_table_is_not_taken_from_its_names(tmp_path, name):
    rows = [["id", *map(name.format, range(3000))], *([f"P{row}", *range(row, row + 3000)] for row in range(9))]
    (tmp_path / "wide").write_text("A title\n" + csv_text(rows, delimiter=";"))
    assert read_table(tmp_path / "wide").cells.shape == (9, 3001)


def test_a_stated_delimiter_is_that_of_data_alone(tmp_path):
    data, samples = "id~M1\nA~1\nB~2\n", "id;label\nA;cancer\nB;benign\n"
    assert content(read(tmp_path, data, samples=samples, delimiter="~")) == (["A", "B"], [1, 0], {"M1": [1, 2]})
    assert content(read(tmp_path, SAVED["tabs"], delimiter="tab")) == EXPECTED
    assert "cannot be the `delimiter`" in refusal(tmp_path, CLEAN, delimiter="comma")


def test_a_table_can_be_listed_without_a_config(tmp_path):
    (tmp_path / "data").write_bytes(workbook(Notes=[["About"], ["Made in 2020"]], Data=[["Title"], [], *ROWS]))
    table = read_table(tmp_path / "data")
    assert table.names == ("id", "label", "M1", "M2")
    assert table.text(1) == ["cancer", "benign", "cancer"]


@st.composite
def tables(draw):
    ids = draw(st.lists(st.from_regex(r"[0-9A-Zéüß][0-9a-zñÅ,;'\"€]{0,5}", fullmatch=True), min_size=2, unique=True))
    number = st.floats(-1e12, 1e12, allow_subnormal=False).map(lambda value: float(f"{value:.15g}"))
    # The first marker's value shows the decimal mark, which a file of 1,234 alone would leave open.
    return [
        [name, ["benign", "cancer"][row % 2], row + 0.5, draw(number), draw(st.none() | number)]
        for row, name in enumerate(sorted(ids))
    ]


@settings(shared_folder, max_examples=150)
@given(tables(), st.data())
def test_any_saved_form_reads_back_the_same(tmp_path, table, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    rows = [["id", "label", "M1", "M2", "M3"], *data.draw(st.permutations(table))]
    layout, delimiter = pick("table", "transposed"), pick(",", ";", "\t", "workbook")
    if layout == "transposed":
        rows = [list(column) for column in zip(*rows, strict=True)]
    rows = [["Étude 7"], []] * pick(0, 1) + rows
    if delimiter == "workbook":
        saved = workbook(Data=rows)
    else:
        mark, missing = pick(".", ","), pick("", "NA", "#N/A")
        spelt = {None: missing} | {c: repr(c).replace(".", mark) for row in rows for c in row if isinstance(c, float)}
        cells = [[spelt.get(cell, cell) for cell in row] for row in rows]
        text = csv_text(cells, delimiter=delimiter, lineterminator=pick("\n", "\r\n"), quoting=pick(0, 1))
        saved = pick(bytes, gzip.compress)(text.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252")))
    ids, labels, *markers = map(list, zip(*table, strict=True))
    expected = (ids, [int(label == "cancer") for label in labels], dict(zip(["M1", "M2", "M3"], markers, strict=True)))
    assert content(read(tmp_path, saved, format=layout)) == expected


DATES = {"start": "from", "end": "to", "event": "event", "horizon": 1}
SOUND = [
    (CLEAN, {}),
    (SEMICOLONS, {"id": None}),
    (gzip.compress(CLEAN.encode()), {}),
    *((save(ROWS), {}) for save in (xlsx, xls, ods, xlsb)),
    ("id,A,B\nlabel,cancer,benign\nM1,1,2\n", {"format": "transposed"}),
    ("id,who,label,M1\nA,x,cancer,1\nB,x,cancer,2\nC,y,benign,3\n", {"subject": "who", "samples": "id,a\nA,1\nC,2"}),
    ("id,time,event,M1,sex\nA,3,1,1,f\nB,20,0,2,m\n", {"outcome": SURVIVAL, "covariates": "sex", "batch": "sex"}),
    ("id,from,to,event,M1\nA,13/01/2020,1 Feb 2021,1,1\nB,43831,2021-03-20,0,2\n", {"outcome": DATES}),
    ("id,label,Peak,Intensity,Mass\nA,cancer,1,5,2000\nB,benign,1,6,2001\n", {"format": "peak-list"}),
    (
        "id,label,marker,reader,percent,intensity\nA,cancer,M1,x,5,1\nA,cancer,M1,y,5,1\nB,benign,M1,x,60,2\n",
        {"format": "ihc-scores"},
    ),
]


@settings(shared_folder, max_examples=500)
@given(st.sampled_from(SOUND), st.randoms(use_true_random=True))
def test_damage_ends_in_a_cohort_or_a_refusal(tmp_path, sound, random):
    saved, options = sound
    damaged = bytearray(saved.encode() if isinstance(saved, str) else saved)
    scraps = [b"", b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b"-", b"e999", b".", b"NA", b"0", "²".encode()]
    for _ in range(random.randint(1, 4)):
        at = random.randint(0, len(damaged))
        damaged[at : at + random.choice([0, 1, 1, 2, 9, 10_000])] = random.choice(scraps)
    try:
        outcome = len(read(tmp_path, bytes(damaged), **options).cohort)
    except InputError as error:
        outcome = len(error.problems)
    assert outcome > 0


def test_a_last_patient_with_only_an_id_is_no_footnote(tmp_path):
    assert read(tmp_path, CLEAN + "D,,,\n").tables["excluded"]["id"].tolist() == ["D"]
    reading = read(tmp_path, CLEAN + ",,,\nsee the protocol,,,\n")
    assert reading.tables["excluded"].empty
    assert "Passed over 1 row" in reading.notes[0].text


def test_a_new_cohort_is_found_by_the_training_markers(tmp_path):
    book = workbook(Key=[["Column", "Meaning"], ["id", "hospital number"], ["M1", "a peak"]], Data=ROWS)
    new = {"need_outcome": False, "outcome": None, "markers": []}
    assert read(tmp_path, book, Schema(("M1", "M2")), **new).cohort.ids.tolist() == ["A", "B", "C"]
    assert "none of the training markers (p53)" in refusal(tmp_path, CLEAN, known=Schema(("p53",)), **new)


def test_the_id_is_no_covariate(tmp_path):
    assert "'id' is the id, so it cannot be under `covariates`" in refusal(tmp_path, CLEAN, covariates="id")
