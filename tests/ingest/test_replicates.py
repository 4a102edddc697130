import numpy as np
import pytest

from panelsmith.ingest.replicates import find_copies


@pytest.mark.parametrize(
    ("markers", "repeated", "is_copy"),
    [
        (33, lambda row: row, True),
        (8, lambda row: row, False),
        (33, lambda row: np.full(len(row), 3.0), False),
        (33, lambda row: np.where(np.arange(len(row)) < 8, row, np.nan), False),
    ],
)
def test_coarse_scores_are_a_copy_only_where_chance_cannot_repeat_them(markers, repeated, is_copy):
    values = np.random.default_rng(0).integers(0, 4, (100, markers)).astype(float)
    values[0] = values[99] = repeated(values[0])
    assert np.flatnonzero(find_copies(values, np.arange(100))).tolist() == [99] * is_copy
