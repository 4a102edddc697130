"""The study's tables, put together from the results of its jobs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import NESTED
from panelsmith.findings import Findings, load_findings, merge
from panelsmith.messages import Note
from panelsmith.methods.comparison import HoldoutRow, in_order
from panelsmith.methods.registry import methods_of
from panelsmith.models.equations import model_tables
from panelsmith.models.frozen import FrozenModels
from panelsmith.names import ADDED, ADDED_COMPLETE, COMPACT
from panelsmith.pipeline.job import Job
from panelsmith.prognosis.search import Search
from panelsmith.regression.added_value import TOO_FEW
from panelsmith.resampling.permutation import Statistics, permutation_p
from panelsmith.storage import load

# A study that fits its models has these even where they are empty.
ALWAYS = {"diagnosis": ("selection",), "prognosis": ("cutoffs", "cox")}
SHUFFLED = {"permutation_p": "permutations", ADDED: "added_permutations"}


def collect(job: Job, frozen: FrozenModels) -> Findings:
    inputs, study = job.inputs, job.study
    holdout = [row for path in inputs["holdout"] for row in load(path, list[HoldoutRow])]
    merged = merge(
        [
            *map(load_findings, inputs["findings"]),
            model_tables(frozen, methods_of(study)),
            Findings({"holdout": pd.DataFrame(map(vars, in_order(holdout, job.diagnosis)))} if holdout else {}),
            *(_elimination(load(path, list[Search])[0]) for path in inputs["searches"]),
            *(_by_size(study, load(path, list[list[float]])) for path in inputs["by_size"]),
            _permutations(inputs["permutations"]),
        ]
    )
    always = ("panels", *(() if study.model else ALWAYS[study.analysis]))
    return Findings({name: t for name, t in merged.tables.items() if len(t) or name in always}, merged.notes)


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
    narrowed = Note(
        f"The {search.candidates:,} features were narrowed to {len(search.steps[0].kept)} before the SVM search, "
        "several at a step. That was repeated in each split."
    )
    applies = {subsampled: search.searched < search.labelled, narrowed: len(search.steps[0].kept) < search.candidates}
    notes = tuple(note for note, holds in applies.items() if holds)
    return Findings({"elimination": pd.DataFrame(rows, columns=columns)}, notes)


def _by_size(study: AnyStudy, by_split: Sequence[Sequence[float]]) -> Findings:
    """`panel_size`: model, size, metric, and the mean and quartiles over the splits of the held-out estimate."""
    splits, metric = pd.DataFrame(by_split), "auc" if study.analysis == "diagnosis" else "c_index"
    which = {"model": COMPACT[study.analysis], "size": np.arange(splits.shape[1]) + 1, "metric": metric}
    summary = {"value": splits.mean(), "q1": splits.quantile(0.25), "q3": splits.quantile(0.75)}
    return Findings({"panel_size": pd.DataFrame(which | summary)})


def _permutations(paths: Iterable[Path]) -> Findings:
    """The tables of `SHUFFLED`: model, permutation (0 is the true cohort), statistic. And their p-values."""
    statistics: dict[tuple[str, str], list[float]] = {}
    for path in paths:
        for metric, models in load(path, Statistics).items():
            for model, values in models.items():
                statistics.setdefault((metric, model), []).extend(values)
    return merge(_shuffled(metric, model, values) for (metric, model), values in statistics.items())


def _shuffled(metric: str, model: str, values: list[float]) -> Findings:
    row = {"model": model, "cohort": NESTED.name, "metric": metric}
    if metric in (ADDED, ADDED_COMPLETE) and np.isnan(values[0]):
        return Findings({"performance": pd.DataFrame([row | {"value": np.nan, "note": TOO_FEW}])})
    shuffles = pd.DataFrame({"model": model, "permutation": np.arange(len(values)), "statistic": values})
    tables = {SHUFFLED[metric]: shuffles} if metric in SHUFFLED else {}
    return Findings(tables | {"performance": pd.DataFrame([row | {"value": permutation_p(values)}])})
