"""From readings of tissue cores to each patient's score, with the readers' agreement."""

from collections.abc import Mapping

import numpy as np

from panelsmith.arrays import Bools, Floats, Ints, Texts
from panelsmith.config.source import Ihc, Source
from panelsmith.ingest.assay import Assay, Format, Request, empty_matrix, notation_of, read_data
from panelsmith.ingest.glance import Glance
from panelsmith.ingest.grades import recoded_by_marker
from panelsmith.ingest.numbers import read_numbers, with_percent_sign
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.replicates import combine, number_groups, refuse_repeats
from panelsmith.ingest.spelling import meaning, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, Note, counted, listing

# One or two cores of a marker may be stained that little by right.
_SELDOM_UNDER_ONE = 3
# A reading of these may have a row for each intensity.
_SUMMED = ("h-score", "percent")
# Percents that were each rounded.
_ROUNDED_WHOLE = 102
# Above 1%, the proportion score rises past a tenth, a third and two thirds.
_ALLRED_BOUNDS = (10, 100 / 3, 200 / 3)
_HEADERS = {
    "marker": ("marker", "antibody"),
    "core": ("core", "core number"),
    "reader": ("reader", "rater", "pathologist"),
    "percent": ("percent", "percent stained", "percentage"),
    "intensity": ("intensity",),
    "value": ("value", "count"),
}


def _read(request: Request) -> Assay:
    """Adds the table `agreement`: marker, cores (read by two readers), agreement (share of equal scores), kappa."""
    import pandas as pd

    from panelsmith.ingest.raters import adjudicate, agreement

    source, problems = request.source, request.problems
    id_name = source.id or "id"
    table = read_data(source, [id_name, *_HEADERS])
    found = {key: table.find_header(spellings) for key, spellings in _HEADERS.items()}
    columns = {key: column for key, column in found.items() if column is not None}
    graded = "value" not in columns or "percent" in columns or "intensity" in columns
    grades = ["percent"] if source.ihc.score == "percent" else ["percent", "intensity"]
    if absent := [key for key in ["marker", *(grades if graded else ())] if key not in columns]:
        raise InputError(*(table.lacks(key, "format: ihc-scores") for key in absent))
    sample = table.require(id_name, "id")
    ids = table.filled(sample, problems)
    markers = respell(table.filled(columns["marker"], problems))
    cores, readers = (respell(table.text(found[key])) for key in ("core", "reader"))
    remedy = "Delete one, or tell them apart in the columns 'core' and 'reader'."
    keys = [ids, markers, cores, readers]
    if source.ihc.score in _SUMMED:
        refuse_repeats(
            table, [*keys, table.text(found["intensity"])], "id, marker, core, reader and intensity", remedy, problems
        )
    else:
        remedy += " If each is the percent at one intensity, set `ihc: {score: h-score}`."
        refuse_repeats(table, keys, "id, marker, core and reader", remedy, problems)

    for key in columns.keys() & {"intensity", "value"}:
        table = recoded_by_marker(table, columns[key], markers, source.recode)
    scores, is_count = _scores(table, columns, np.array(markers), number_groups(*keys)[0], source, problems)
    core, first_of_core = number_groups(ids, markers, cores)
    readings = pd.DataFrame({"core": core, "marker": markers, "reader": readers, "score": scores, "is_count": is_count})
    readings = readings.assign(consensus=[meaning(reader) == "consensus" for reader in readers]).dropna(subset="score")
    kinds = readings.groupby("marker")["is_count"].nunique()
    for marker in kinds.index[kinds > 1]:
        problems.add(f"{table.origin}: {quote(marker)} has both values and grades. Use one kind for each marker.")
    # No two readers agree to the last percent, so such scores are averaged as counts are.
    readings["is_count"] |= source.ihc.score in _SUMMED
    core_scores = adjudicate(readings)
    problems.add_each(
        core_scores.index[core_scores["score"].isna()].to_numpy(),
        lambda row: (
            f"{table.place(row)}: the readers differ on {markers[row]} in core {quote(cores[row])} of {quote(ids[row])}"
            ". Add a third reading that agrees with one of them, or a row whose reader is 'consensus'."
        ),
        most=50,
    )

    (patients, first_of_patient), (stains, first_of_stain) = number_groups(ids), number_groups(markers)
    values = empty_matrix(table.origin, len(first_of_patient), len(first_of_stain))
    rows = core_scores.index.to_numpy()
    cells, group = np.unique(patients[rows] * values.shape[1] + stains[rows], return_inverse=True)
    values.flat[cells] = combine(core_scores[["score"]].to_numpy(), group, len(cells), source.ihc)[:, 0]
    lost = len(first_of_core) - len(core_scores)
    notes = (Note(f"{counted(lost, 'stained core')} could not be read; scores are from the rest."),) if lost else ()
    tables = {"agreement": agreement(readings[~readings["consensus"] & ~readings["is_count"]])}
    measured, names = [ids[row] for row in first_of_patient], tuple(markers[row] for row in first_of_stain)
    return Assay(table, ids, measured, names, values, (sample, *columns.values()), notes, tables)


