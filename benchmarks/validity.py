"""Do the tests keep their level, and do the intervals cover the truth? Simulated cohorts, through the product's code.

Run as `python -m benchmarks.validity`. It prints the tables of docs/evidence.md.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.methods import Cutoffs
from panelsmith.config.study import DiagnosisStudy, PrognosisStudy
from panelsmith.evaluation_sets import NESTED, VALIDATION, EvaluationSet
from panelsmith.learn.model import Predictor
from panelsmith.messages import progress
from panelsmith.methods.registry import METHODS
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.prognosis.cutoffs import learn_cutoffs
from panelsmith.resampling.loop import Fit, each_split, hold_out
from panelsmith.resampling.permutation import permutation_p, permutation_statistics
from panelsmith.sampling import fold_splits, generator, holdout_splits

SEED = 1
LEVEL = 0.05
NULL_COHORTS, PLANTED_COHORTS, PERMUTATIONS = 1000, 40, 19
COHORTS, SPLITS, VALIDATIONS = 200, 20, 3
# A model's true figures are those on this many fresh patients.
FRESH = 20_000
HORIZON = 1.0
INFORMATIVE, CORRELATION = 5, 0.3
SIGNALS = {"none": 0.0, "weak": 0.5, "moderate": 1.0, "strong": 1.8}
TITLES = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity", "c_index": "C-index"}
GAIN = "C-index over `clinical`"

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
    """Log-normal peaks. In cases, the informative ones are higher by 0.8 × signal standard deviations."""

    cases: int
    controls: int
    markers: int
    model: str = "compact-logistic"
    horizon, study = None, DIAGNOSIS

    def __str__(self) -> str:
        return f"{self.cases} cases, {self.controls} controls"

    def draw(self, signal: float, rng: np.random.Generator) -> Cohort:
        case = rng.permutation(self.cases + self.controls) < self.cases
        x = latent_markers(len(case), self.markers, rng)
        x[:, :INFORMATIVE] += 0.8 * signal * case[:, None]
        return cohort_from(np.exp(0.7 * x), case)

    def population(self, signal: float, rng: np.random.Generator) -> tuple[Cohort, np.ndarray]:
        cohort = replace(self, cases=FRESH // 2, controls=FRESH // 2).draw(signal, rng)
        return cohort, cohort.case

    def splits(self, cohort: Cohort, rng: np.random.Generator) -> np.ndarray:
        return holdout_splits(cohort.status, max(DIAGNOSIS.holdout.train_fractions), SPLITS, rng)

    @property
    def fits(self) -> dict[str, Fit]:
        return {self.model: FITS["diagnosis", self.model]}


@dataclass(frozen=True)
class Prognosis:
    """Scores of 0 to 15. The log hazard rises by 0.5 × signal for each standard deviation of an informative marker
    and of the last covariate. About 45% have the event by the horizon, and 15% are censored before it."""

    patients: int
    markers: int
    covariates: int = 0
    model = "compact"
    horizon, study = HORIZON, PROGNOSIS

    def __str__(self) -> str:
        return f"{self.patients} patients"

    def draw(self, signal: float, rng: np.random.Generator) -> Cohort:
        return self._draw(self.patients, signal, rng)[0]

    def population(self, signal: float, rng: np.random.Generator) -> tuple[Cohort, np.ndarray]:
        return self._draw(FRESH, signal, rng)

    def _draw(self, patients: int, signal: float, rng: np.random.Generator) -> tuple[Cohort, np.ndarray]:
        """The cohort, and who has the event by the horizon, which censoring hides from the analysis."""
        x = latent_markers(patients, self.markers + self.covariates, rng)
        risk = x[:, :INFORMATIVE].sum(axis=1) + (x[:, -1] if self.covariates else 0)
        event, censoring = rng.exponential(1.8 * np.exp(-0.5 * signal * risk)), rng.uniform(0, 5, patients)
        scores = (6 + 4 * x).round().clip(0, 15)
        return cohort_from(scores, event <= censoring, np.minimum(event, censoring), self.covariates), event <= HORIZON

    def splits(self, cohort: Cohort, rng: np.random.Generator) -> np.ndarray:
        strata = cohort.labels(HORIZON)
        return np.vstack([fold_splits(strata, PROGNOSIS.folds, rng) for _ in range(PROGNOSIS.nested.repeats)])

    @property
    def fits(self) -> dict[str, Fit]:
        return {
            name: FITS["prognosis", name] for name in ([self.model, "clinical"] if self.covariates else [self.model])
        }


Design = Diagnosis | Prognosis
INTERVAL_DESIGNS = (
    Diagnosis(146, 23, markers=50),
    Diagnosis(60, 60, markers=50),
    Prognosis(73, markers=33, covariates=4),
)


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


@dataclass(frozen=True, eq=False)
class Study:
    """One cohort's nested predictions. The model of its first split has the true figures and scores the new cohorts."""

    cohort: Cohort
    held_out: dict[str, HeldOut]
    truth: dict[str, float]
    validations: list[tuple[Cohort, dict[str, Prediction]]]


