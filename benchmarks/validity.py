"""Do the tests keep their level? Simulated cohorts, through the product's code.

Run as `python -m benchmarks.validity`. It prints a table of docs/evidence.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.methods import Cutoffs
from panelsmith.config.study import DiagnosisStudy, PrognosisStudy
from panelsmith.messages import progress
from panelsmith.methods.registry import METHODS
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.resampling.loop import Fit
from panelsmith.resampling.permutation import permutation_p, permutation_statistics
from panelsmith.sampling import generator

SEED = 1
LEVEL = 0.05
NULL_COHORTS, PLANTED_COHORTS, PERMUTATIONS = 1000, 40, 19
HORIZON = 1.0
INFORMATIVE, CORRELATION = 5, 0.3
SIGNALS = {"none": 0.0, "weak": 0.5, "moderate": 1.0, "strong": 1.8}

_UNREAD = {"name": "simulated", "data": __file__}
DIAGNOSIS = DiagnosisStudy(**_UNREAD, analysis="diagnosis", outcome={"column": "y", "case": "1", "control": "0"})
PROGNOSIS = PrognosisStudy(**_UNREAD, analysis="prognosis", outcome={"time": "t", "event": "y", "horizon": HORIZON})
FITS = {(method.analysis, method.name): method.fit for method in METHODS}


def latent_markers(patients: int, markers: int, rng: np.random.Generator) -> np.ndarray:
    """Standard normal, and correlated within five blocks. Each block holds one of the informative markers."""
    shared = rng.normal(size=(patients, INFORMATIVE))[:, np.arange(markers) % INFORMATIVE]
    return np.sqrt(CORRELATION) * shared + np.sqrt(1 - CORRELATION) * rng.normal(size=(patients, markers))


def cohort_from(x: np.ndarray, status: np.ndarray, time: np.ndarray | None = None, covariates: int = 0) -> Cohort:
    names = tuple(f"x{j:03d}" for j in range(x.shape[1]))
    schema = Schema(names[: len(names) - covariates], names[len(names) - covariates :])
    return Cohort(np.arange(len(x)).astype(str), Features.from_matrix(x, schema), status.astype(np.int64), time)


@dataclass(frozen=True)
class Diagnosis:
    """Log-normal peaks. In cases, the informative ones are higher by 0.8 × signal standard deviations.

    Each covariate is higher in cases by half of one. In `batches`, 25, 50 and 75% are cases, and every marker rises by
    0.5 from one to the next. `pairs` are a case and a control who share a standard normal term in every marker.
    """

    cases: int
    controls: int
    markers: int
    model: str = "compact-logistic"
    covariates: int = 0
    batches: bool = False
    pairs: bool = False
    study = DIAGNOSIS

    def __str__(self) -> str:
        return f"{self.cases} cases, {self.controls} controls"

    def draw(self, signal: float, rng: np.random.Generator, times: int = 1) -> Cohort:
        place = rng.permutation(times * (self.cases + self.controls))
        case, batch, groups = place < times * self.cases, None, None
        x = latent_markers(len(case), self.markers, rng)
        x[:, :INFORMATIVE] += 0.8 * signal * case[:, None]
        if self.batches:
            plate = rng.choice(3, len(case), p=np.array([1, 2, 3]) / 6)
            batch = np.where(case, plate, 2 - plate)
            x += 0.5 * batch[:, None]
        if self.pairs:
            groups = place % (times * self.cases)
            x += rng.normal(size=x.shape)[groups]
        clinical = rng.normal(size=(len(case), self.covariates)) + 0.5 * case[:, None]
        cohort = cohort_from(np.c_[np.exp(0.7 * x), clinical], case, covariates=self.covariates)
        return replace(cohort, batch=None if batch is None else batch.astype(str), groups=groups)

    @property
    def fits(self) -> dict[str, Fit]:
        return fits_of(self)


@dataclass(frozen=True)
class Prognosis:
    """Scores of 0 to 15. The log hazard rises by 0.5 × signal for each standard deviation of an informative marker,
    and by 0.5 for one of the last covariate. About 45% have the event by the horizon, and 15% are censored before it.
    """

    patients: int
    markers: int
    covariates: int = 0
    model: str = "compact"
    study = PROGNOSIS

    def __str__(self) -> str:
        return f"{self.patients} patients"

    def draw(self, signal: float, rng: np.random.Generator, times: int = 1) -> Cohort:
        x = latent_markers(times * self.patients, self.markers, rng)
        clinical = rng.normal(size=(len(x), self.covariates))
        risk = signal * x[:, :INFORMATIVE].sum(axis=1) + clinical[:, -1:].sum(axis=1)
        event, censoring = rng.exponential(1.8 * np.exp(-0.5 * risk)), rng.uniform(0, 5, len(x))
        scores = (6 + 4 * np.c_[x, clinical]).round().clip(0, 15)
        return cohort_from(scores, event <= censoring, np.minimum(event, censoring), self.covariates)

    @property
    def fits(self) -> dict[str, Fit]:
        return fits_of(self)


def fits_of(design: Any) -> dict[str, Fit]:
    names = [design.model, "clinical"] if design.covariates else [design.model]
    return {name: FITS[design.study.analysis, name] for name in names}


Design = Diagnosis | Prognosis


def permutation_rejects(design: Design, cohort: Cohort, seed: int) -> bool:
    """With 19 permutations, p is 0.05 only if none reaches the true statistic. So the first that does settles it."""
    study = design.study.model_copy(update={"seed": seed})
    statistics: list[float] = []
    for number in range(PERMUTATIONS + 1):
        statistics += permutation_statistics(cohort, study, design.fits, [number])[design.model]
        if permutation_p(statistics + [-np.inf] * (PERMUTATIONS - number)) > LEVEL:
            return False
    return True


def cutoff_rejects(cohort: Cohort, seed: int) -> bool:
    (cutoff,) = learn_cutoffs(cohort, Cutoffs(alpha=LEVEL), horizon=HORIZON, max_missing=0.5, seed=seed)
    return cutoff.p_corrected is not None and cutoff.p_corrected <= LEVEL


def rejection_row(test: str, design: Design, rejects: Callable[[Cohort, int], bool]) -> dict[str, str]:
    row = {"Test": test, "Cohort": str(design), "Markers": str(design.markers)}
    for title, signal, count in (("null", "none", NULL_COHORTS), ("planted", "strong", PLANTED_COHORTS)):
        rng = generator(SEED, test, signal)
        rate = np.mean([rejects(design.draw(SIGNALS[signal], rng), seed) for seed in progress(range(count), test)])
        row[f"Rejected of {count:,} {title}"] = f"{rate:.1%}"
    return row


def rejection_table() -> list[dict[str, str]]:
    designs = Diagnosis(30, 15, 10), Diagnosis(30, 15, 10, "forward-lda"), Prognosis(45, 10)
    rows = [rejection_row(f"Permutation, `{d.model}`", d, partial(permutation_rejects, d)) for d in designs]
    return [*rows, rejection_row("Corrected cutoff", Prognosis(73, 1), cutoff_rejects)]


def show(title: str, rows: Sequence[dict[str, str]]) -> None:
    table = pd.DataFrame(list(rows)).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def main() -> None:
    show("Tests at the 0.05 level", rejection_table())


if __name__ == "__main__":
    main()
