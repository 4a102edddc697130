import numpy as np
import pandas as pd
import pytest

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.messages import InputError
from panelsmith.models.mass_matching import match_masses
from panelsmith.models.matching import match_cohort

MASSES = [2800.4, 3300.9, 3900.2, 4400.7, 5200.1, 6100.6, 7000.3, 8800.8]
CLINICAL = Schema(("CD4", "Ki67"), ("age", "stage"), {"stage": ("I", "II", "III")})


def names(masses, factor=1.0, prefix="M", decimals=1):
    return tuple(f"{prefix}{mass * factor:.{decimals}f}" for mass in masses)


def cohort_with(schema, x=None):
    """By default, one patient whose values are the numbers of the columns."""
    x = np.arange(len(schema.names))[None] if x is None else np.array(x)
    return Cohort(np.arange(len(x)).astype(str), Features.from_matrix(x, schema), np.zeros(len(x), dtype=np.int64))


def values(matched):
    return matched.cohort.features.matrix(matched.cohort.features.schema.names)


def test_extra_absent_and_recased_columns_and_other_codes():
    given = Schema(("KI67", "other"), ("age", "stage"), {"stage": ("III", "ii")})
    cohort = cohort_with(given, [[9, 9, 9, 0], [1, 2, 60, 0], [3, 4, 70, 1], [5, 6, 80, np.nan]])
    matched = match_cohort(cohort.take(np.arange(4) > 0), CLINICAL, ["Ki67", "stage"])
    assert matched.cohort.features.schema == CLINICAL
    np.testing.assert_array_equal(values(matched), [[np.nan, 1, 60, 2], [np.nan, 3, 70, 1], [np.nan, 5, 80, np.nan]])
    assert matched.matches.empty
    assert "CD4" in matched.notes[0].text


def test_one_feature_is_never_offered_in_place_of_another():
    with pytest.raises(InputError, match=r"needs 'CD4'.*give it that name\.$"):
        match_cohort(cohort_with(Schema(("CD8",)), [[1.0]]), Schema(("CD4", "CD8")), ["CD4"])


def test_all_that_is_needed_and_wrong_is_refused_together():
    given = Schema(("Ki-67",), ("age", "stage"), {"age": ("61", "old"), "stage": ("I", "IV")})
    cohort = cohort_with(given, [[1, 0, 0], [2, 1, 1]])
    with pytest.raises(InputError) as refusal:
        match_cohort(cohort, CLINICAL, CLINICAL.names)
    for problem, words in zip(refusal.value.problems, ["'CD4'", "mean 'Ki-67'", "'old'"], strict=True):
        assert words in problem
    np.testing.assert_array_equal(values(match_cohort(cohort, CLINICAL, []))[:, 2:], [[61, 0], [np.nan, np.nan]])


def test_numbers_stand_for_the_levels_that_they_spell():
    known = Schema((), ("grade",), {"grade": ("1", "2", "3")})
    matched = match_cohort(cohort_with(Schema((), ("grade",)), [[3], [1]]), known, ["grade"])
    np.testing.assert_array_equal(values(matched), [[2], [0]])


def test_shifted_peaks_match_within_their_fraction():
    known = Schema(names(MASSES, prefix="F1_M") + names(MASSES, prefix="F2_M"))
    given = Schema(names(MASSES[1:], 1.001, "F1_M") + names(MASSES, 1.001, "F2_M"))
    matched = match_cohort(cohort_with(given), known, known.markers[1:])
    np.testing.assert_array_equal(values(matched)[0], [np.nan, *range(15)])
    np.testing.assert_allclose(matched.matches["shift_ppm"], [1000] * 15, atol=20)
    with pytest.raises(InputError, match=r"'F1_M2800.4', but no peak lies there after a mass shift of \+0.10"):
        match_cohort(cohort_with(given), known, known.markers)


def test_a_name_that_is_equal_by_accident_is_not_believed():
    known = Schema(names([*MASSES, 9000.0, 9009.0]))
    given = Schema(names([*MASSES, 9000.0, 9009.0], 1.001))
    assert "M9009.0" in given.markers
    np.testing.assert_array_equal(values(match_cohort(cohort_with(given), known, known.markers))[0], range(10))


def test_a_column_renamed_by_hand_is_believed():
    known = names(MASSES)
    assert match_masses(known, known[:1] + names(MASSES[1:], 1.001)).partners[known[0]] == known[0]


def test_a_neighbour_does_not_stand_in_for_an_absent_peak():
    known = names(MASSES)
    assert match_masses(known, (*known[1:], "M2800.6")).partners == {name: name for name in known[1:]}


def test_an_ambiguous_marker_is_refused_only_if_needed():
    known = Schema(names(MASSES))
    cohort = cohort_with(Schema(names([2800.34, 2800.46, *MASSES[1:]], 1.001, decimals=2)))
    with pytest.raises(InputError, match=r"'M2800.4' is ambiguous .* M2803.14 and M2803.26"):
        match_cohort(cohort, known, known.markers)
    np.testing.assert_array_equal(values(match_cohort(cohort, known, known.markers[1:]))[0], [np.nan, *range(2, 9)])


@pytest.mark.parametrize(
    "columns", [names(MASSES, 1.02), names(MASSES[:1], 1.001), names(MASSES, 1.001) + names(MASSES, 0.996)]
)
def test_no_match_without_one_clear_shift(columns):
    with pytest.raises(InputError, match="no one mass shift"):
        match_cohort(cohort_with(Schema(columns)), Schema(names(MASSES)), names(MASSES[:1]))


def test_evenly_spaced_bins_keep_their_names():
    known, columns = names(range(2000, 4000), decimals=0), names(range(2010, 4020), decimals=0)
    assert match_masses(known, columns).partners == {name: name for name in known[10:]}


def test_a_hundred_thousand_peaks():
    masses = np.unique(np.random.default_rng(0).uniform(2000, 50000, 100_000).round(4))
    truth = dict(zip(names(masses, decimals=4), names(masses, 1.001, decimals=4), strict=True))
    partners = match_masses(list(truth), list(truth.values())).partners
    assert partners.items() <= truth.items()
    assert len(partners) > 50_000


@pytest.mark.parametrize(
    ("shift", "decimals", "jitter", "drift", "lost", "least_share"),
    [
        (0.001, 3, 0, 0, 0, 1),
        (-0.001, 1, 0, 0, 10, 0.95),
        (0.001, 0, 0, 0, 10, 0.8),
        (-0.001, 1, 5e-5, 0, 10, 0.8),
        (0, 2, 5e-5, 0, 10, 0.8),
        (0.001, 1, 3e-4, 0, 10, 0.3),
        (0.001, 2, 0, 0.002, 0, 0),
    ],
)
def test_real_peaks_match_rightly_or_not_at_all(public_data, shift, decimals, jitter, drift, lost, least_share):
    known = pd.read_csv(public_data / "seldi-prostate/peaks.csv", nrows=0).filter(regex=r"^M\d").columns.tolist()
    masses = np.array([float(name[1:]) for name in known])
    assert len(known) == 779
    for seed in range(5):
        rng = np.random.default_rng(seed)
        moved = masses * (1 + shift + jitter * rng.normal(size=779) + drift * np.log(masses / np.median(masses)))
        truth = dict(zip(known, names(moved, decimals=decimals), strict=True))
        extra = names(rng.uniform(2000, 20000, lost), decimals=decimals)
        partners = match_masses(known, list({*rng.permutation(list(truth.values()))[lost:].tolist(), *extra})).partners
        assert partners.items() <= truth.items()
        assert len(partners) >= least_share * 779
