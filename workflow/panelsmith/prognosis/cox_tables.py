"""The Cox tables: what each model's risk group and score say beyond the covariates, and the fit of all features."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools
from panelsmith.cohort import Cohort
from panelsmith.config.study import PrognosisStudy
from panelsmith.evaluation_sets import TRAINING, EvaluationSet
from panelsmith.findings import Findings
from panelsmith.messages import Note, listing
from panelsmith.metrics.association import ChiSquare
from panelsmith.metrics.cox import HazardRatio, fit_cox, not_estimable
from panelsmith.metrics.partial_likelihood import Ties
from panelsmith.metrics.proportional_hazards import proportional_hazards
from panelsmith.metrics.variables import batch_codes
from panelsmith.names import ALL_FEATURES, BASELINE, GROUP, SCORE
from panelsmith.predictions import NO_CALL, Prediction
from panelsmith.prognosis.terms import Term, feature_terms

FEW_EVENTS_PER_VARIABLE = 10
NON_PROPORTIONAL = 0.05
COX_COLUMNS = ["model", "cohort", "analysis", "term", *HazardRatio._fields[:-1], "n", "events", "events_per_variable"]
COX_COLUMNS += ["imputed", "strata", "method", "optimistic", "note"]


@dataclass(frozen=True, eq=False)
class _Analysis:
    """One fit to make, on the `patients` of a cohort. `gaps` marks those with an imputed value behind their score."""

    model: str
    name: str
    patients: Bools
    gaps: Bools
    adjusters: Sequence[Term]
    subject: Term | None = None

    @property
    def terms(self) -> list[Term]:
        """The subject comes last, so that it is the one to go when the others determine it."""
        return [*self.adjusters, *([self.subject] if self.subject else [])]

    @property
    def imputed(self) -> Bools:
        gaps = [self.gaps, *(np.isnan(term.values) for term in self.adjusters if not term.obstacle)]
        return np.asarray(self.patients & np.any(gaps, axis=0))

    @property
    def of_score(self) -> bool:
        return self.subject is not None and self.subject.name == SCORE


class _Result(NamedTuple):
    rows: list[tuple[object, ...]]
    checks: list[tuple[str, ChiSquare]]


def cox_tables(
    cohorts: Mapping[EvaluationSet, Cohort],
    predictions: Mapping[EvaluationSet, Mapping[str, Prediction]],
    study: PrognosisStudy,
) -> Findings:
    """The tables `cox` and `proportional_hazards` of `survival_tables`."""
    rows, checks = [], []
    for among, cohort in cohorts.items():
        training = cohorts.get(TRAINING, cohort)
        for planned in _analyses(cohort, training, predictions.get(among, {}), study.max_missing):
            result = _fit(planned, among, cohort, study.cox.ties)
            rows += result.rows
            # The assumption is checked once for each model: in the fullest fit of its risk group.
            if not planned.of_score:
                checks.append(((planned.model, among.name), result.checks))
            if planned.name == "adjusted" and planned.imputed.any():
                complete = replace(planned, name="complete cases", patients=planned.patients & ~planned.imputed)
                rows += _fit(complete, among, cohort, study.cox.ties).rows
    cox = pd.DataFrame(rows, columns=COX_COLUMNS)
    hazards = pd.DataFrame(
        [(*key, term, *test) for key, tests in dict(checks).items() for term, test in tests],
        columns=["model", "cohort", "term", *ChiSquare._fields],
    )
    return Findings({"cox": cox, "proportional_hazards": hazards}, tuple(_notes(cox, hazards)))


def _analyses(
    cohort: Cohort, training: Cohort, predictions: Mapping[str, Prediction], max_missing: float
) -> Iterator[_Analysis]:
    schema, everyone = training.features.schema, np.ones(len(cohort), dtype=np.bool_)
    covariates = feature_terms(schema.covariates, cohort, training, max_missing)
    for model, prediction in predictions.items():
        called = (prediction.call != NO_CALL) & ~np.isnan(prediction.score)
        high, spread = prediction.call == 1, prediction.score[called].std() if called.any() else 0.0
        lopsided = "a risk group is empty" if high[called].all() or not high[called].any() else ""
        group = Term(GROUP, GROUP, high.astype(np.float64), obstacle=lopsided)
        for subject in group, Term(SCORE, SCORE, prediction.score / (spread or 1.0)):
            alone = _Analysis(model, "unadjusted", called, prediction.n_imputed > 0, [], subject)
            yield alone
            # The clinical model is the covariates, so there is nothing to adjust it for.
            if model != BASELINE and any(not term.obstacle for term in covariates):
                yield replace(alone, name="adjusted", adjusters=covariates)
    markers = feature_terms(schema.markers, cohort, training, max_missing)
    yield _Analysis(ALL_FEATURES, "adjusted", everyone, ~everyone, covariates + markers)


def _fit(analysis: _Analysis, among: EvaluationSet, whole: Cohort, ties: Ties) -> _Result:
    cohort, terms = whole.take(analysis.patients), [term for term in analysis.terms if not term.obstacle]
    x = np.empty((len(cohort), len(terms)))
    for j, term in enumerate(terms):
        x[:, j] = np.nan_to_num(term.values[analysis.patients], nan=term.fill)
    fit = fit_cox(cohort, x, ties, likelihood_ratio=[len(terms) - 1] if analysis.of_score else [])
    ratios = dict(zip(terms, fit.ratios, strict=True))

    events = int(cohort.case.sum())
    per_variable = events / len(fit.fitted) if len(fit.fitted) else np.nan
    sizes = (len(cohort), events, per_variable, int(analysis.imputed.sum()), len(np.unique(batch_codes(cohort))))
    optimistic = among.optimistic and analysis.subject is not None
    shown = [*([analysis.subject] if analysis.subject else []), *([] if analysis.of_score else analysis.adjusters)]
    rows: list[tuple[object, ...]] = []
    fit_of = (analysis.model, among.name, analysis.name)
    for term in shown:
        *ratio, note = not_estimable(term.obstacle) if term.obstacle else ratios[term]
        rows.append((*fit_of, term.name, *ratio, *sizes, fit.method, optimistic, note))
    return _Result(rows, proportional_hazards(cohort, fit, [term.feature for term in terms]))


def _notes(cox: pd.DataFrame, hazards: pd.DataFrame) -> Iterator[Note]:
    def fits(table: pd.DataFrame) -> str:
        named = table.drop_duplicates(["cohort", "model"]).replace({"model": {ALL_FEATURES: "the fit of all features"}})
        return "; ".join(f"{listing(rows.model)} in {cohort}" for cohort, rows in named.groupby("cohort", sort=False))

    fitted = cox[cox.hr.notna() & (cox.analysis != "complete cases")]
    if len(few := fitted[fitted.events_per_variable < FEW_EVENTS_PER_VARIABLE]):
        yield Note(
            f"Some Cox fits have fewer than {FEW_EVENTS_PER_VARIABLE} events for each term, so their hazard ratios are "
            f"unstable and tend to be too far from 1: {fits(few)}."
        )
    if len(firth := fitted[fitted.method == "Firth"]):
        yield Note(f"Some Cox fits have no usable ordinary estimate, and use Firth's penalty: {fits(firth)}.")
    if len(changing := hazards[hazards.term.isin([GROUP, "GLOBAL"]) & (hazards.p < NON_PROPORTIONAL)]):
        yield Note(
            f"In some Cox fits the hazards do not look proportional (p < {NON_PROPORTIONAL}), so read their hazard "
            f"ratios as averages over follow-up: {fits(changing)}."
        )
