from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kruskal, spearmanr
from sklearn.decomposition import PCA

from panelsmith.regression import members
from panelsmith.regression.components import components
from panelsmith.regression.terms import MarkerScales
from tests.cohorts import cohort_of, diagnosis_cohort, features_of
from tests.prognosis.test_survival import clinical_cohort


@pytest.mark.parametrize("markers", [20, 150])
def test_components_agree_with_scikit_learn_and_find_the_batch_and_the_outlier(markers):
    rng, batch = np.random.default_rng(0), np.repeat(["a", "b"], 40)
    x = rng.normal(size=(80, markers))
    x[40:, : markers // 2] += 3
    x[7, markers // 2 :] += 4 * np.resize([1, -1], markers // 2)
    cohort = cohort_of(x, np.arange(80) % 2, batch=batch)
    scales = MarkerScales.of(cohort, cohort.features.schema.markers)
    tables = components(cohort, scales, features_of(x[:2]), None).tables
    oracle, scores = PCA(2, svd_solver="full").fit(x / x.std(axis=0)), tables["component_scores"]
    assert tables["components"].variance.tolist() == pytest.approx(oracle.explained_variance_ratio_)
    placed = scores[["pc1", "pc2"]].to_numpy()
    assert np.abs(placed[:80]) == pytest.approx(np.abs(oracle.transform(x / x.std(axis=0))))
    assert placed[scores.qc] == pytest.approx(placed[:2])
    assert scores.id[scores.outlier].tolist() == ["p00007"]
    assert tables["components"].between_batches[0] > 0.9 > 0.05 > tables["components"].between_outcomes[0]


def test_relations_agree_with_scipy_and_rows_in_groups_are_not_tested():
    cohort = clinical_cohort(0)
    marker, age, stage = cohort.features.matrix(["m000", "age", "stage"]).T
    rows = members.relations(cohort, ["m000"]).set_index("level")
    assert rows.loc["", ["rho", "p"]].tolist() == pytest.approx(spearmanr(marker, age, nan_policy="omit"))
    assert rows.p["II"] == pytest.approx(kruskal(*(marker[stage == code] for code in range(3))).pvalue)
    assert rows["median"]["III"] == pytest.approx(np.median(marker[stage == 2]))
    assert members.relations(replace(cohort, groups=np.arange(120) // 2), ["m000"]).p.isna().all()


def test_nothing_describes_fewer_than_five_patients():
    cohort = diagnosis_cohort(0, cases=4, controls=19)
    values = members.distributions(cohort, ["m000"], None).set_index("group")
    assert values["median"].isna().to_dict() == {"all": False, "positive": True, "negative": False}
    marker = cohort.features.matrix(["m000"])[:, 0]
    bands = members.profiles(cohort, ["m000"], marker, None)
    assert bands.n.tolist() == [6, 6, 6, 5]
    assert bands.percentile[0] == pytest.approx(100 * 3 / 23)
    assert bands.observed @ bands.n == pytest.approx(4)
