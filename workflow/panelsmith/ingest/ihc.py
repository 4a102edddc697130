"""From readings of tissue cores to each patient's score, with the readers' agreement."""

import numpy as np
import pandas as pd

from panelsmith.arrays import Bools, Floats
from panelsmith.config.source import Source
from panelsmith.ingest.assay import (
    Assay,
    data_path,
    empty_matrix,
    filled_text,
    id_column,
    notation_of,
    number_groups,
    optional_text,
    refuse_repeats,
)
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.problems import Problems, quote
from panelsmith.ingest.replicates import group_means
from panelsmith.ingest.spelling import meaning, respell
from panelsmith.ingest.table import Table, read_table
from panelsmith.messages import InputError, Note, counted

OVERALL = "(all markers)"
_HEADERS = {
    "marker": ("marker", "antibody"),
    "core": ("core", "core number"),
    "reader": ("reader", "rater", "pathologist"),
    "percent": ("percent", "percent stained", "percentage"),
    "intensity": ("intensity",),
    "value": ("value", "count"),
}


def read_ihc_scores(source: Source, problems: Problems) -> Assay:
    """Adds the table `agreement`: marker, cores (read by two readers), agreement (share of equal scores), kappa."""
    id_name = source.id or "id"
    table = read_table(data_path(source), expected=[id_name, *_HEADERS], sheet=source.sheet, encoding=source.encoding)
    found = {key: table.find_header(spellings) for key, spellings in _HEADERS.items()}
    columns = {key: column for key, column in found.items() if column is not None}
    graded = "value" not in columns or "percent" in columns or "intensity" in columns
    if absent := [key for key in ["marker", *["percent", "intensity"] * graded] if key not in columns]:
        raise InputError(*(table.lacks(key, "format: ihc-scores") for key in absent))
    sample = id_column(table, id_name)
    ids = filled_text(table, sample, problems)
    markers = respell(filled_text(table, columns["marker"], problems))
    cores, readers = (respell(optional_text(table, found[key])) for key in ("core", "reader"))
    remedy = "Delete one, or tell them apart in the columns 'core' and 'reader'."
    refuse_repeats(table, [ids, markers, cores, readers], "id, marker, core and reader", remedy, problems)

    scores, is_count = _scores(table, columns, source, problems)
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
    core_scores = _adjudicate(readings)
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
        (Note(f"{counted(lost, 'stained core')} could not be read; scores are means over the rest."),) * (lost > 0),
        {"agreement": _agreement(readings[~readings["consensus"] & ~readings["is_count"]])},
    )


def _scores(table: Table, columns: dict[str, int], source: Source, problems: Problems) -> tuple[Floats, Bools]:
    """Each row's extent grade times intensity, or its value; and whether it is a value."""
    keys = [key for key in ("percent", "intensity", "value") if key in columns]
    numbers = read_numbers(table, [columns[key] for key in keys], notation_of(source).clinical(), problems)
    percent, intensity, value = (
        numbers[:, keys.index(key)] if key in keys else np.full(len(table), np.nan)
        for key in ("percent", "intensity", "value")
    )

    def refuse(faults: Bools, key: str, cause: str) -> None:
        problems.add_each(
            np.flatnonzero(faults),
            lambda row: f"{table.place(row, columns[key])}: {quote(table.cells[row, columns[key]])} {cause}",
        )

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
    if ((percent > 0) & (percent < 1)).any() and not (percent > 1).any():
        problems.add(
            f"{table.origin}: no percent is above 1, so they seem to be fractions, as Excel stores cells formatted "
            "with %. Write 40 for 40%."
        )
    extent = np.searchsorted(source.ihc.extent_bounds, percent)
    graded = np.where(unstained, 0, np.where(has_percent, extent * intensity, np.nan))
    return np.where(is_count, value, graded), is_count


def _adjudicate(readings: pd.DataFrame) -> pd.DataFrame:
    """Each core's `score`, indexed by one of its rows: NaN where readers differ and none decides."""
    settled = readings.groupby("core")["consensus"].transform("any")
    readings = readings[readings["consensus"] | ~settled]
    votes = readings.groupby(["core", "score"])["score"].transform("size")
    leading = readings[readings["is_count"] | (votes == votes.groupby(readings["core"]).transform("max"))]
    _, first, core = np.unique(leading["core"].to_numpy(), return_index=True, return_inverse=True)
    scores = group_means(leading[["score"]].to_numpy(), core, len(first))[:, 0]
    tied = (leading.groupby("core")["score"].nunique().to_numpy() > 1) & ~leading["is_count"].to_numpy()[first]
    return pd.DataFrame({"score": np.where(tied, np.nan, scores)}, index=leading.index[first])


def _agreement(readings: pd.DataFrame) -> pd.DataFrame:
    """Compares each core's two busiest readers, since a third sees only the hard cores and would bias the figure."""
    workload = readings.groupby("reader")["score"].transform("size")
    ordered = readings.assign(workload=-workload).sort_values(["workload", "reader"])
    rank = ordered.groupby("core").cumcount()
    pairs = ordered[rank == 0].merge(ordered.loc[rank == 1, ["core", "score"]], on="core", suffixes=("", "_second"))
    groups = [*pairs.groupby("marker"), (OVERALL, pairs)] if len(pairs) else []
    rows = [(marker, len(group), *_kappa(group["score"], group["score_second"])) for marker, group in groups]
    return pd.DataFrame(rows, columns=["marker", "cores", "agreement", "kappa"])


def _kappa(first: "pd.Series[float]", second: "pd.Series[float]") -> tuple[float, float]:
    """The share of equal scores, and Cohen's kappa, which does not exist where all scores are the same."""
    observed = float((first == second).mean())
    chance = float((first.value_counts() * second.value_counts()).sum()) / len(first) ** 2
    return observed, (observed - chance) / (1 - chance) if chance < 1 else np.nan
