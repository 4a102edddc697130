"""Does noise beat chance where rows are related, and are clean cohorts left alone? Through `init` and its defaults.

Run as `python -m benchmarks.designs`. It prints the tables of docs/evidence.md, from simulated cohorts.
"""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pandas as pd

from benchmarks.validity import FITS, cohort_from, permutation_rejects, show
from panelsmith.cli.init import init
from panelsmith.cohort import Cohort
from panelsmith.config.loading import read_config
from panelsmith.config.methods import Evidence, Screen
from panelsmith.config.study import AnyStudy
from panelsmith.diagnosis.screen import screen_markers
from panelsmith.evaluation_sets import NESTED, VALIDATION
from panelsmith.messages import InputError, progress
from panelsmith.metrics.discrimination import mean_discrimination
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.pipeline.checks import check_study
from panelsmith.pipeline.configs import load_config
from panelsmith.predictions import Prediction
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import Holdout
from panelsmith.sampling import generator

# The constants of ingest/ were chosen on seed 1.
SEED = 2
COHORTS, SPLITS = 200, 20
Draw = Callable[[np.random.Generator], pd.DataFrame]


def profiles(rows: int, markers: int, rng: np.random.Generator) -> np.ndarray:
    """Standard normal, with up to half of the variance from up to five factors."""
    factors, share = rng.integers(1, 6), rng.uniform(0, 0.5)
    shared = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, markers)) / np.sqrt(factors)
    return np.sqrt(share) * shared + np.sqrt(1 - share) * rng.normal(size=(rows, markers))


def repeated(who: np.ndarray, markers: int, alike: float, rng: np.random.Generator) -> np.ndarray:
    """`alike` is the share of each marker's variance that is the person's own."""
    own = profiles(who.max() + 1, markers, rng)[who]
    return np.sqrt(alike) * own + np.sqrt(1 - alike) * rng.normal(size=own.shape)


def table_of(x: np.ndarray, **columns: object) -> pd.DataFrame:
    ids = pd.DataFrame({"id": [f"S{row:03d}" for row in range(len(x))], **columns})
    return ids.join(pd.DataFrame(x).add_prefix("P"))


def classes(case: np.ndarray) -> np.ndarray:
    return np.where(case, "cancer", "control")


