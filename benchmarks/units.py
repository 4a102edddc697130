"""How often a new cohort's units are doubted, rightly and wrongly. Run as `python -m benchmarks.units`.

Half of a public cohort trains the compact panel, and new cohorts are drawn from the other half. It prints the table of
docs/evidence.md, or one for the cohorts that are named. The bounds were chosen on MTBLS404, ST000369, colon,
seldi-prostate, tcga-KIRC and simulated.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.timing import public_data
from benchmarks.validity import DIAGNOSIS, FITS, PROGNOSIS, SEED, Diagnosis, cohort_from, show
from panelsmith.cohort import UNKNOWN, Cohort, Features
from panelsmith.models.frozen import FrozenModels, freeze
from panelsmith.models.scoring import compare_with_training, units_in_doubt
from panelsmith.resampling.training import Training

REPORTED = ("MTBLS92", "ST000496", "Prostate-GE", "seldi-liver", "seldi-breast", "tcga-LUAD", "tcga-OV")
HALVINGS, DRAWS, SIZES, HORIZON = 8, 3, (1, 3, 10, 30), 36


def cohort_named(name: str, rng: np.random.Generator) -> Cohort:
    if name == "simulated":
        # Markers far stronger than the public cohorts have, so that the mix of classes matters.
        return Diagnosis(60, 140, 20).draw(4.0, rng)
    table = pd.read_csv(public_data() / (f"{name}/peaks.csv" if "seldi" in name else f"panel-trials/{name}.csv.gz"))
    x = table.filter(regex="^M").to_numpy(dtype=float)
    if "time" in table:
        return cohort_from(x, table["event"].to_numpy(), table["time"].to_numpy(dtype=float))
    known = ~table["label"].isin(["benign", "QC"]).to_numpy()
    return cohort_from(x[known], (table["label"] == table["label"][known].min()).to_numpy()[known])


def fitted(training: Cohort) -> FrozenModels:
    study, name = DIAGNOSIS, "compact-logistic"
    if training.time is not None:
        outcome = PROGNOSIS.survival.model_copy(update={"horizon": HORIZON})
        study, name = PROGNOSIS.model_copy(update={"outcome": outcome}), "compact"
    model = FITS[study.analysis, name](Training(training, study))
    return freeze({name: model}, training, study.model_dump(mode="json", by_alias=True), {})


def new_cohorts(others: Cohort, panel: tuple[str, ...], size: int, rng: np.random.Generator) -> Iterator[tuple]:
    def drawn(among: np.ndarray) -> Cohort:
        return others.take(np.sort(rng.permutation(np.flatnonzero(among))[:size]))

    def unlabelled(cohort: Cohort) -> Cohort:
        return replace(cohort, status=np.full(len(cohort), UNKNOWN))

    def measured(x: np.ndarray) -> Cohort:
        return replace(mixed, features=Features.from_matrix(x, schema))

    mixed, schema = drawn(np.ones(len(others))), others.features.schema
    x = mixed.features.matrix(schema.names)
    yield "Nothing: patients like those of training", mixed
    if others.time is None:
        yield "Nothing: one class alone", (alone := drawn(others.case == rng.integers(2)))
        yield "Nothing: one class alone, without outcomes", unlabelled(alone)
    yield (
        "Each marker by a factor of its own, with a geometric SD of 1.2",
        measured(x * 1.2 ** rng.normal(size=x.shape[1])),
    )
    for factor in (10, 1000):
        change = float(factor) ** rng.choice([-1, 1])
        yield f"All markers, {factor:,}-fold", unlabelled(measured(x * change))
        one = np.array(schema.names) == rng.choice(panel)
        yield f"One marker of the panel, {factor:,}-fold", unlabelled(measured(x * np.where(one, change, 1)))
    if np.nanmin(x) >= 0:
        yield "All markers, to their log2", unlabelled(measured(np.log2(1 + x)))
    if mixed.time is not None:
        yield "Times, from months to years", replace(mixed, time=mixed.time / 12)


def main(*names: str) -> None:
    doubted = defaultdict(lambda: defaultdict(list))
    for name in names or REPORTED:
        rng = np.random.default_rng(SEED)
        whole = cohort_named(name, rng)
        for _ in range(HALVINGS):
            trains = rng.permutation(len(whole)) % 2 == 0
            if not (frozen := fitted(whole.take(trains))).needed:
                continue
            for size in SIZES * DRAWS:
                for change, new in new_cohorts(whole.take(~trains), frozen.needed, size, rng):
                    found = compare_with_training(name, new, frozen, HORIZON if whole.time is not None else None)
                    doubted[change][size].append(units_in_doubt(found))
    rows = [
        {"What differs": change} | {f"{size}": f"{np.mean(own):.1%} of {len(own)}" for size, own in sizes.items()}
        for change, sizes in doubted.items()
    ]
    show("Cohorts whose units are doubted, by their size", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
