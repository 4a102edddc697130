"""Settings of the questions that are put to held-out scores. No model depends on them. See docs/questions.md."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from panelsmith.config.base import Name, OneOrMore, Settings, Text
from panelsmith.config.source import Outcome, Source, SurvivalOutcome

MOST_RISK_GROUPS = 5
# The keys of an outcome that only questions and the report read.
_ASKED = {"name", "other_horizons"}
ASKED_OF_OUTCOMES: dict[str, Any] = {"outcome": _ASKED, "cohorts": {"__all__": {"outcome": _ASKED}}}


class Signature(Settings):
    intercept: float = 0
    """The formula's constant."""
    coefficients: Annotated[dict[Text, float | dict[Text, float]], Field(min_length=1)]
    """For one unit of each column, or for its levels, as `{age: 0.03, stage: {II: 0.4, III: 0.9}}`."""
    link: Literal["none", "logit", "cloglog"] = "none"
    """What turns the score into a probability: of a case, or of the event by the leading horizon."""
    cutoff: float | None = None
    """A score above this is called a case, or high risk. It is on the scale of the score, not of the probability."""


class Questions(Source):
    endpoints: dict[Text, Outcome] = Field(default_factory=dict)
    """Other outcomes to judge the same scores against, each with the keys of `outcome`."""
    subgroups: OneOrMore = ()
    """Columns within whose levels the models are judged. A column of numbers is cut at its median."""
    treatment: Text | None = None
    """The column of treatment arms, whose effect is estimated in each risk group."""
    risk_groups: Annotated[int, Field(ge=2, le=MOST_RISK_GROUPS)] = 2
    """2 is the model's own call. More are groups of equal size in training, at bounds that are then frozen."""
    signatures: dict[Name, Signature] = Field(default_factory=dict)
    """Published formulas to judge beside the models, by name."""

    @model_validator(mode="after")
    def _apart_from_the_models(self) -> Self:
        never = [*filter(None, [self.treatment]), *self._endpoint_columns]
        if fitted := [name for name in never if _among(name, self.covariates)]:
            raise ValueError(
                f"'{fitted[0]}' is the treatment or an endpoint, so no score may be made from it. "
                "Remove it from 'covariates'"
            )
        # Only a column that a pattern would take for a marker is listed, so that no other makes the models refit.
        patterns = [] if self.samples else [pattern for pattern in self.markers if set(pattern) & set("*?[")]
        held = [*self.covariates, *self.exclude, *self.markers, self.batch or ""]
        carried = {
            name
            for name in (*never, *self.subgroups)
            if _matches(name, patterns) and not _matches(name, self.exclude) and not _among(name, held)
        }
        self.__dict__["carried"] = tuple(sorted(carried - set(self.outcome.columns if self.outcome else ())))
        return self

    @property
    def _endpoint_columns(self) -> list[str]:
        return [name for endpoint in self.endpoints.values() for name in endpoint.columns]

    @property
    def asked_columns(self) -> list[str]:
        """Those that are read as they stand, unlike the endpoints'."""
        terms = (name for signature in self.signatures.values() for name in signature.coefficients)
        return list(dict.fromkeys([*self.subgroups, *filter(None, [self.treatment]), *terms]))

    def endpoint(self, name: str) -> Outcome:
        """In the unit of the study's outcome, unless it has its own."""
        endpoint, own = self.endpoints[name], self.outcome
        if isinstance(endpoint, SurvivalOutcome) and isinstance(own, SurvivalOutcome) and not endpoint.unit:
            return endpoint.model_copy(update={"unit": own.unit})
        return endpoint


QUESTION_KEYS = tuple(key for key in Questions.model_fields if key not in Source.model_fields)


def _among(name: str, names: Iterable[str]) -> bool:
    return name.casefold() in map(str.casefold, names)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.casefold(), pattern.casefold()) for pattern in patterns)
