"""Published formulas, judged beside the models on the same patients."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from panelsmith.arrays import Floats
from panelsmith.cohort import Cohort
from panelsmith.config.questions import Signature
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import Role
from panelsmith.findings import Findings
from panelsmith.ingest.annotations import numbers_of
from panelsmith.ingest.spelling import fold
from panelsmith.learn.model import Calibration
from panelsmith.messages import Note, listing
from panelsmith.methods.registry import METHODS
from panelsmith.names import ALL_FEATURES, TREAT_ALL
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.questions.question import Asked, Question, Scored
from panelsmith.questions.variables import annotation, has_level, labels


def answer(asked: Asked) -> Iterator[Findings]:
    """Rows of `performance` and `roc` under each signature's name, and of `differences` with it as the reference.

    Nothing is filled in for a formula that is not ours, so a patient who lacks a term is left out of both sides.
    """
    for name, signature in asked.study.signatures.items():
        for scored in asked.sets.values():
            among, markers = scored.among, set(map(fold, scored.cohort.features.schema.markers))
            source = asked.study.cohorts.get(among.name)
            if source and source.rescale and markers & set(map(fold, signature.coefficients)):
                yield scored.lacks(f"the signature '{name}', as its coefficients need the markers' own units")
                continue
            complete = ~np.isnan(score_of(signature, scored.cohort))
            if not (own := scored.take(complete)).can_be_judged:
                yield scored.lacks(f"the signature '{name}', as too few patients have all its terms")
                continue
            if not complete.all() and not among.optimistic:
                text = f"In '{among.name}', '{name}' is judged on the {complete.sum():,} of {len(complete):,} patients"
                yield Findings(notes=(Note(f"{text} who have all its terms, and so is each model against it."),))
            yield _judged(name, signature, own, asked.study)


def score_of(signature: Signature, cohort: Cohort) -> Floats:
    """NaN for a patient who lacks a term. A level that has no coefficient is the reference."""
    score = np.full(len(cohort), signature.intercept, dtype=np.float64)
    for name, weight in signature.coefficients.items():
        column = annotation(cohort, name)
        if isinstance(weight, dict):
            terms = sum(each * has_level(cohort, name, level) for level, each in weight.items())
            score += np.where(column == "", np.nan, terms)
        else:
            score += np.nan if (numbers := numbers_of(column)) is None else weight * numbers
    # So that rounding parts no ties, and lifts no score over the cutoff.
    return score.round(12)


def _judged(name: str, signature: Signature, scored: Scored, study: AnyStudy) -> Findings:
    score, link, cutoff = score_of(signature, scored.cohort), signature.link, signature.cutoff
    said = Prediction.of(score, None if cutoff is None else (score > cutoff).astype(np.int64))
    if link != "none":
        said = replace(said, probability=Calibration(link=link).probability(score))
    # It was fitted to none of these patients, so its own estimates need no splits.
    alone = Scored(replace(scored.among, role=Role.NEW), scored.cohort, {name: said}).evaluate(study, study.horizon)
    ours = next(iter(scored.said.values()))
    paired = {name: said.in_splits(ours.test) if isinstance(ours, HeldOut) else said, **scored.said}
    rows = replace(scored, said=paired).evaluate(study, study.horizon).tables["differences"]
    rows = rows[rows["model"] == name]
    turned = {"value": -rows["value"], "low": -rows["high"], "high": -rows["low"]}
    differences = rows.assign(model=rows["reference"], reference=name, **turned)
    performance = alone.tables["performance"]
    if cutoff is None:
        of_calls = performance["metric"].isin(["tp", "tn", "fp", "fn", "no_call_fraction"])
        performance = performance[performance["value"].notna() & ~of_calls]
    return Findings({"performance": performance, "roc": alone.tables["roc"], "differences": differences})


def problems(study: AnyStudy, cohort: Cohort) -> Iterator[str]:
    outcome = set(map(fold, study.outcome.columns if study.outcome else ()))
    for name, signature in study.signatures.items():
        if name in (*(method.name for method in METHODS), *study.models, ALL_FEATURES, TREAT_ALL):
            yield f"the tables already use '{name}' for a model. Give the signature another name."
        for column, weight in signature.coefficients.items():
            found, term = labels(cohort, column, cohort), f"'{column}' in `signatures.{name}`"
            if fold(column) in outcome:
                yield f"{term} is the outcome. Remove it there."
            elif not found:
                yield f"{term} has no values. Check its name."
            elif isinstance(weight, dict):
                for level in (level for level in weight if not has_level(cohort, column, level).any()):
                    yield f"{term} has no level '{level}', only {listing(map(repr, found))}. Correct or remove it."
            elif numbers_of(annotation(cohort, column)) is None:
                words = [level for level in found if numbers_of(np.array([level])) is None]
                yield (
                    f"{term} holds {listing(map(repr, words))}. Correct those cells or, for categories, give each "
                    f"level its coefficient, as {{{column}: {{{words[0]}: 0.5}}}}."
                )


QUESTION = Question(answer, problems)
