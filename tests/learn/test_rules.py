import json

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from panelsmith.learn.rules import Linear, StoredRule
from panelsmith.learn.scoring import radial_basis

RULES = TypeAdapter(StoredRule)
X = np.array([[1.0, 2.0], [-1.0, 0.5]])
# Format 1 of each rule, with its scores for X worked out from the docstrings.
STORED = {
    "linear": ({"intercept": 1, "coefficients": [2, -1], "stabilised": False}, [1, -1.5]),
    "quadratic": (
        {"intercept": 1, "coefficients": [2, -1], "products": [[1, 0.5], [0.5, 0]], "stabilised": True},
        [4, -1],
    ),
    "support-vectors": (
        {"intercept": 1, "vectors": [[1, 2], [0, 0]], "weights": [2, -2], "gamma": 0.5},
        [3 - 2 * np.exp(-2.5), 1 + 2 * np.exp(-3.125) - 2 * np.exp(-0.625)],
    ),
    "tree": ({"columns": [1, -1, -1], "thresholds": [0.5, 0, 0], "above": [2, -1, -1], "scores": [0, -2, 3]}, [3, -2]),
    "stumps": ({"intercept": 1, "columns": [0, 1], "thresholds": [0, 0.5], "votes": [2, -0.5]}, [2.5, -0.5]),
}


def load(kind, **changes):
    return RULES.validate_json(json.dumps(STORED[kind][0] | changes | {"kind": kind}))


@pytest.mark.parametrize("kind", STORED)
def test_the_stored_format_keeps_its_meaning(kind):
    fields, scores = STORED[kind]
    assert load(kind).score(X) == pytest.approx(scores, abs=1e-14)
    assert json.loads(RULES.dump_json(load(kind))) == fields | {"kind": kind}
    assert load(kind).score(X[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("linear", {"coefficients": [[2, -1]]}),
        ("quadratic", {"products": [[1, 0.5]]}),
        ("support-vectors", {"weights": [2]}),
        ("support-vectors", {"gamma": -1}),
        ("tree", {"above": [0, -1, -1]}),
        ("tree", {"above": [3, -1, -1]}),
        ("tree", {"columns": [-2, -1, -1]}),
        ("tree", {"scores": [0]}),
        ("stumps", {"columns": [0, -1]}),
        ("stumps", {"votes": [1]}),
    ],
)
def test_a_damaged_rule_is_refused(kind, changes):
    with pytest.raises(ValidationError, match="do not fit"):
        load(kind, **changes)


@pytest.mark.parametrize("kind", STORED)
def test_too_few_columns_are_refused(kind):
    with pytest.raises(ValueError, match=r"do not fit|cannot reshape"):
        load(kind).score(X[:, :1])


def test_an_empty_panel_scores_its_intercept():
    assert Linear(0.5, np.empty(0)).score(np.empty((2, 0))).tolist() == [0.5, 0.5]


def test_votes_that_cancel_are_a_tie():
    rule = load("stumps", intercept=0.1, thresholds=[-9, -9], votes=[0.2, -0.3])
    assert rule.score(X).tolist() == [0, 0]


def test_the_radial_basis_is_the_exponential():
    distances = np.concatenate([[0, np.inf], np.geomspace(1e-9, 1e9, 20_000)])
    out = np.empty(len(distances))
    radial_basis(np.zeros(1), distances[None], 0.5, out)
    assert out == pytest.approx(np.exp(-0.5 * distances**2), rel=0, abs=1e-15)