def _scores(
    table: Table, columns: dict[str, int], markers: Texts, readings: Ints, source: Source, problems: Problems
) -> tuple[Floats, Bools]:
    """The score or value of each of the `readings`, on one of its rows; and which rows hold a value."""
    kinds, stains = ("percent", "intensity", "value"), np.unique_inverse(markers)[1]
    read = {key: columns[key] for key in kinds if key in columns}
    numbers = read_numbers(table, list(read.values()), notation_of(source).clinical(), problems, markers=stains)
    found = dict(zip(read, numbers.T, strict=True))
    percent, intensity, value = (found.get(key, np.full(len(table), np.nan)) for key in kinds)

    def refuse(faults: Bools, key: str, cause: str) -> None:
        problems.add_each(np.flatnonzero(faults), lambda row: table.fault(row, columns[key], cause))

    top = source.ihc.max_intensity
    has_percent, has_intensity, is_count = ~np.isnan(percent), ~np.isnan(intensity), ~np.isnan(value)
    unstained = (percent == 0) | (intensity == 0)
    refuse((percent < 0) | (percent > 100), "percent", "is not between 0 and 100. Correct it.")
    off_scale = has_intensity & ~np.isin(intensity, np.arange(top + 1))
    refuse(off_scale, "intensity", f"is no grade from 0 to {top}. Correct it, or set `ihc.max_intensity`.")
    half = "leaves the reading half done. Fill it in, or empty both percent and intensity for a lost core."
    if source.ihc.score != "percent":
        refuse(has_percent & ~has_intensity & ~unstained, "intensity", half)
    refuse(has_intensity & ~has_percent & ~unstained, "percent", half)
    refuse(is_count & (has_percent | has_intensity), "value", "stands beside a grade. Keep one of them.")
    fraction = (percent > 0) & (percent < 1) & ~with_percent_sign(table, [columns.get("percent", 0)])[:, 0]
    for marker in sorted(set(markers[fraction])):
        own = markers == marker
        compared = percent[own] if fraction[own].sum() >= _SELDOM_UNDER_ONE else percent
        if not (compared > 1).any():
            problems.add(
                f"{table.origin}: no percent of {quote(marker)} is above 1, so they seem to be fractions. "
                "Write 40 for 40%, or 0.5% if that is meant."
            )
    if source.ihc.score in _SUMMED:
        overfull = np.bincount(readings, np.nan_to_num(percent))[readings] > _ROUNDED_WHOLE
        refuse(
            overfull & (percent <= 100), "percent", "and the core's other percents add up to over 100. Correct them."
        )
    graded = np.where(unstained, 0, np.where(has_percent, _grade(percent, intensity, source.ihc), np.nan))
    rows = np.where(is_count, value, graded)
    filled = np.flatnonzero(~np.isnan(rows))
    filled = filled[np.argsort(rows[filled], kind="stable")]
    _, first, reading = np.unique(readings[filled], return_index=True, return_inverse=True)
    scores = np.full(len(rows), np.nan)
    scores[filled[first]] = np.bincount(reading, rows[filled])
    return scores, is_count


def _grade(percent: Floats, intensity: Floats, ihc: Ihc) -> Floats:
    match ihc.score:
        case "product":
            return np.searchsorted(ihc.extent_bounds, percent) * intensity
        case "allred":
            return np.asarray(1 + (percent >= 1) + np.searchsorted(_ALLRED_BOUNDS, percent) + intensity)
        case "h-score":
            return percent * intensity
        case "percent":
            return percent


def _sentences(source: Source) -> list[str]:
    ihc = source.ihc
    grades, intensity = ihc.extent_bounds, f"intensity (0 to {ihc.max_intensity})"
    limits = listing((f"{bound:g}%" for bound in grades), len(grades))
    extent = f"extent grade (0 to {len(grades)}, with upper limits of {limits} stained)"
    score = {
        "product": f"its {intensity} times its {extent}",
        "allred": f"Allred's: its {intensity} plus its proportion score (0 to 5)",
        "h-score": f"its H-score: the sum of each {intensity} times the percent of cells at it, averaged over readers",
        "percent": "its percent of stained cells, averaged over readers",
    }
    return [f"A core's score was {score[ihc.score]}. A patient's score was the {ihc.combined} over the readable cores."]


def _recognise(glance: Glance) -> Mapping[str, object] | None:
    if not any(glance.has(marker, percent) for marker in _HEADERS["marker"] for percent in _HEADERS["percent"]):
        return None
    table = glance.table
    found = {key: table.find_header(spellings) for key, spellings in _HEADERS.items()}
    sample = next((column for column in range(len(table.names)) if column not in found.values()), 0)
    readings = list(zip(*map(table.text, [sample, found["marker"], found["core"], found["reader"]]), strict=True))
    score = "percent" if found["intensity"] is None else "h-score" if len(set(readings)) < len(readings) else "product"
    return {"id": table.names[sample], "ihc": {"score": score, "cores": "mean"}}


IHC_SCORES = Format("ihc-scores", _read, _sentences, gaps="median", recognise=_recognise)
