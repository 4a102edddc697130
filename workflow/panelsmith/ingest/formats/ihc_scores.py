"""From readings of tissue cores to each patient's score, with the readers' agreement."""

import numpy as np

from panelsmith.arrays import Bools, Floats, Texts
from panelsmith.config.source import Source
from panelsmith.ingest.assay import Assay, Format, Request, empty_matrix, notation_of, read_data
from panelsmith.ingest.numbers import read_numbers, with_percent_sign
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.replicates import group_means, number_groups, refuse_repeats
from panelsmith.ingest.spelling import meaning, respell
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, Note, counted, listing

# One or two cores of a marker may be stained that little by right.
_SELDOM_UNDER_ONE = 3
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
    if absent := [key for key in (("marker", "percent", "intensity") if graded else ("marker",)) if key not in columns]:
        raise InputError(*(table.lacks(key, "format: ihc-scores") for key in absent))
    sample = table.require(id_name, "id")
    ids = table.filled(sample, problems)
    markers = respell(table.filled(columns["marker"], problems))
    cores, readers = (respell(table.text(found[key])) for key in ("core", "reader"))
    remedy = "Delete one, or tell them apart in the columns 'core' and 'reader'."
    refuse_repeats(table, [ids, markers, cores, readers], "id, marker, core and reader", remedy, problems)

    scores, is_count = _scores(table, columns, np.array(markers), source, problems)
    readings = pd.DataFrame(
        {
            "core": number_groups(ids, markers, cores)[0],
            "marker": markers,
            "reader": readers,
            "consensus": [meaning(reader) == "consensus" for reader in readers],
            "score": scores,
            "is_count": is_count,
        }
    ).dropna(subset="score")
    kinds = readings.groupby("marker")["is_count"].nunique()
    for marker in kinds.index[kinds > 1]:
        problems.add(f"{table.origin}: {quote(marker)} has both values and grades. Use one kind for each marker.")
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
    values.flat[cells] = group_means(core_scores[["score"]].to_numpy(), group, len(cells))[:, 0]
    lost = len(number_groups(ids, markers, cores)[1]) - len(core_scores)
    return Assay(
        table,
        ids,
        [ids[row] for row in first_of_patient],
        tuple(markers[row] for row in first_of_stain),
        values,
        (sample, *columns.values()),
        (Note(f"{counted(lost, 'stained core')} could not be read; scores are means over the rest."),) if lost else (),
        {"agreement": agreement(readings[~readings["consensus"] & ~readings["is_count"]])},
    )


def _scores(
    table: Table, columns: dict[str, int], markers: Texts, source: Source, problems: Problems
) -> tuple[Floats, Bools]:
    """Each row's extent grade times intensity, or its value; and whether it is a value."""
    keys = [key for key in ("percent", "intensity", "value") if key in columns]
    numbers = read_numbers(table, [columns[key] for key in keys], notation_of(source).clinical(), problems)
    percent, intensity, value = (
        numbers[:, keys.index(key)] if key in keys else np.full(len(table), np.nan)
        for key in ("percent", "intensity", "value")
    )

    def refuse(faults: Bools, key: str, cause: str) -> None:
        problems.add_each(np.flatnonzero(faults), lambda row: table.fault(row, columns[key], cause))

    top = source.ihc.max_intensity
    has_percent, has_intensity, is_count = ~np.isnan(percent), ~np.isnan(intensity), ~np.isnan(value)
    unstained = (percent == 0) | (intensity == 0)
    refuse((percent < 0) | (percent > 100), "percent", "is not between 0 and 100. Correct it.")
    off_scale = has_intensity & ~np.isin(intensity, np.arange(top + 1))
    refuse(off_scale, "intensity", f"is no grade from 0 to {top}. Correct it, or set `ihc.max_intensity`.")
    half = "leaves the reading half done. Fill it in, or empty both percent and intensity for a lost core."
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
    extent = np.searchsorted(source.ihc.extent_bounds, percent)
    graded = np.where(unstained, 0, np.where(has_percent, extent * intensity, np.nan))
    return np.where(is_count, value, graded), is_count


def _sentences(source: Source) -> list[str]:
    grades = source.ihc.extent_bounds
    return [
        f"A core's score was its intensity (0 to {source.ihc.max_intensity}) times its extent grade (0 to "
        f"{len(grades)}, with upper limits of {listing((f'{bound:g}%' for bound in grades), len(grades))} stained). "
        "A patient's score was the mean over the readable cores."
    ]


IHC_SCORES = Format("ihc-scores", _read, _sentences, gaps="median")
