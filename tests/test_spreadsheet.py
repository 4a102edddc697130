import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panelsmith.findings import write_table
from panelsmith.ingest.table import read_table
from panelsmith.spreadsheet import guarded, unguarded

FORMULAS = ["=1+1", "@SUM(1)", "+x", "-x", "-", "-1+1", "'=1"]


@given(st.text("'=+-@ \t1.x", max_size=6) | st.text())
def test_no_guarded_text_is_a_formula_and_each_comes_back(text):
    cell = guarded(text)
    assert unguarded(cell) == text
    assert not cell.lstrip().startswith(tuple("=+-@")) or float(cell) <= 0


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_names_are_guarded_and_numbers_are_not_and_the_table_reads_back(tmp_path, dtype):
    table = pd.DataFrame({"id": pd.Series(FORMULAS, dtype=dtype), "code": "-1"} | dict.fromkeys(FORMULAS, -1e-7))
    write_table(path := tmp_path / "cohort.tsv", table)
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter="\t")
    assert header[2:] == [row[0] for row in rows] == [f"'{name}" for name in FORMULAS]
    assert rows[0][1:3] == ["-1", "-1e-07"]
    read = read_table(path)
    assert list(read.names[2:]) == read.text(0) == FORMULAS
