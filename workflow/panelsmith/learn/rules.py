"""Fitted decision rules on a design matrix, as model.json stores them. Above 0, a rule's own call is a case.

The scoring kernels check no bounds. So a rule whose arrays do not fit together, as from a damaged file, raises
ValueError when it is made, and one that does not fit the matrix raises it when it scores.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from panelsmith.arrays import Floats, Ints
from panelsmith.learn import scoring
from panelsmith.learn.scoring import LEAF


class Rule(Protocol):
    def score(self, x: Floats, /) -> Floats:
        """One score for each row of a (patients, columns) matrix, whatever the other rows are."""


@dataclass(frozen=True, eq=False)
class Linear:
    """`stabilised` says that the plain fit did not exist, and that Firth's or a shrunk one stands in."""

    intercept: float
    coefficients: Floats
    stabilised: bool = False
    kind: Literal["linear"] = "linear"

    def __post_init__(self) -> None:
        _require(self.coefficients.ndim == 1)

    def score(self, x: Floats, /) -> Floats:
        _require(x.shape[1] == len(self.coefficients))
        return scoring.linear_scores(_dense(x), float(self.intercept), _dense(self.coefficients))


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Linear in the columns' normal scores. `knots` holds each column's values at the scores −2.25, −1.5, ..., 2.25."""

    intercept: float
    knots: Floats
    coefficients: Floats
    kind: Literal["normal-scores"] = "normal-scores"

    def __post_init__(self) -> None:
        _require(self.knots.shape == (*self.coefficients.shape, len(scoring.NORMAL_KNOTS)) and self.knots.ndim == 2)

    def score(self, x: Floats, /) -> Floats:
        _require(x.shape[1] == len(self.coefficients))
        return Linear(self.intercept, self.coefficients).score(scoring.normal_scores(_dense(x.T), self.knots).T)


@dataclass(frozen=True, eq=False)
class Quadratic:
    """intercept + x · coefficients + x · products · x. `stabilised` says that the covariances were shrunk."""

    intercept: float
    coefficients: Floats
    products: Floats
    stabilised: bool = False
    kind: Literal["quadratic"] = "quadratic"

    def __post_init__(self) -> None:
        _require(self.coefficients.ndim == 1 and self.products.shape == 2 * self.coefficients.shape)

    def score(self, x: Floats, /) -> Floats:
        _require(x.shape[1] == len(self.coefficients))
        return scoring.quadratic_scores(_dense(x), self.intercept, self.coefficients, self.products)


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """intercept + the sum of weight × exp(−gamma × |x − vector|²). Each vector is a training patient's row."""

    intercept: float
    vectors: Floats
    weights: Floats
    gamma: float
    kind: Literal["support-vectors"] = "support-vectors"

    def __post_init__(self) -> None:
        _require(self.weights.ndim == 1 and len(self.vectors) == len(self.weights) and self.gamma > 0)

    def score(self, x: Floats, /) -> Floats:
        # JSON forgets the width of an empty matrix. Any other width that is wrong fails here.
        vectors = self.vectors.reshape(len(self.weights), x.shape[1])
        return scoring.support_vector_scores(_dense(x.T), self.intercept, vectors, self.weights, self.gamma)


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in depth-first order, with an entry each in every array.

    A patient whose value in the node's column exceeds its threshold goes on to the node that `above` names, and any
    other to the next node. A leaf has −1 as its column and in `above`, and gives its patients its entry in `scores`.
    """

    columns: Ints
    thresholds: Floats
    above: Ints
    scores: Floats
    kind: Literal["tree"] = "tree"

    def __post_init__(self) -> None:
        size = self.scores.size
        _require(size > 0 and self.columns.shape == self.thresholds.shape == self.above.shape == (size,))
        _require(self.scores.ndim == 1)
        for node, (column, above) in enumerate(zip(self.columns.tolist(), self.above.tolist(), strict=True)):
            _require(column == LEAF or (column >= 0 and node + 1 < above < size))

    def score(self, x: Floats, /) -> Floats:
        _require(max(self.columns.tolist()) < x.shape[1])
        return scoring.tree_scores(_dense(x), self.columns, self.thresholds, self.above, self.scores)


@dataclass(frozen=True, eq=False)
class Stumps:
    """Each stump adds its vote to the intercept where its column exceeds its threshold, and subtracts it elsewhere."""

    intercept: float
    columns: Ints
    thresholds: Floats
    votes: Floats
    kind: Literal["stumps"] = "stumps"

    def __post_init__(self) -> None:
        _require(self.columns.shape == self.thresholds.shape == self.votes.shape == (self.votes.size,))
        _require(min(self.columns.tolist(), default=0) >= 0)

    def score(self, x: Floats, /) -> Floats:
        _require(max(self.columns.tolist(), default=LEAF) < x.shape[1])
        return scoring.stump_scores(_dense(x), self.intercept, self.columns, self.thresholds, self.votes)


StoredRule = Linear | NormalScores | Quadratic | SupportVectors | Tree | Stumps


def _require(fits: bool) -> None:
    if not fits:
        raise ValueError("the rule's arrays do not fit each other, or the model's columns")


def _dense(values: Floats) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float64)
