"""Fitted decision rules on a design matrix, as model.json stores them. Above 0, a rule's own call is a case."""

from dataclasses import dataclass
from typing import Literal, Protocol

from panelsmith.arrays import Floats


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

    def score(self, x: Floats, /) -> Floats:
        return x @ self.coefficients + self.intercept
