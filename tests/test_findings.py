import numpy as np
import pandas as pd
import pytest

from panelsmith import findings

MIXED = pd.DataFrame(
    {
        "id": ["007", 'a "b"', "tab\there", "é\nline", None],
        "p": [0.1 + 0.2, 1e-300, np.nan, np.inf, 1e16],
        "call": pd.array([1, None, 0, 1, 0], dtype="Int64"),
        "n": range(5),
        "flag": [True, False, True, True, False],
        "any": [np.float64(0.5), np.int64(2), np.nan, np.True_, ""],
    }
)


@pytest.mark.parametrize("table", [MIXED, MIXED[["p", "n"]], MIXED[["p"]], MIXED[["call"]], MIXED.head(0)])
def test_tables_are_written_as_pandas_writes_them(tmp_path, monkeypatch, table):
    monkeypatch.setattr(findings, "CELLS_AT_ONCE", 8)
    findings.write_table(tmp_path / "table.tsv", table)
    assert (tmp_path / "table.tsv").read_bytes() == table.to_csv(sep="\t", index=False, lineterminator="\n").encode()
