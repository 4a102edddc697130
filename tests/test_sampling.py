import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from panelsmith.sampling import fold_splits, generator, holdout_splits, shuffle_within

STRATA = st.lists(st.integers(-1, 2), min_size=5, max_size=60).map(np.array)


@given(STRATA, st.floats(0.1, 0.9))
def test_a_holdout_takes_the_rounded_share_of_each_class(strata, fraction):
    splits = holdout_splits(strata, fraction, 7, generator(1))
    for stratum in set(strata):
        assert set(splits[:, strata == stratum].sum(axis=1)) == {round(fraction * (strata == stratum).sum())}


@given(STRATA)
def test_folds_test_everyone_once_and_share_each_class_evenly(strata):
    tests = ~fold_splits(strata, 5, generator(1))
    assert (tests.sum(axis=0) == 1).all()
    assert all(np.ptp(tests[:, strata == stratum].sum(axis=1)) <= 1 for stratum in set(strata))


@given(STRATA)
def test_a_shuffle_stays_within_groups(groups):
    order = shuffle_within(groups, generator(1))
    assert sorted(order) == list(range(len(groups)))
    assert (groups[order] == groups).all()


def test_each_seed_and_purpose_has_its_own_stream():
    draws = [generator(*key).random() for key in [(1, "a"), (1, "a"), (2, "a"), (1, "b"), (1, "a", 1)]]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 4


GROUPED = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 12)), min_size=5, max_size=60).map(np.array)


@given(GROUPED)
def test_no_split_parts_a_group(rows):
    strata, groups = rows.T
    for split in (*holdout_splits(strata, 0.6, 5, generator(1), groups), *fold_splits(strata, 3, generator(1), groups)):
        assert not set(groups[split]) & set(groups[~split])


@given(GROUPED)
def test_a_shuffle_moves_whole_groups_and_keeps_the_blocks(rows):
    blocks, groups = rows.T
    order = shuffle_within(blocks, generator(1), groups)
    assert sorted(order) == list(range(len(groups)))
    assert (blocks[order] == blocks).all()
    assert len(set(zip(groups, groups[order], strict=True))) == len(set(groups))


def test_every_arrangement_of_two_pairs_is_drawn():
    rng, groups = generator(1), np.array([7, 3, 7, 3])
    assert len({tuple(shuffle_within(np.zeros(4, dtype=int), rng, groups)) for _ in range(200)}) == 8
