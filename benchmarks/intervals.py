"""Do the intervals cover what the frozen model really achieves? Cohorts are drawn from a known population, and go
through the product's code.

Run as `python -m benchmarks.intervals`, with PANELSMITH_DATA. It prints the tables of docs/evidence.md.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from benchmarks.timing import public_data
from benchmarks.trials import MONTHS, as_diagnosis, read_trial
from benchmarks.validity import DIAGNOSIS, PROGNOSIS, SIGNALS, Diagnosis, Prognosis, cohort_from, fits_of, show
from panelsmith.cohort import Cohort
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import BY_BATCH, NESTED, VALIDATION, EvaluationSet
from panelsmith.learn.model import Predictor
from panelsmith.messages import progress
from panelsmith.metrics.discrimination import auc, c_index
from panelsmith.metrics.estimates import Outcomes, SplitScores
from panelsmith.metrics.evaluation import evaluate_cohort
from panelsmith.metrics.incidence import censoring_weights
from panelsmith.metrics.intervals import Interval
from panelsmith.metrics.pooling import pool
from panelsmith.metrics.roc import Ranking, Roc
from panelsmith.predictions import HeldOut, Prediction
from panelsmith.resampling.loop import each_split, hold_out
from panelsmith.resampling.schemes import ByBatch, Folds, Holdout
from panelsmith.resampling.training import Training
from panelsmith.sampling import generator

SEED = 2
# A simulated population has about this many patients.
FRESH = 12_000
GAIN = "gain"
ROTTERDAM_DAYS = 1825


@dataclass(frozen=True)
class Sample:
    """Patients drawn with replacement from a real cohort, which is then the population. The markers are as they are."""

    name: str
    patients: int
    model: str = "compact"
    covariates: bool = False

    def __str__(self) -> str:
        return f"{self.patients} of {self.name}"

    @cached_property
    def study(self) -> AnyStudy:
        if self.model != "compact":
            return DIAGNOSIS
        horizon = ROTTERDAM_DAYS if self.name == "Rotterdam" else MONTHS
        return PROGNOSIS.model_copy(update={"outcome": PROGNOSIS.survival.model_copy(update={"horizon": horizon})})

    @cached_property
    def population(self) -> Cohort:
        if self.name == "Rotterdam":
            table = pd.read_csv(public_data() / "breast-external" / "rotterdam.csv")
            table["size"] = table["size"].map({"<=20": 0, "20-50": 1, ">50": 2})
            x = table[["pgr", "er", "grade", "nodes", "age", "size"]].to_numpy(float)
            return cohort_from(x, table["death"].to_numpy(), table["dtime"].to_numpy(float), 2 * self.covariates)
        whole = read_trial(self.name)
        whole = as_diagnosis(whole) if whole.time is not None and self.study is DIAGNOSIS else whole
        schema = whole.features.schema
        x = whole.features.matrix(schema.names if self.covariates else schema.markers)
        return cohort_from(x, whole.status, whole.time, self.covariates * len(schema.covariates))

    def draw(self, _: float, rng: np.random.Generator) -> Cohort:
        whole, rows = self.population, rng.integers(len(self.population), size=self.patients)
        schema, time = whole.features.schema, None if whole.time is None else whole.time[rows]
        return cohort_from(whole.features.matrix(schema.names)[rows], whole.status[rows], time, len(schema.covariates))


class Design(NamedTuple):
    """A diagnosis has so many `splits` at this training `fraction`. A prognosis has five repeats of the folds that
    give it, unless `splits` is fewer.
    """

    label: str
    source: Diagnosis | Prognosis | Sample
    signal: str = ""
    fraction: float = 0.8
    splits: int = 25
    cohorts: int = 200


EVEN, UNEVEN = Diagnosis(60, 60, 50), Diagnosis(146, 23, 50)
DESIGNS = (
    Design("60 cases, 60 controls", EVEN, "none", splits=50, cohorts=400),
    Design("60 cases, 60 controls", EVEN, "weak", splits=100, cohorts=500),
    Design("60 cases, 60 controls", EVEN, "moderate"),
    *(Design("146 cases, 23 controls", UNEVEN, signal) for signal in ("none", "moderate")),
    Design("146 and 23, `forward-lda`", Diagnosis(146, 23, 50, "forward-lda"), "moderate", splits=160, cohorts=100),
    Design("60 and 60, `compact-svm`", Diagnosis(60, 60, 50, "compact-svm"), "weak", splits=15),
    *(Design("60 and 60, `full`", Diagnosis(60, 60, 50, "full"), each) for each in ("none", "moderate")),
    Design("60 and 60, training on 50%", EVEN, "moderate", 0.5, 15),
    Design("60 and 60, training on 90%", EVEN, "none", 0.9, 50),
    *(Design("60 and 60 in batches", Diagnosis(60, 60, 50, batches=True), each) for each in ("none", "moderate")),
    *(Design("60 pairs", Diagnosis(60, 60, 50, pairs=True), each) for each in ("none", "moderate")),
    *(Design("60 and 60, 2 covariates", Diagnosis(60, 60, 50, covariates=2), each) for each in ("none", "weak")),
    *(Design("73 patients", Prognosis(73, 33), signal) for signal in ("none", "moderate")),
    Design("73 patients, 3 folds", Prognosis(73, 33), "weak", 2 / 3),
    *(Design("73 patients, 4 covariates", Prognosis(73, 33, 4), signal) for signal in ("none", "moderate")),
    Design("73 patients, `svm1`", Prognosis(73, 5, model="svm1"), "weak", splits=10, cohorts=150),
    Design("150 of Rotterdam", Sample("Rotterdam", 150)),
    Design("300 of Rotterdam, 2 covariates", Sample("Rotterdam", 300, covariates=True)),
    Design("120 of TCGA KIRC, 2 covariates", Sample("tcga-KIRC", 120, covariates=True)),
    Design("120 of TCGA OV", Sample("tcga-OV", 120)),
    Design("120 of TCGA BLCA, death by 2 years", Sample("tcga-BLCA", 120, "compact-logistic")),
)


class Study(NamedTuple):
    """One cohort, the true figures of its frozen model, and what each kind of validation has to go on."""

    truth: dict[str, float]
    empty: bool
    judged: dict[EvaluationSet, tuple[Cohort, dict[str, HeldOut] | dict[str, Prediction]]]


def true_figures(models: dict[str, Predictor], population: Cohort, horizon: float | None) -> dict[str, float]:
    model, *clinical = models.values()
    score, case = model.score(population.features), population.labels(horizon) == 1
    weight = np.ones(len(score)) if horizon is None else censoring_weights(population, horizon)

    def concordance(values: np.ndarray) -> float:
        return auc(values, case) if horizon is None else c_index(values, population.follow_up, population.case)

    roc, right = Roc(Ranking.of(np.zeros(len(score), int), score), case, weight), (score > model.threshold) == case
    truth = {
        "auc": roc.area,
        "sensitivity": np.average(right, weights=weight * case),
        "specificity": np.average(right, weights=weight * ~case),
        "sensitivity_at_specificity": roc.sensitivity_at(np.array([0.1]))[0],
    }
    if horizon is not None:
        truth["c_index"] = concordance(score)
    if clinical:
        truth[GAIN] = concordance(score) - concordance(clinical[0].score(population.features))
    if population.batch is not None:
        batches = population.batch == np.unique(population.batch)[:, None]
        pairs = (batches & case).sum(axis=1) * (batches & ~case).sum(axis=1)
        truth["auc_within_batch"] = np.average([auc(score[own], case[own]) for own in batches], weights=pairs)
    if population.groups is not None:
        difference = np.bincount(population.groups, np.where(case, score, -score))
        truth["auc_within_pair"] = np.mean(1 + np.sign(difference)) / 2
    return truth


def simulate(design: Design) -> Iterator[Study]:
    source, signal = design.source, SIGNALS.get(design.signal, 0)
    rng, study, fits = generator(SEED, design.label, design.signal), source.study, fits_of(source)
    if isinstance(source, Sample):
        population = source.population
    else:
        population = source.draw(signal, rng, FRESH // len(source.draw(signal, rng)))
    for seed in progress(range(design.cohorts), f"{design.label} {design.signal}"):
        cohort, new, folds = source.draw(signal, rng), source.draw(signal, rng), round(1 / (1 - design.fraction))
        if study.horizon is None:
            schemes = {NESTED: Holdout(design.fraction, design.splits, seed)}
        else:
            schemes = {NESTED: Folds(folds, tuple(range(min(5, design.splits // folds))), seed)}
        schemes |= {} if cohort.batch is None else {BY_BATCH: ByBatch()}
        judged = {
            among: (cohort, hold_out(cohort, each_split(cohort, scheme.draw(cohort, study.horizon), study), fits))
            for among, scheme in schemes.items()
        }
        training = Training(cohort, study)
        frozen = {name: fit(training) for name, fit in fits.items()}
        judged[VALIDATION] = new, {name: model.predict(new.features) for name, model in frozen.items()}
        yield Study(true_figures(frozen, population, study.horizon), not frozen[source.model].names, judged)


def intervals(design: Design, studies: Iterable[Study]) -> pd.DataFrame:
    """A row for each study, kind of validation and metric. A study whose frozen panel is empty claims nothing."""
    study, rows = design.source.study, []
    lead = "auc" if study.horizon is None else "c_index"
    for truth, empty, judged in studies:
        for among, (cohort, said) in {} if empty else judged.items():
            # Calibration takes most of the time, and is not judged here.
            bare = {name: replace(each, probability=each.probability * np.nan) for name, each in said.items()}
            tables = evaluate_cohort(
                among, cohort, bare, horizon=study.horizon, evidence=study.evidence, seed=SEED, within_batches=True
            ).tables
            found = [row for row in tables["performance"].itertuples() if row.model == design.source.model]
            limits = {row.metric: (row.low, row.high) for row in found}
            for row in tables["differences"].to_dict("records"):
                limits |= {GAIN: (row["low"], row["high"])} if row["metric"] == lead else {}
            if among == BY_BATCH:
                limits = {"auc_within_batch": limits["auc"]}
            rows += [(among.name, key, key == lead, truth[key], *limits[key]) for key in truth if key in limits]
    table = pd.DataFrame(rows, columns=["cohort", "metric", "leads", "truth", "low", "high"])
    return table.assign(design=design.label, signal=design.signal)


def summary(rows: pd.DataFrame) -> dict[str, str]:
    """Misses are shares of the intervals that were given, and power is a share of all."""
    given, null = rows.dropna(), np.where(rows["metric"] == GAIN, 0, 0.5)
    return {
        "Intervals": f"{len(given):,}",
        "Truth": f"{rows['truth'].mean():.2f}",
        "Too high": f"{np.mean(given['low'] > given['truth']):.1%}",
        "Too low": f"{np.mean(given['high'] < given['truth']):.1%}",
        "Width": f"{np.mean(given['high'] - given['low']):.2f}",
        "Above chance": f"{np.mean(rows['low'] > null):.0%}",
    }


def report(table: pd.DataFrame) -> None:
    nested = table[table["cohort"] == NESTED.name]
    leading = nested[nested["leads"]]
    designs = leading.groupby(["design", "signal"], sort=False)
    rows = [{"Cohort": design, "Signal": signal} | summary(own) for (design, signal), own in designs]
    show("Nested AUC or C-index", [*rows, {"Cohort": "**All**"} | summary(leading)])
    rows = []
    for (cohort, metric), own in table.groupby(["cohort", "metric"]):
        by_design = own.dropna().eval("miss = low > truth").groupby(["design", "signal"])["miss"].mean()
        cells = {key: cell for key, cell in summary(own).items() if key not in ("Truth", "Above chance")}
        rows.append(
            {"`cohort`": cohort, "Estimate": f"`{metric}`"}
            | cells
            | {"Too high, worst design": f"{by_design.max():.1%}"}
        )
    show("Every estimate, over all designs", rows)


def pooling_row(cohorts: int, typical: float, studies: int = 300) -> dict[str, str]:
    """Cohorts of 25 cases and 25 controls, whose true AUCs have a standard deviation of 0.3 in logits."""
    rng, case = generator(SEED, "pooling", cohorts, typical), np.arange(50) < 25
    outcomes, once = Outcomes.at(cohort_from(np.zeros((50, 1)), case), None), np.zeros(50, dtype=np.int64)

    def interval(truth: float) -> Interval:
        score = rng.normal(size=50) + np.sqrt(2) * ndtri(truth) * case
        scored = SplitScores(outcomes, once, np.arange(50), score, score, once)
        return Roc(Ranking.of(once, score), case, outcomes.weight).concordance(scored).interval

    misses = []
    for _ in range(studies):
        another, *truths = expit(logit(typical) + 0.3 * rng.normal(size=cohorts + 1))
        _, mean, expected, _ = pool([interval(truth) for truth in truths])
        misses.append([mean.low > typical, mean.high < typical, not expected.low < another < expected.high])
    rates = zip(("Too high", "Too low", "Another cohort outside its range"), np.mean(misses, axis=0), strict=True)
    return {"Cohorts": str(cohorts), "Typical AUC": f"{typical:.2f}"} | {title: f"{rate:.1%}" for title, rate in rates}


def report_pooling() -> None:
    show("Pooled cohorts", [pooling_row(cohorts, typical) for cohorts in (3, 10, 30) for typical in (0.5, 0.8)])


if __name__ == "__main__":
    report(pd.concat(intervals(design, simulate(design)) for design in DESIGNS))
    report_pooling()
