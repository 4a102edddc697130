import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from scipy.stats import percentileofscore, rankdata
from sklearn.impute import SimpleImputer

from panelsmith.learn.preprocess import MAX_KNOTS, Preprocessor, fit_preprocessor
from tests.cohorts import features_of


def fitted(x, **options):
    features = features_of(x)
    return fit_preprocessor(features, features.schema.names, **options)


def untidy(seed, patients=60):
    """Skewed, mostly zero and graded markers, with gaps."""
    rng = np.random.default_rng(seed)
    x = np.exp(rng.normal(size=(patients, 3)))
    x[:, 1] *= np.arange(patients) % 10 == 0
    x[:, 2] = rng.integers(0, 4, patients)
    x[1:][rng.random((patients - 1, 3)) < 0.1] = np.nan
    return x


@given(st.integers(0, 1000))
def test_agrees_with_scikit_learn(seed):
    x = untidy(seed)
    filled = SimpleImputer(strategy="median").fit_transform(x)
    expected = (filled - filled.mean(axis=0)) / filled.std(axis=0, ddof=1)
    assert fitted(x).transform(features_of(x)) == pytest.approx(expected)


@pytest.mark.parametrize("percentiles", [False, True])
def test_constant_and_empty_columns_become_zero(percentiles):
    x = np.array([[0.1, np.nan], [0.1, np.nan], [0.1, np.nan], [np.nan, np.nan]])
    assert not fitted(x, percentiles=percentiles).transform(features_of(x)).any()


@given(st.integers(0, 1000))
def test_knots_are_few_and_exact(seed):
    x = untidy(seed)
    for column, knots in zip(x.T, fitted(x, percentiles=True).knots.values(), strict=True):
        seen = column[~np.isnan(column)]
        assert len(knots.values) == min(MAX_KNOTS, len(set(seen)))
        assert (knots.values[0], knots.values[-1]) == (seen.min(), seen.max())
        assert knots.percentiles == pytest.approx(percentileofscore(seen, knots.values, kind="mean"))


def test_percentiles_follow_the_ranks_and_level_off_beyond_training():
    x = np.exp(np.random.default_rng(1).normal(size=(500, 1)))
    preprocessor = fitted(x, percentiles=True)
    percentiles = preprocessor.transform(features_of(x))[:, 0] * preprocessor.scale + preprocessor.centre
    assert percentiles == pytest.approx(rankdata(x) / 5, abs=10)
    new = preprocessor.transform(features_of(np.array([[-1e9], [1e9], [np.nan]])))
    assert new[:, 0] * preprocessor.scale + preprocessor.centre == pytest.approx([0.1, 99.9, 50], abs=0.2)


@pytest.mark.parametrize("percentiles", [False, True])
@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_units_do_not_matter(percentiles, unit):
    x, new = untidy(1), untidy(2)
    expected = fitted(x, percentiles=percentiles).transform(features_of(new))
    assert fitted(x * unit, percentiles=percentiles).transform(features_of(new * unit)) == pytest.approx(expected)


def test_json_is_exact():
    x, adapter = untidy(3), TypeAdapter(Preprocessor)
    preprocessor = fitted(x, percentiles=True)
    loaded = adapter.validate_json(adapter.dump_json(preprocessor))
    assert np.array_equal(loaded.transform(features_of(x)), preprocessor.transform(features_of(x)))


def test_missing_and_unseen_levels_count_as_the_commonest():
    codes = np.array([[1.0], [1], [1], [0], [2], [np.nan]])
    features = features_of(codes, covariates=("stage",), levels={"stage": ("I", "II", "III")})
    preprocessor = fit_preprocessor(features.take(np.arange(6) < 4), ("stage",), percentiles=True)
    assert preprocessor.terms == ("stage: I",)
    assert preprocessor.transform(features)[:, 0].tolist() == [-0.5, -0.5, -0.5, 1.5, -0.5, -0.5]
    assert preprocessor.imputed(features)[:, 0].tolist() == [False] * 4 + [True] * 2
