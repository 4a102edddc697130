"""The screen, the logistic selection and the SVM elimination as scikit-learn feature selectors.

Each runs the workflow's own code. In a `Pipeline` under cross-validation, the selection is repeated in every fold.
The larger of the two labels in `y` is the case, or high-risk, class. NaN is a missing value: selection gives it the
training median, and `transform` passes it on.
"""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from panelsmith.arrays import Bools
from panelsmith.cohort import Features, Schema
from panelsmith.config import methods
from panelsmith.config.study import Study
from panelsmith.diagnosis.screen import screen_markers
from panelsmith.diagnosis.selection import Panels, Selector
from panelsmith.learn.gaps import fill_gaps
from panelsmith.prognosis.search import search_features

_MAX_MISSING: float = Study.model_fields["max_missing"].default
_SEED: int = Study.model_fields["seed"].default
_SCREEN, _SELECTION, _ELIMINATION = methods.Screen(), methods.Selection(), methods.Elimination()


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        x, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan", ensure_min_samples=2)
        if (kind := type_of_target(y, input_name="y", raise_unknown=True)) != "binary":
            raise ValueError(f"Only binary classification is supported. The type of the target is {kind}.")
        self.classes_, labels = np.unique(np.asarray(y), return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class, and selection needs two.")
        # Ties go by name, so with named columns their order does not matter.
        names = np.array(getattr(self, "feature_names_in_", [f"x{column:07d}" for column in range(x.shape[1])]))
        order = np.argsort(names)
        self._column_of = np.argsort(order)
        features = Features.from_matrix(x[:, order], Schema(tuple(names[order].tolist())))
        features = fill_gaps(features, labels, "median", _MAX_MISSING)
        self.support_ = np.isin(names, list(self._select(features, labels == 1)))
        return self

    def _select(self, features: Features, case: Bools) -> Collection[str]:
        raise NotImplementedError

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class WilcoxonScreen(_Selector):
    """Keeps the features that pass the Wilcoxon test at a false discovery rate. Sets `pvalues_` and `qvalues_`."""

    def __init__(self, *, fdr: float = _SCREEN.fdr) -> None:
        self.fdr = fdr

    def _select(self, features: Features, case: Bools) -> Collection[str]:
        screened = screen_markers(features, case, methods.Screen(fdr=self.fdr))
        self.pvalues_, self.qvalues_ = screened.tests.p[self._column_of], screened.q[self._column_of]
        return [name for name, passed in zip(features.schema.markers, screened.selected, strict=True) if passed]


class LogisticSelection(_Selector):
    """Keeps the `forward`, `stepwise` or `common` panel of a logistic selection."""

    def __init__(
        self,
        *,
        panel: str = "forward",
        enter: float = _SELECTION.enter,
        stay: float = _SELECTION.stay,
        class_weights: bool = _SELECTION.class_weights,
        max_markers: int = _SELECTION.max_markers,
    ) -> None:
        self.panel = panel
        self.enter = enter
        self.stay = stay
        self.class_weights = class_weights
        self.max_markers = max_markers

    def _select(self, features: Features, case: Bools) -> Collection[str]:
        settings = self.get_params()
        if settings.pop("panel") not in Panels._fields:
            raise ValueError(f"panel must be one of {Panels._fields}, not {self.panel!r}.")
        candidates = features.usable(features.schema.markers, _MAX_MISSING)
        panels = Selector(features, case, candidates, methods.Selection(**settings)).panels
        return panels[Panels._fields.index(self.panel)]


class SVMElimination(_Selector):
    """Keeps the subset on which an RBF SVM has the lowest leave-one-out loss, `false_negative_cost` × FN + FP.

    Sets `steps_`, and `C_` and `gamma_`, which are tuned for that subset once it is standardised. The losses in
    `steps_` were minimised, so they do not measure performance.
    """

    def __init__(
        self,
        *,
        false_negative_cost: int = 1,
        retune: str = _ELIMINATION.retune,
        max_patients: int = _ELIMINATION.max_patients,
        random_state: int = _SEED,
    ) -> None:
        self.false_negative_cost = false_negative_cost
        self.retune = retune
        self.max_patients = max_patients
        self.random_state = random_state

    def _select(self, features: Features, case: Bools) -> Collection[str]:
        settings = methods.Elimination(**{k: v for k, v in self.get_params().items() if k != "random_state"})
        names, cost = features.usable(features.schema.markers, _MAX_MISSING), settings.false_negative_cost
        search = search_features("svm", features, case, names, settings, cost=cost, seed=self.random_state)
        self.steps_, self.C_, self.gamma_ = search.steps, search.c, search.gamma
        return search.best.kept
