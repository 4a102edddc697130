import pytest

from panelsmith.ingest.level_order import level_key


@pytest.mark.parametrize(
    "levels",
    [
        "0|I|IA|IA2|IB|II|IIA|IIIA|IIIC|IV|IVB|V",
        "Stage 0|Stage I|STAGE IIB|Stage III|Stage IV|Stage X",
        "I-II|III-IV",
        "T0|Ta|Tis|T1|T1a|T1c|T2|T4|TX",
        "pT1|pT2|pT10",
        "very low|low|intermediate|high|very high",
        "Low grade|High grade",
        "well differentiated|moderately differentiated|poorly differentiated|undifferentiated",
        "negative|weak|moderate|strong",
        "never|former|current",
        "<=20|20-50|>50",
        "< 2 cm|2-5 cm|5-10 cm|≥10 cm",
        "<5|>=5",
        "≤5|>5",
        "under 50|50-64|65+",
        "0|1+|2+|3+",
        "no|yes|unknown",
        "adenocarcinoma|large cell|small cell|squamous",
        "female|male",
    ],
)
def test_levels_come_in_their_natural_order(levels):
    expected = levels.split("|")
    assert sorted(set(expected), key=level_key) == expected
