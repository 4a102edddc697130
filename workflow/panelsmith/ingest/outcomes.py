"""Each patient's class, or follow-up and how it ended."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from panelsmith.arrays import Floats, Ints, Texts
from panelsmith.cohort import COMPETING, NEGATIVE, POSITIVE, UNKNOWN
from panelsmith.config.source import ClassOutcome, SurvivalOutcome
from panelsmith.ingest.dates import follow_up
from panelsmith.ingest.patients import Column, Patients
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.spelling import meaning, respell
from panelsmith.messages import suggest

NO_OUTCOME = "no outcome"
_EVENT_WORDS = ("1", "true", "y", "dead", "died", "death", "deceased", "1:deceased", "event")
_CENSORED_WORDS = ("0", "false", "n", "alive", "living", "0:living", "censored")
_USUAL = dict.fromkeys(_EVENT_WORDS, POSITIVE) | dict.fromkeys(_CENSORED_WORDS, NEGATIVE)
_FLAGS = {"1", "true", "y", "0", "false", "n"}
# Under such a header, 1 or yes may well mean that there was no event.
_REVERSED_HEADER = re.compile(r"cens|cnsr|alive|living|surviv(?:ed|or)", re.I)

# Fewer patients without a time can be chance.
_FEWEST_UNTIMED = 5


class ReadOutcomes(NamedTuple):
    """`reasons` says why a status is UNKNOWN, and is empty for the other patients.

    `other_class` has the label of each patient who is neither a case nor a control.
    """

    status: Ints
    time: Floats | None
    reasons: list[str]
    other_class: Texts | None = None


def read_outcomes(patients: Patients, outcome: ClassOutcome | SurvivalOutcome, *, training: bool) -> ReadOutcomes:
    """A `training` cohort must hold both classes, or an event."""
    if isinstance(outcome, ClassOutcome):
        return _classes(patients.column(outcome.column), outcome, training, patients.problems)
    status = _events(patients.column(outcome.event), outcome, training, patients.problems)
    time = _times(patients, outcome)
    _refuse_one_sided_times(patients, outcome, status, time)
    reasons = [
        NO_OUTCOME if unknown else "no follow-up time" if untimed else ""
        for unknown, untimed in zip(status == UNKNOWN, np.isnan(time), strict=True)
    ]
    known = np.array([not reason for reason in reasons], dtype=bool)
    return ReadOutcomes(np.where(known, status, UNKNOWN), np.where(known, time, np.nan), reasons)


def unknown_outcomes(count: int, outcome: ClassOutcome | SurvivalOutcome | None) -> ReadOutcomes:
    time = np.full(count, np.nan) if isinstance(outcome, SurvivalOutcome) else None
    return ReadOutcomes(np.full(count, UNKNOWN), time, [""] * count)


def require_value(column: Column, key: str, values: Sequence[str], problems: Problems) -> None:
    """Each of the values that a setting names must occur, or a misspelt one would pass unseen."""
    present = set(column.meanings)
    for value in values:
        if meaning(value) not in present:
            remedy = suggest(value, set(column.text)) or " Correct the setting."
            problems.add(f"{column.title}: `{key}` names {quote(value)}, but it holds {column.tally()}.{remedy}")


def _codes(column: Column, values: Mapping[int, Sequence[str]], problems: Problems) -> dict[str, int]:
    codes: dict[str, int] = {}
    for status, labels in values.items():
        for label in labels:
            if codes.setdefault(meaning(label), status) != status:
                problems.add(f"{column.title}: `outcome` gives {quote(label)} two meanings. Keep one.")
    return codes


def _status(column: Column, codes: Mapping[str, int]) -> Ints:
    return np.array([codes.get(label, UNKNOWN) if label else UNKNOWN for label in column.meanings], dtype=np.int64)


def _classes(column: Column, outcome: ClassOutcome, training: bool, problems: Problems) -> ReadOutcomes:
    status = _status(column, _codes(column, {POSITIVE: outcome.case, NEGATIVE: outcome.control}, problems))
    for key, values, code in [("case", outcome.case, POSITIVE), ("control", outcome.control, NEGATIVE)]:
        if training and code not in status:
            require_value(column, f"outcome.{key}", values, problems)
    reasons = [
        "" if code != UNKNOWN else f"class {quote(label)} is neither case nor control" if label else NO_OUTCOME
        for code, label in zip(status, respell(column.text), strict=True)
    ]
    return ReadOutcomes(status, None, reasons, np.where(status == UNKNOWN, respell(column.text), ""))


def _events(column: Column, outcome: SurvivalOutcome, training: bool, problems: Problems) -> Ints:
    stated = {POSITIVE: outcome.event_value, NEGATIVE: outcome.censored_value, COMPETING: outcome.competing}
    codes = _codes(column, stated, problems)
    rest = set(column.meanings).difference(codes, [""])
    usual = {label: _USUAL[label] for label in rest if label in _USUAL}
    if outcome.event_value:
        # A lone other value is censoring, unless it looks like another word for the event. In a 1/2 coding, 1 does not.
        coded = rest <= _FLAGS and not any(meaning(label) in _EVENT_WORDS for label in outcome.event_value)
        if len(rest) == 1 and not outcome.censored_value and (coded or POSITIVE not in usual.values()):
            codes |= dict.fromkeys(rest, NEGATIVE)
    elif not (_REVERSED_HEADER.search(column.name) and rest & _FLAGS):
        codes |= usual
    status = _status(column, codes)
    if unclear := [cell for cell in column.filled if meaning(cell.text) not in codes]:
        problems.add(
            unclear[0].fault(
                f"may or may not mean the event; the column holds {column.tally()}. Say what each value means with "
                "`outcome.event_value`, `outcome.censored_value` and `outcome.competing`."
            )
        )
    elif training and POSITIVE not in status:
        problems.add(f"{column.title}: no patient had the event; it holds {column.tally()}. Set `outcome.event_value`.")
    elif training and COMPETING not in status:
        require_value(column, "outcome.competing", outcome.competing, problems)
    return status


def _times(patients: Patients, outcome: SurvivalOutcome) -> Floats:
    if outcome.start and outcome.end:
        return follow_up(patients.column(outcome.start), patients.column(outcome.end), outcome, patients.problems)
    column = patients.column(outcome.time or "")
    typed = column.numbers(patients.problems, "; for dates, set `outcome.start` and `outcome.end`")
    # A spreadsheet makes 3.000000000000007 of 64.4 - 61.4, which would part tied times and pass a horizon of 3.
    time = np.array([round(each, 9) + 0.0 for each in typed.tolist()])
    patients.problems.add_each(
        [column.cells[at] for at in np.flatnonzero(time < 0)],
        lambda cell: cell.fault("is a negative time. Correct it, or list it under `missing` if it means no value."),
    )
    return time


def _refuse_one_sided_times(patients: Patients, outcome: SurvivalOutcome, status: Ints, time: Floats) -> None:
    """A date of death is empty for the living. To leave them out would leave a cohort in which everyone dies."""
    untimed = {"with": np.isnan(time[status == POSITIVE]), "without": np.isnan(time[status == NEGATIVE])}
    lacking = [group for group, each in untimed.items() if 2 * each.sum() > len(each)]
    if len(lacking) == 1 and (group := untimed[lacking[0]]).sum() >= _FEWEST_UNTIMED:
        patients.problems.add(
            f"{patients.column(outcome.time or outcome.end or '').title}: {group.sum():,} of the {len(group):,} "
            f"patients {lacking[0]} the event have no follow-up time, and leaving them out would bias every result. "
            "Give one column that ends at the event, or at last contact for those who had none."
        )
