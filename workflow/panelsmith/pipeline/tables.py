"""The study's tables, put together from its jobs, with nothing left of an earlier config."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from panelsmith.config.methods import PANELS
from panelsmith.diagnosis.holdout import HoldoutRow
from panelsmith.findings import Findings, load_findings, merge, write_table
from panelsmith.learn.validation import permutation_p
from panelsmith.messages import Note
from panelsmith.models.equations import model_tables
from panelsmith.models.frozen import read_models
from panelsmith.pipeline.job import Job
from panelsmith.prognosis.fitting import Search
from panelsmith.storage import atomic, load, save


def collect(job: Job) -> Findings:
    inputs, frozen = job.inputs, read_models(job.input("model"))
    headline = "compact-logistic" if frozen.analysis == "diagnosis" else "compact"
    merged = merge(
        [
            *map(load_findings, inputs["findings"]),
            model_tables(frozen),
            _comparison("holdout", inputs["holdout"]),
            _comparison("cross_validation", inputs["cross_validation"]),
            *(_elimination(load(path, list[Search])[0]) for path in inputs["searches"]),
            *(_by_size(headline, frozen.analysis, load(path, list[list[float]])) for path in inputs["by_size"]),
            _permutations(inputs["permutations"]),
        ]
    )
    return Findings({name: t for name, t in merged.tables.items() if len(t) or name in job.output}, merged.notes)


def publish(job: Job, findings: Findings) -> None:
    """Write each table. Those that only some studies have are no outputs of the rule, so Snakemake would leave them."""
    results = job.final["findings"].parents[1]
    for name, table in findings.tables.items():
        with atomic(job.output.get(name, results / "tables" / f"{name}.tsv")) as partial:
            write_table(partial, table)
    current = {f"tables/{name}.tsv" for name in findings.tables}
    _remove_outdated(results, current | {str(path.relative_to(results)) for path in job.inputs["patient_tables"]})


def _remove_outdated(results: Path, current: set[str]) -> None:
    """Only files that an earlier run recorded as its own."""
    record = results / "work" / "published.json"
    for name in set(load(record, list[str]) if record.exists() else ()) - current:
        if (path := results / name).exists():
            path.unlink()
            if not any(path.parent.iterdir()):
                path.parent.rmdir()
    with atomic(record) as partial:
        save(partial, list[str], sorted(current))


def _comparison(name: str, paths: Iterable[Path]) -> Findings:
    rows = [row for path in paths for row in load(path, list[HoldoutRow])]
    rows.sort(key=lambda row: (row.protocol, PANELS.index(row.panel)))
    return Findings({name: pd.DataFrame(map(vars, rows))} if rows else {})


def _elimination(search: Search) -> Findings:
    """model, size, dropped, log2_sigma, log2_c, loo_loss, chosen, patients."""
    best = search.best
    rows = [
        (search.model, len(s.kept), s.dropped, s.log2_sigma, s.log2_c, s.loo_loss, s is best, search.searched)
        for s in search.steps
    ]
    columns = ["model", "size", "dropped", "log2_sigma", "log2_c", "loo_loss", "chosen", "patients"]
    subsampled = Note(
        f"The SVM search ran on a stratified subsample of {search.searched:,} of the {search.labelled:,} labelled "
        "training patients (elimination.max_patients). The final fits use them all."
    )
    notes = (subsampled,) if search.searched < search.labelled else ()
    return Findings({"elimination": pd.DataFrame(rows, columns=columns)}, notes)


def _by_size(model: str, analysis: str, by_split: Sequence[Sequence[float]]) -> Findings:
    """`panel_size`: model, size, metric, and the mean and quartiles over the splits of the held-out figure."""
    splits = pd.DataFrame(by_split)
    table = pd.DataFrame(
        {
            "model": model,
            "size": np.arange(splits.shape[1]) + 1,
            "metric": "auc" if analysis == "diagnosis" else "c_index",
            "value": splits.mean(),
            "q1": splits.quantile(0.25),
            "q3": splits.quantile(0.75),
        }
    )
    return Findings({"panel_size": table})


def _permutations(paths: Iterable[Path]) -> Findings:
    """`permutations`: model, permutation (0 is the true outcome), statistic. And each p-value, in `performance`."""
    statistics: dict[str, list[float]] = {}
    for path in paths:
        for model, values in load(path, dict[str, list[float]]).items():
            statistics.setdefault(model, []).extend(values)
    return merge(
        Findings(
            {
                "permutations": pd.DataFrame({"model": model, "permutation": np.arange(len(v)), "statistic": v}),
                "performance": pd.DataFrame(
                    [{"model": model, "cohort": "nested", "metric": "permutation_p", "value": permutation_p(v)}]
                ),
            }
        )
        for model, v in statistics.items()
    )
