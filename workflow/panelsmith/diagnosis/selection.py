"""Forward and stepwise logistic selection, as SAS PROC LOGISTIC does it. See docs/selection.md."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints
from panelsmith.cohort import Features
from panelsmith.config.methods import Selection
from panelsmith.diagnosis.chi_squares import score_chi_squares, wald_chi_squares
from panelsmith.diagnosis.matched_sets import within_sets
from panelsmith.learn.logistic import fit_design, signed_weights
from panelsmith.learn.preprocess import fit_preprocessor

# Chi-squares this close, relatively, are tied. Rounding then never decides between a marker and its rescaled copy.
TIE_TOLERANCE = 1e-6


class Step(NamedTuple):
    """`firth` says that the model in which the marker was tested had no maximum likelihood fit."""

    action: Literal["enter", "remove"]
    marker: str
    chi2: float
    firth: bool

    @property
    def p(self) -> float:
        return math.erfc(math.sqrt(self.chi2 / 2))


class Path(NamedTuple):
    """A panel, in order of entry, and the steps that led to it."""

    panel: tuple[str, ...]
    steps: tuple[Step, ...]


class Panels(NamedTuple):
    forward: tuple[str, ...]
    stepwise: tuple[str, ...]
    common: tuple[str, ...]


class Selector:
    """Selection among `candidates` on one set of patients. The two searches share every model that both visit."""

    def __init__(
        self,
        features: Features,
        case: Bools,
        candidates: Sequence[str],
        settings: Selection,
        groups: Ints | None = None,
    ) -> None:
        cases = int(np.count_nonzero(case))
        self.cap = min(settings.max_markers, cases - 1, len(case) - cases - 1, len(candidates))
        self._settings = settings
        self._names = tuple(sorted(candidates))
        self._x = fit_preprocessor(features, self._names).transform(features)
        self._weights = signed_weights(case, class_weights=settings.class_weights)
        if groups is not None:
            self._x, shares = within_sets(self._x, case, groups)
            self._weights *= shares
        self._models: dict[frozenset[str], _Model] = {}

    @cached_property
    def forward(self) -> Path:
        return self._search(stay=1.0)

    @cached_property
    def stepwise(self) -> Path:
        return self._search(stay=self._settings.stay)

    @property
    def panels(self) -> Panels:
        forward, stepwise = self.forward.panel, self.stepwise.panel
        return Panels(forward, stepwise, tuple(marker for marker in forward if marker in stepwise))

    def _search(self, stay: float) -> Path:
        panel: list[str] = []
        steps: list[Step] = []
        visited = set()
        while len(panel) < self.cap and frozenset(panel) not in visited:
            visited.add(frozenset(panel))
            entry = self._model(panel).entry
            if entry is None or entry.p > self._settings.enter:
                break
            panel.append(entry.marker)
            steps.append(entry)
            while stay < 1 and panel and (removal := self._model(panel).removal).p > stay:
                panel.remove(removal.marker)
                steps.append(removal)
            if entry.marker not in panel:
                break
        return Path(tuple(panel), tuple(steps))

    def _model(self, panel: list[str]) -> "_Model":
        markers = frozenset(panel)
        if markers not in self._models:
            # More markers never undo a separation.
            separated = any(model.firth and known < markers for known, model in self._models.items())
            self._models[markers] = _Model(self._x, self._names, markers, self._weights, separated=separated)
        return self._models[markers]


class _Model:
    """The fit of some `markers`, with the best one to add and to remove. A tie favours the earlier name."""

    def __init__(
        self, x: Floats, names: tuple[str, ...], markers: frozenset[str], weights: Floats, *, separated: bool
    ) -> None:
        self._x, self._names = x, names
        self._columns = sorted(map(names.index, markers))
        self._design = np.ones((len(markers) + 1, len(x)))
        self._design[1:] = x.take(self._columns, axis=1).T
        self._fit, self.firth = fit_design(self._design, weights, separated=separated)

    @cached_property
    def entry(self) -> Step | None:
        """None when every candidate is a combination of the markers in the model."""
        chi2 = score_chi_squares(self._x, self._design, self._fit.root, self._fit.residual, self._fit.variance)
        largest = chi2.max()
        if largest < 0:
            return None
        best = (chi2 >= largest * (1 - TIE_TOLERANCE)).argmax()
        return Step("enter", self._names[best], float(chi2[best]), self.firth)

    @cached_property
    def removal(self) -> Step:
        chi2 = wald_chi_squares(self._fit.coefficients, self._fit.root)[1:].tolist()
        tied = min(chi2) * (1 + TIE_TOLERANCE)
        worst = max(term for term, value in enumerate(chi2) if value <= tied)
        return Step("remove", self._names[self._columns[worst]], chi2[worst], self.firth)