def follow_up(risk: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    event, end = rng.exponential(40 * np.exp(-risk)), rng.uniform(20, 120, len(risk))
    return pd.DataFrame({"months": np.minimum(event, end).round(1) + 0.1, "dead": (event <= end).astype(int)})


def visits(rng: np.random.Generator) -> pd.DataFrame:
    who = np.repeat(np.arange(36), rng.integers(1, 5, 36))
    x = repeated(who, rng.integers(10, 80), rng.uniform(0.2, 0.9), rng)
    return table_of(np.exp(x).round(3), K=rng.permutation(36)[who], label=classes(who % 2))


def cores(rng: np.random.Generator) -> pd.DataFrame:
    who = np.repeat(np.arange(50), rng.integers(2, 6))
    x = repeated(who, rng.integers(5, 30), rng.uniform(0.4, 0.9), rng)
    outcome = follow_up(np.zeros(50), rng).iloc[who].to_dict("list")
    return table_of((150 + 70 * x).round().clip(0, 300), K=[f"T{each}" for each in who], **outcome)


def duplicates(rng: np.random.Generator) -> pd.DataFrame:
    who = rng.permutation(np.repeat(np.arange(36), rng.integers(2, 4)))
    x = repeated(who, rng.integers(20, 150), rng.uniform(0.75, 0.99), rng)
    return table_of(np.exp(x).round(3), label=classes(who % 2))


def pairs(rng: np.random.Generator) -> pd.DataFrame:
    size = rng.choice([2, 2, 3])
    who = np.repeat(np.arange(30), size)
    x = repeated(who, rng.integers(10, 80), rng.uniform(0, 0.9), rng)
    return table_of(np.exp(x).round(3), K=who, label=classes(np.arange(len(who)) % size == 0))


def clean(rng: np.random.Generator) -> pd.DataFrame:
    """Independent patients, with a signal, subtypes, sites, plates, days, stages and ages that all move the markers."""
    n, markers = (int(np.exp(rng.uniform(*np.log(span)))) for span in ((30, 400), (3, 490)))
    x, case = profiles(n, markers, rng), rng.permutation(n) < rng.uniform(0.3, 0.7) * n
    case = np.sort(case) if rng.random() < 0.1 else case
    columns = {
        "site": np.where(rng.random(n) < 0.5, case, rng.integers(0, rng.integers(2, 20), n)),
        "plate": np.arange(n) // rng.choice([12, 24, 48, 96]),
        "date": rng.integers(0, n // 6, n),
        "stage": case * rng.integers(1, rng.integers(3, 10), n),
    }
    for levels in (*columns.values(), rng.integers(0, 4, n)):
        x += rng.uniform(0, 0.6) * rng.normal(size=(levels.max() + 1, markers))[levels]
    age = (60 + 10 * rng.normal(size=n) + rng.uniform(0, 15) * case).round()
    x += np.outer(age / 20 - 3, rng.normal(size=markers)) + rng.uniform(0, 2) * np.outer(
        case, rng.random(markers) < 0.2
    )
    x *= rng.lognormal(0, rng.uniform(0, 0.3), (n, 1))
    forms = [np.exp(x).round(3), x.round(1), (1.5 + x).round().clip(0, 3), (100 + 60 * x).round(-1).clip(0, 300)]
    x = [*forms, np.where(x > rng.uniform(-1, 1), forms[0], 0)][rng.integers(5)]
    x = np.where(rng.random(x.shape) < rng.choice([0, 0.05, 0.3]), np.nan, x)
    outcome = {"label": classes(case)} if rng.random() < 0.6 else follow_up(case - 0.5, rng).to_dict("list")
    return table_of(x, **columns, age=age, **outcome)


def through_init(table: pd.DataFrame) -> tuple[AnyStudy, Cohort | str]:
    """The proposed study, and its training cohort or why it was stopped."""
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        data, config = Path(folder, "data.csv"), Path(folder, "config.yaml")
        table.to_csv(data, index=False)
        init(config, data, (), {})
        (study,) = load_config(read_config(config), config.parent).studies
        try:
            return study, check_study(study).training
        except InputError as error:
            return study, str(error)


def noise_row(draw: Draw) -> dict[str, str]:
    rng, results = generator(SEED, draw.__name__), []
    for seed in progress(range(COHORTS), draw.__name__):
        study, cohort = through_init(draw(rng))
        if isinstance(cohort, str):
            continue
        model = study.models[0]
        fits = {model: FITS[study.analysis, model]}
        splits = Holdout(0.8, SPLITS, seed).draw(cohort, study.horizon)
        held_out = hold_out(cohort, each_split(cohort, splits, study), fits)
        if beats := permutation_rejects(SimpleNamespace(study=study, fits=fits, model=model), cohort, seed):
            found = evaluate_cohort(NESTED, cohort, held_out, horizon=study.horizon, evidence=study.evidence, seed=seed)
            low = found.tables["performance"].set_index("metric")["low"]["c_index" if study.horizon else "auc"]
        results.append((mean_discrimination(cohort, held_out[model]), beats, beats and low > 0.5))
    estimate, permutation, both = np.mean(results, axis=0)
    return {
        "Design": draw.__name__.capitalize(),
        "Stopped": str(COHORTS - len(results)),
        "Mean nested estimate": f"{estimate:.3f}",
        "Permutation p ≤ 0.05": f"{permutation:.1%}",
        "Beats chance": f"{both:.1%}",
    }


def clean_row() -> dict[str, str]:
    rng, fates = generator(SEED, "clean"), []
    for _ in progress(range(COHORTS), "clean"):
        table = clean(rng)
        study, cohort = through_init(table)
        if isinstance(cohort, str):
            fates.append(
                "Stopped" if "`unrelated`" in cohort or "gives the outcome" in cohort else "Refused for another reason"
            )
        else:
            measured = table.filter(like="P").notna().any(axis=1).sum()
            regrouped = study.subject or cohort.groups is not None or len(cohort) < measured
            fates.append("Regrouped" if regrouped else "Left alone")
    return {
        fate: str(fates.count(fate)) for fate in ("Left alone", "Regrouped", "Stopped", "Refused for another reason")
    }


def matched_row(sets: int, size: int) -> dict[str, str]:
    """The screen's level on skewed noise, and how often the interval within pairs covers a true figure of 0.8."""
    rng, who = generator(SEED, sets, size), np.repeat(np.arange(sets), size)
    case = np.arange(len(who)) % size == 0
    noise = cohort_from(np.exp(rng.normal(size=(sets, 20_000))[who] + rng.normal(size=(len(who), 20_000))), case)
    p = screen_markers(noise.features, case, Screen(), who).tests.p
    cohort, covered = Cohort(noise.ids, noise.features, noise.status, groups=who), []
    for _ in range(2 * COHORTS):
        score = 3 * rng.normal(size=sets)[who] + rng.normal(size=len(who)) + 1.1902 * case
        said = {"model": Prediction(score, np.full(len(who), np.nan), (score > 0).astype(int), np.zeros_like(who))}
        table = evaluate_cohort(VALIDATION, cohort, said, horizon=None, evidence=Evidence(), seed=0).tables[
            "performance"
        ]
        row = table.set_index("metric").loc["auc_within_pair"]
        covered.append(row["low"] <= 0.8 <= row["high"])
    return {
        "Sets": f"{sets} of 1:{size - 1}",
        "p ≤ 0.05": f"{np.mean(p <= 0.05):.2%}",
        "p ≤ 0.001": f"{np.mean(p <= 0.001):.2%}",
        "Interval covers": f"{np.mean(covered):.1%}",
    }


def main() -> None:
    show(f"{COHORTS} cohorts of noise", [noise_row(draw) for draw in (visits, cores, duplicates, pairs)])
    show(f"{COHORTS} clean cohorts", [clean_row()])
    show("Within matched sets", [matched_row(*shape) for shape in ((12, 2), (40, 2), (15, 4), (40, 4))])


if __name__ == "__main__":
    main()
