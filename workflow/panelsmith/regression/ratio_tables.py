"""What each model's call and score say beyond the covariates, and the multivariable fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.cohort import Cohort
from panelsmith.evaluation_sets import EvaluationSet
from panelsmith.findings import Findings
from panelsmith.learn.model import Predictor
from panelsmith.messages import Note, listing
from panelsmith.metrics.association import ChiSquare
from panelsmith.metrics.likelihoods import count_events
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.proportional_hazards import proportional_hazards
from panelsmith.metrics.ratios import EXPLAINED, Ratio, not_estimable
from panelsmith.metrics.variables import batch_codes, values_of
from panelsmith.names import ADJUSTED, ALL_FEATURES, BASELINE, COMPLETE, GROUP, PANEL, RATIOS, SCORE, UNADJUSTED
from panelsmith.predictions import NO_CALL
from panelsmith.regression.added_value import TOO_FEW, added_z, one_sided
from panelsmith.regression.adjusted import Adjusters, Pooled, beyond
from panelsmith.regression.limits import FEW_EVENTS_PER_VARIABLE
from panelsmith.regression.rows import ALONE, Row
from panelsmith.regression.terms import MarkerScales, joined, readable_unit

NON_PROPORTIONAL = 0.05
CHECKED_IMPUTATIONS = 5
TREND = "its linear trend; the fit also allows for its curve"


class _Term(NamedTuple):
    """A row of the table, and its `column` in the fit. One with an `obstacle` has none."""

    name: str
    column: int = -1
    obstacle: str = ""
    note: str = ""


class Added(NamedTuple):
    """A test of added value, as a row of `performance`."""

    model: str
    cohort: str
    metric: str
    value: float
    note: str


@dataclass(frozen=True, eq=False)
class Regressions:
    """The fits in one cohort. Each adds to `rows`, and some to `checks` of proportional hazards or `added`."""

    among: EvaluationSet
    adjusters: Adjusters
    ties: Ties
    rows: list[Row] = field(default_factory=list)
    checks: dict[str, list[tuple[str, ChiSquare]]] = field(default_factory=dict)
    added: list[Added] = field(default_factory=list)

    def of_models(self, models: Mapping[str, Predictor]) -> None:
        cohort, adjusters, alone = self.adjusters.cohort, self.adjusters, list[Row]()
        for name, model in models.items():
            said = model.predict(cohort.features)
            called, gaps = said.call != NO_CALL, said.n_imputed > 0
            calls, none = said.score > model.threshold, np.empty((1, len(cohort), 0))
            self._call(name, UNADJUSTED, called, gaps, calls, none, ())
            self._score(name, UNADJUSTED, called, gaps, said.score[None], none)
            # The clinical model is the covariates, so there is nothing to adjust it for.
            if name == BASELINE or not adjusters.covariates:
                continue
            baseline = models.get(BASELINE)
            imputed = adjusters.imputed(model, baseline)
            alone, x = alone or self._covariates_alone(adjusters.design(imputed.codes)), adjusters.beside_score(imputed)
            clinical = baseline.score(cohort.features) if baseline else np.zeros(len(cohort))
            beside, features = adjusters.beside_calls(imputed.codes, clinical)
            for analysis, patients, count in self._analyses(called, gaps):
                self._call(name, analysis, patients, gaps, calls, beside[:count], features)
                self.rows.extend(row._replace(model=name) for row in alone if row.analysis == analysis)
                self._score(name, analysis, patients, gaps, imputed.scores[:count], x[:count])
            if baseline and baseline.names and not self.among.optimistic:
                for metric, z in added_z(adjusters, imputed, baseline.names).items():
                    self.added.append(
                        Added(name, self.among.name, metric, one_sided(z), TOO_FEW if np.isnan(z) else "")
                    )

    def of_panel(self, scales: MarkerScales) -> None:
        terms = [
            f"{name} (per SD{'' if np.isnan(shift) else ' of log'})"
            for name, shift in zip(scales.names, scales.shift, strict=True)
        ]
        self._multivariable(PANEL, scales.names, terms, scales.values(self.adjusters.cohort.features).T)

    def of_all(self, scales: MarkerScales, training: Cohort) -> None:
        """In their own units."""
        cohort, size = self.adjusters.cohort, len(scales.names) + len(self.adjusters.covariates)
        if size > (events := count_events(cohort)):
            ratio = not_estimable(f"more features ({size:,}) than events ({events:,})")
            self.rows.append(
                Row(
                    ALL_FEATURES,
                    self.among.name,
                    ADJUSTED,
                    "every feature",
                    *ratio[:4],
                    len(cohort),
                    events,
                    note=ratio.note,
                )
            )
            return
        units = [readable_unit(name, values_of(training, name)) for name in scales.names]
        plain = scales._replace(shift=np.full(len(units), np.nan), sd=np.array([unit for _, unit in units]))
        self._multivariable(ALL_FEATURES, scales.names, [term for term, _ in units], plain.values(cohort.features).T)

    def _multivariable(self, model: str, markers: Sequence[str], names: Sequence[str], values: Floats) -> None:
        cohort, covariates = self.adjusters.cohort, self.adjusters.design(self.adjusters.impute(values))
        missing = np.isnan(cohort.features.matrix(markers))
        terms = [
            *self._covariate_terms(curves=True),
            *(_Term(name, covariates.shape[-1] + j) for j, name in enumerate(names)),
        ]
        x, gaps = joined(covariates, values), np.asarray(missing[:, ~missing.all(axis=0)].any(axis=1))
        for analysis, patients, count in self._analyses(np.ones(len(cohort), dtype=np.bool_), gaps):
            pooled = self._fit(model, analysis, patients, gaps, x[:count, patients], terms)
            if analysis == ADJUSTED:
                self._check(model, pooled, [*self.adjusters.features, *markers])

    def _analyses(self, patients: Bools, gaps: Bools) -> Iterator[tuple[str, Bools, int | None]]:
        """Each adjusted analysis, with its patients and how many imputations it takes."""
        yield ADJUSTED, patients, None
        complete = patients & ~gaps & ~self.adjusters.lacking
        if complete.any() and (complete != patients).any():
            yield COMPLETE, complete, 1

    def _covariates_alone(self, x: Floats) -> list[Row]:
        """Beside a model that holds a covariate, its own ratio would be what the model left of it."""
        apart, nobody = replace(self, rows=[]), np.zeros(x.shape[1], dtype=np.bool_)
        width = sum(len(each.terms) for each in self.adjusters.covariates)
        terms = [term._replace(note=ALONE) for term in self._covariate_terms(curves=False)]
        for analysis, patients, count in self._analyses(~nobody, nobody):
            apart._fit(BASELINE, analysis, patients, nobody, x[:count, patients, :width], terms)
        return apart.rows

    def _call(
        self, model: str, analysis: str, patients: Bools, gaps: Bools, calls: Bools, x: Floats, features: Sequence[str]
    ) -> None:
        calls, x = calls[patients], x[:, patients]
        empty = (
            ("all calls are alike" if self.adjusters.cohort.time is None else "a risk group is empty")
            if calls.all() or not calls.any()
            else ""
        )
        term = _Term(GROUP, x.shape[-1], empty)
        pooled = self._fit(model, analysis, patients, gaps, joined(x, calls[..., None].astype(np.float64)), [term])
        # The assumption is checked once for each model: in the fullest fit of its risk group.
        if analysis != COMPLETE:
            self._check(model, pooled, [*features, GROUP])

    def _score(self, model: str, analysis: str, patients: Bools, gaps: Bools, scores: Floats, x: Floats) -> None:
        scores, x = scores[:, patients], x[:, patients]
        own = beyond(scores, x) if patients.any() else scores
        term = _Term(SCORE, x.shape[-1], EXPLAINED if x.size and not own.any() else "")
        self._fit(model, analysis, patients, gaps, joined(x, own[..., None]), [term])

    def _covariate_terms(self, *, curves: bool) -> Iterator[_Term]:
        curved, column = {each.name for each in self.adjusters.covariates if curves and each.curves.size}, 0
        for covariate in self.adjusters.every:
            for name in covariate.terms:
                yield _Term(name, column, covariate.obstacle, TREND if covariate.name in curved else "")
                column += not covariate.obstacle

    def _fit(
        self, model: str, analysis: str, patients: Bools, gaps: Bools, x: Floats, terms: Sequence[_Term]
    ) -> Pooled:
        cohort = self.adjusters.cohort.take(patients)
        pooled = Pooled.of(cohort, x, self.ties)
        imputed = patients & (gaps if analysis == UNADJUSTED else gaps | self.adjusters.lacking)
        for term in terms:
            ratio: Ratio = not_estimable(term.obstacle) if term.obstacle else pooled.ratio(term.column)
            row = Row(
                model,
                self.among.name,
                analysis,
                term.name,
                *ratio[:4],
                n=len(cohort),
                events=int(cohort.case.sum()),
                events_per_variable=count_events(cohort) / pooled.terms if pooled.terms else np.nan,
                imputed=int(imputed.sum()),
                imputations=len(x) if len(x) > 1 else 0,
                strata=len(np.unique(batch_codes(cohort))),
                method=pooled.method,
                optimistic=self.among.optimistic and (model == PANEL or term.name in (GROUP, SCORE)),
                note=ratio.note or term.note,
            )
            self.rows.append(row)
        return pooled

    def _check(self, model: str, pooled: Pooled, features: Sequence[str]) -> None:
        """Each test is the median of a few imputations'."""
        tests: dict[str, list[ChiSquare]] = {}
        for fit in pooled.fits[:CHECKED_IMPUTATIONS]:
            for term, test in proportional_hazards(pooled.cohort, fit, features):
                tests.setdefault(term, []).append(test)
        self.checks[model] = [(term, sorted(each)[len(each) // 2]) for term, each in tests.items()]


def ratio_tables(done: Sequence[Regressions], nested: Sequence[Row], analysis: str) -> Findings:
    """`cox` and `proportional_hazards`, or `logistic`. docs/tables.md has their columns."""
    rows = [*(row for each in done for row in each.rows), *nested]
    hazards = pd.DataFrame(
        [
            (model, each.among.name, term, *test)
            for each in done
            for model, own in each.checks.items()
            for term, test in own
        ],
        columns=["model", "cohort", "term", *ChiSquare._fields],
    )
    table, (name, column) = pd.DataFrame(rows, columns=Row._fields), RATIOS[analysis]
    tables = {name: table.rename(columns={"ratio": column}), "proportional_hazards": hazards}
    if added := [row for each in done for row in each.added]:
        tables["performance"] = pd.DataFrame(added)
    return Findings(tables, tuple(_notes(table, hazards, analysis)))


def _notes(table: pd.DataFrame, hazards: pd.DataFrame, analysis: str) -> Iterator[Note]:
    def fits(table: pd.DataFrame) -> str:
        spelt = {ALL_FEATURES: "the fit of all features", PANEL: "the panel's multivariable fit"}
        named = table.drop_duplicates(["cohort", "model"]).replace({"model": spelt})
        return "; ".join(f"{listing(rows.model)} in {cohort}" for cohort, rows in named.groupby("cohort", sort=False))

    kind, events = ("Cox", "events") if analysis == "prognosis" else ("logistic", "patients of the smaller class")
    fitted = table[table.ratio.notna() & (table.analysis != COMPLETE)]
    if len(few := fitted[fitted.events_per_variable < FEW_EVENTS_PER_VARIABLE]):
        yield Note(
            f"Some {kind} fits have fewer than {FEW_EVENTS_PER_VARIABLE} {events} for each term, so their ratios are "
            f"unstable and tend to be too far from 1: {fits(few)}."
        )
    if len(firth := fitted[fitted.method == "Firth"]):
        yield Note(f"Some {kind} fits have no usable ordinary estimate, and use Firth's penalty: {fits(firth)}.")
    if len(changing := hazards[hazards.term.isin([GROUP, "GLOBAL"]) & (hazards.p < NON_PROPORTIONAL)]):
        yield Note(
            f"In some Cox fits the hazards do not look proportional (p < {NON_PROPORTIONAL}), so read their hazard "
            f"ratios as averages over follow-up: {fits(changing)}."
        )
