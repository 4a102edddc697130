"""What can be said of the regression tables before they are made."""

from collections.abc import Iterator, Mapping

from panelsmith.cohort import Cohort, Schema
from panelsmith.ingest.spelling import fold, meaning
from panelsmith.messages import Note, counted, listing, suggest
from panelsmith.metrics.likelihoods import count_events
from panelsmith.metrics.variables import level_counts

FEW_EVENTS_PER_VARIABLE = 10


def reference_problems(reference: Mapping[str, str], schema: Schema) -> Iterator[str]:
    levels = {fold(name): own for name, own in schema.levels.items()}
    for name, level in reference.items():
        if fold(name) not in levels:
            remedy = suggest(name, schema.levels) or " List it under `covariates`, and a code under `categorical` too."
            yield f"reference: '{name}' is no covariate with levels.{remedy}"
        elif meaning(level) not in map(meaning, own := levels[fold(name)]):
            yield f"reference: '{name}' has no level '{level}'. Choose one of {listing(own)}."


def crowding(training: Cohort, max_missing: float) -> Iterator[Note]:
    """Says when the covariates have too many terms for the events."""
    features, events = training.features, count_events(training)
    names = features.usable(features.schema.covariates, max_missing)
    terms = {name: len(level_counts(training, name)) - 1 if name in features.schema.levels else 1 for name in names}
    if (total := sum(terms.values())) > max(events / FEW_EVENTS_PER_VARIABLE, 1):
        has = f"{events:,} patients in the smaller class" if training.time is None else counted(events, "event")
        largest = max(terms, key=terms.__getitem__)
        levels = terms[largest] + 1
        merge = f", or merge some of the {levels} levels of '{largest}' with `levels`" if levels > 2 else ""
        yield Note(
            f"The covariates need {total} terms, and training has {has}: enough for about "
            f"{max(events // FEW_EVENTS_PER_VARIABLE, 1)}. Adjusted ratios will be unstable, and too far from 1. "
            f"Keep the covariates that matter most{merge}.",
            "warning" if 2 * events < FEW_EVENTS_PER_VARIABLE * total else "info",
        )
