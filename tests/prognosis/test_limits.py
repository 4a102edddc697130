import pytest

from panelsmith.cohort import Schema
from panelsmith.messages import InputError
from panelsmith.prognosis.limits import fixed_cutoffs

SCHEMA = Schema(("P53", "p53"), ("Age", "stage"), {"stage": ("I", "II")})


def test_a_fixed_cutoff_finds_its_column_in_any_letter_case():
    assert fixed_cutoffs(SCHEMA, {"age": 65, "P53": 2, "p53": 3}) == {"Age": 65, "P53": 2, "p53": 3}


def test_a_category_has_no_fixed_cutoff():
    with pytest.raises(InputError, match="'stage' is not a numeric"):
        fixed_cutoffs(SCHEMA, {"stage": 1})
