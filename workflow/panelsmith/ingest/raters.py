"""Several readers of one tissue core: whose score counts, and how well they agree."""

import numpy as np
import pandas as pd

from panelsmith.ingest.replicates import group_means

OVERALL = "(all markers)"


def adjudicate(readings: pd.DataFrame) -> pd.DataFrame:
    """Each core's `score`, indexed by one of its rows: NaN where readers differ and none decides."""
    settled = readings.groupby("core")["consensus"].transform("any")
    readings = readings[readings["consensus"] | ~settled]
    votes = readings.groupby(["core", "score"])["score"].transform("size")
    leading = readings[readings["is_count"] | (votes == votes.groupby(readings["core"]).transform("max"))]
    _, first, core = np.unique(leading["core"].to_numpy(), return_index=True, return_inverse=True)
    scores = group_means(leading[["score"]].to_numpy(), core, len(first))[:, 0]
    tied = (leading.groupby("core")["score"].nunique().to_numpy() > 1) & ~leading["is_count"].to_numpy()[first]
    return pd.DataFrame({"score": np.where(tied, np.nan, scores)}, index=leading.index[first])


def agreement(readings: pd.DataFrame) -> pd.DataFrame:
    """Compares each core's two busiest readers, since a third sees only the hard cores and would bias kappa."""
    workload = readings.groupby("reader")["score"].transform("size")
    ordered = readings.assign(workload=-workload).sort_values(["workload", "reader"])
    rank = ordered.groupby("core").cumcount()
    pairs = ordered[rank == 0].merge(ordered.loc[rank == 1, ["core", "score"]], on="core", suffixes=("", "_second"))
    groups = [*pairs.groupby("marker"), (OVERALL, pairs)] if len(pairs) else []
    rows = [(marker, len(group), *_kappa(group["score"], group["score_second"])) for marker, group in groups]
    return pd.DataFrame(rows, columns=["marker", "cores", "agreement", "kappa"])


def _kappa(first: "pd.Series[float]", second: "pd.Series[float]") -> tuple[float, float]:
    """The share of equal scores, and Cohen's kappa, which does not exist where all scores are the same."""
    from sklearn.metrics import cohen_kappa_score

    kappa = cohen_kappa_score(first.astype(str), second.astype(str)) if len({*first, *second}) > 1 else np.nan
    return float((first == second).mean()), kappa
