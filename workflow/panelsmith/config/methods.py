"""Settings of the statistical methods. Where a source paper gives a number, it is the default."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from panelsmith.config.base import LARGEST_COUNT, Level, Name, Settings, Share, Text, one_will_do

BUILT_IN_CLASSIFIERS = ("logistic", "svm", "lda", "qda", "network", "tree", "boosting")
PANELS = ("forward", "stepwise", "common", "compact")
# Of σ, and of C. The search costs its square.
LARGEST_GRID = 401


class Screen(Settings):
    fdr: Level = 0.05
    """The false discovery rate of the Wilcoxon screen. 1 lets every marker through."""


class Selection(Settings):
    enter: Level = 0.05
    """A marker enters while the p-value of its score chi-square is at most this."""
    stay: Level = 0.05
    """In stepwise selection, a marker leaves when the p-value of its Wald chi-square is above this."""
    class_weights: bool = True
    """Weight the smaller class up to the size of the larger, in selection and in the `logistic` classifier."""
    max_markers: Annotated[int, Field(ge=1, le=LARGEST_COUNT)] = 20
    """The largest panel. A panel also stays below the size of the smaller class."""


class Compact(Settings):
    max_markers: Annotated[int, Field(ge=1, le=50)] = 10
    """The largest `compact` panel."""


class Classifier(Settings):
    name: Name
    """The classifier's name in the tables."""
    estimator: Annotated[str | None, Field(alias="class")] = None
    """The path of a scikit-learn classifier, such as `sklearn.naive_bayes.GaussianNB`."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Its parameters."""

    @model_validator(mode="after")
    def _sane_counts(self) -> Self:
        """scikit-learn starts the name of a count with n_, as in n_estimators."""
        for key, value in self.params.items():
            if key.startswith("n_") and isinstance(value, int) and value > LARGEST_COUNT:
                raise ValueError(f"has {key}: {value}. Lower it to {LARGEST_COUNT} or less")
        return self


class Holdout(Settings):
    iterations: Annotated[int, Field(ge=2, le=LARGEST_COUNT)] = 1000
    """The number of random splits at each training fraction."""
    train_fractions: Annotated[tuple[Share, ...], Field(min_length=1, max_length=100), one_will_do(Share)] = (
        0.4,
        0.6,
        0.8,
    )
    """The shares of each class that train. The largest gives the nested headline."""


class Cutoffs(Settings):
    alpha: Share = 0.01
    """The significance level of the univariate table."""
    fixed: dict[Text, float] = Field(default_factory=dict)
    """Cutoffs that are given, not learnt, as `{age: 65}`. A value at or above its cutoff is high."""


class Grid(Settings):
    low: Annotated[float, Field(ge=-20)] = -10
    """The smallest log2 σ and log2 C."""
    high: Annotated[float, Field(le=15)] = 10
    """The largest."""
    step: PositiveFloat = 0.5
    """The step between them."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"`low` ({self.low:g}) is above `high` ({self.high:g}). Swap them.")
        if self.step < (finest := (self.high - self.low) / (LARGEST_GRID - 1)):
            raise ValueError(f"has over {LARGEST_GRID} values of σ and of C. Raise `step` to {finest:g} or more.")
        return self


class Elimination(Settings):
    retune: Literal["step", "candidate"] = "step"
    """`step` scores candidates at the current σ and C and tunes the survivor. `candidate` tunes each one."""
    grid: Grid = Field(default_factory=Grid)
    """The values of σ and C to search."""
    false_negative_cost: Annotated[int, Field(ge=1, le=1000)] = 2
    """How many false positives a missed high-risk patient counts as, for `svm2`."""
    max_patients: Annotated[int, Field(ge=20, le=4000)] = 500
    """Above this many labelled patients the search runs on a stratified subsample. The final fit uses everyone."""


class Nested(Settings):
    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    """How many times the cross-validation of the training cohort is repeated."""


class Cox(Settings):
    ties: Literal["efron", "breslow"] = "efron"
    """How the Cox tables treat tied times."""


class Evidence(Settings):
    prevalence: Share | None = None
    """The share of cases, or of events by the horizon, at which PPV and NPV are also given."""
    specificity: Share = 0.9
    """The specificity at which sensitivity is read off the ROC curve."""
    bootstrap: Annotated[int, Field(ge=100, le=LARGEST_COUNT)] = 1000
    """The number of resamples behind a bootstrap interval."""