def true_figures(models: dict[str, Predictor], population: Cohort, case: np.ndarray) -> dict[str, float]:
    headline, *clinical = (model.predict(population.features) for model in models.values())
    call = headline.score > next(iter(models.values())).threshold
    truth = {"AUC": auc(headline.score, case), "Sensitivity": call[case].mean(), "Specificity": 1 - call[~case].mean()}
    if clinical:
        own, baseline = (c_index(p.score, population.follow_up, population.case) for p in (headline, *clinical))
        truth |= {"C-index": own, GAIN: own - baseline}
    return truth


def simulate(design: Design, signal: str) -> Iterable[Study]:
    rng, strength = generator(SEED, design, signal), SIGNALS[signal]
    population = design.population(strength, rng)
    for _ in progress(range(COHORTS), f"{design}, signal {signal}"):
        cohort = design.draw(strength, rng)
        splits = list(each_split(cohort, design.splits(cohort, rng), design.study))
        first = {name: fit(splits[0].training) for name, fit in design.fits.items()}
        new = [design.draw(strength, rng) for _ in range(VALIDATIONS)]
        yield Study(
            cohort,
            hold_out(cohort, splits, design.fits),
            true_figures(first, *population),
            [(other, {name: model.predict(other.features) for name, model in first.items()}) for other in new],
        )


def limits(among: EvaluationSet, design: Design, cohort: Cohort, predictions: dict) -> dict[str, tuple[float, float]]:
    tables = evaluate_cohort(
        among, cohort, predictions, horizon=design.horizon, evidence=DIAGNOSIS.evidence, seed=SEED
    ).tables
    found = {}
    for table, titles in ((tables["performance"], TITLES), (tables["differences"], {"c_index": GAIN})):
        for model, metric, low, high in zip(table.model, table.metric, table.low, table.high, strict=True):
            if model == design.model and metric in titles:
                found[titles[metric]] = low, high
    return found


def coverage(intervals: Sequence[dict[str, tuple[float, float]]], truths: pd.DataFrame) -> dict[str, str]:
    """The share of intervals that cover their truth, and their mean width. A missing interval claims nothing."""
    cells = {}
    for title in truths:
        low, high = np.array([found[title] for found in intervals]).T
        given = ~np.isnan(low)
        covered = ((low <= truths[title]) & (truths[title] <= high))[given]
        cells[title] = f"{covered.mean():.1%} ({np.mean((high - low)[given]):.2f})" if given.any() else "–"
    return cells


def coverage_rows(design: Design, signal: str, studies: Sequence[Study]) -> tuple[dict[str, str], dict[str, str]]:
    mean = pd.DataFrame([study.truth for study in studies]).mean()
    label = {"Cohort": str(design), "Signal": signal, "True AUC": f"{mean['AUC']:.2f}"}
    nested = [limits(NESTED, design, study.cohort, study.held_out) for study in studies]
    external = [limits(VALIDATION, design, *validation) for study in studies for validation in study.validations]
    own_truths = pd.DataFrame([study.truth for study in studies for _ in study.validations])
    return label | coverage(nested, pd.DataFrame([mean] * len(studies))), label | coverage(external, own_truths)


def show(title: str, rows: Sequence[dict[str, str]]) -> None:
    table = pd.DataFrame(list(rows)).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), "", sep="\n", flush=True)


def main() -> None:
    show("Tests at the 0.05 level", rejection_table())
    rows = [coverage_rows(d, signal, list(simulate(d, signal))) for d in INTERVAL_DESIGNS for signal in SIGNALS]
    nested, external = zip(*rows, strict=True)
    show("Nested intervals: coverage (mean width)", nested)
    show("Validation cohort intervals: coverage (mean width)", external)


if __name__ == "__main__":
    main()
