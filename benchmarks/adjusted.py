"""Do `added_p` and the adjusted tests keep their level where the markers only follow the covariates? Simulated cohorts.

Run as `python -m benchmarks.adjusted`. It prints the tables of docs/evidence.md on them.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from benchmarks.validity import DIAGNOSIS, FITS, LEVEL, PERMUTATIONS, PROGNOSIS, show
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.study import AnyStudy
from panelsmith.evaluation_sets import VALIDATION
from panelsmith.messages import progress
from panelsmith.names import ADDED, ADJUSTED, BASELINE, COMPACT, GROUP, SCORE
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.marker_table import marker_table
from panelsmith.regression.out_of_fold import Recorder, nested_rows, shuffled_p
from panelsmith.regression.ratio_tables import Regressions
from panelsmith.regression.terms import MarkerScales
from panelsmith.resampling.added_value import added_permutations
from panelsmith.resampling.permutation import permutation_p, permutation_statistics
from panelsmith.resampling.training import Training
from panelsmith.sampling import generator

PATIENTS, MARKERS, FOLLOWERS = 100, 10, 5
# The log odds or log hazard for one standard deviation of a marker's own noise, where it adds something.
EFFECT = {"diagnosis": 1.0, "prognosis": 0.6}
COVARIATES = ("skewed", "categorical", "40% missing", "U-shaped", "weak")
STAGES, STAGE_EFFECTS = ("I", "II", "III", "IV"), np.array([-1.0, 0.3, -0.3, 1.5])


@dataclass(frozen=True)
class Design:
    """Risk depends on age and on a second covariate. Half of the markers, which are log-normal, follow that one."""

    study: AnyStudy
    covariate: str
    patients: int = PATIENTS

    def draw(self, effect: float, rng: np.random.Generator) -> Cohort:
        age, cause = rng.normal(size=(2, self.patients))
        value, levels = np.exp(1.5 * cause), {}
        if self.covariate == "categorical":
            value, levels = rng.choice(4, self.patients, p=[0.3, 0.3, 0.25, 0.15]), {"z": STAGES}
            cause = STAGE_EFFECTS[value]
        elif self.covariate == "U-shaped":
            value, cause = cause, 0.7 * (cause**2 - 1)
        elif self.covariate == "40% missing":
            value = np.where(rng.random(self.patients) < 0.4, np.nan, value)
        noise = rng.normal(size=(self.patients, MARKERS))
        markers = np.exp(0.7 * noise + np.outer(cause, np.arange(MARKERS) < FOLLOWERS))
        schema = Schema(tuple(f"m{j}" for j in range(MARKERS)), ("age", "z"), levels)
        features = Features.from_matrix(np.column_stack([markers, 60 + 10 * age, value]), schema)
        risk, time = (0.4 if self.covariate == "weak" else 1) * (cause + 0.5 * age) + effect * noise[:, 0], None
        if self.study.horizon:
            event, censoring = rng.exponential(1.8 * np.exp(-risk)), rng.uniform(0, 5, self.patients)
            case, time = event <= censoring, np.minimum(event, censoring)
        else:
            case = rng.logistic(size=self.patients) < risk
        return Cohort(np.arange(self.patients).astype(str), features, case.astype(np.int64), time)

    @property
    def fits(self) -> list[Callable]:
        return [FITS[self.study.analysis, name] for name in (COMPACT[self.study.analysis], BASELINE)]


TITLES = {GROUP: "Call", SCORE: "Score"}


def held_out(design: Design, effect: float, rng: np.random.Generator, _: int) -> dict[str, float]:
    """The p-values of the frozen model in new patients, and of one marker: in the table of all, and beside another."""
    training, new = Training(design.draw(effect, rng), design.study), design.draw(effect, rng)
    adjusters = Adjusters.of(new, training.cohort, design.study.max_missing, {}, int(rng.integers(2**31)))
    fits = Regressions(VALIDATION, adjusters, "efron")
    fits.of_models({name: fit(training) for name, fit in zip(("own", BASELINE), design.fits, strict=True)})
    fits.of_panel(MarkerScales.of(training.cohort, ("m0", "m9")))
    p = {row.term.split(" (")[0]: row.p for row in fits.rows if row.analysis == ADJUSTED}
    marker = marker_table(MarkerScales.of(new, ("m0",)), adjusters, (), "efron")["adjusted_p"][0]
    added = {f"`{row.metric}`": row.value for row in fits.added}
    return {"Call": p[GROUP], "Score": p[SCORE], "Marker": marker, "In the panel": p["m0"]} | added


def nested(design: Design, effect: float, rng: np.random.Generator, permutations: int) -> dict[str, float]:
    """The permutations stop once no p can be 0.05. Each p is then above that, or NaN."""
    cohort, study = design.draw(effect, rng), design.study.model_copy(update={"seed": int(rng.integers(2**31))})
    ratios, added = Recorder.of("own", cohort, study, calls=True), defaultdict(list)
    for crossed in added_permutations(ratios.adjusters, study, *design.fits, range(permutations + 1)):
        ratios.adjusted(crossed.own, crossed.clinical, crossed.imputed)
        for metric, z in crossed.z.items():
            added[metric].append(z)
        sizes = ([abs(z) for row, _, z in ratios.trials.fits if row[2:4] == (ADJUSTED, term)] for term in TITLES)
        if all(_lost(each, permutations) for each in (added[ADDED], *sizes)):
            break
    p = {TITLES[row.term]: row.p for row in nested_rows(ratios.trials.fits) if row.analysis == ADJUSTED}
    return p | {"`added_p`": permutation_p(added[ADDED])}


def unadjusted(design: Design, effect: float, rng: np.random.Generator, permutations: int) -> dict[str, float]:
    """Without an effect, no feature bears on the outcome."""
    cohort, study = design.draw(effect, rng), design.study.model_copy(update={"seed": int(rng.integers(2**31))})
    cohort = cohort if effect else replace(cohort, features=design.draw(0, rng).features)
    ratios = Recorder.of("own", cohort, study, calls=True)
    for number in range(permutations + 1):
        permutation_statistics(cohort, study, {"own": design.fits[0]}, [number], also=ratios.alone)
        z = {title: [fit.z for fit in ratios.trials.fits if fit.row.term == term] for term, title in TITLES.items()}
        z |= {"Log-rank": ratios.trials.logranks} if ratios.trials.logranks else {}
        if all(_lost(np.abs(own).tolist(), permutations) for own in z.values()):
            break
    return {name: shuffled_p(own) for name, own in z.items()}


def _lost(statistics: list[float], permutations: int) -> bool:
    """Whether the first can no longer have p ≤ 0.05."""
    return sum(each >= statistics[0] for each in statistics) > LEVEL * (permutations + 1)


TESTS = {"held-out": held_out, "nested": nested, "unadjusted": unadjusted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cohorts", type=int, default=1000, help="for the level; a tenth as many give the power")
    parser.add_argument("--patients", type=int, default=PATIENTS)
    parser.add_argument("--permutations", type=int, default=PERMUTATIONS)
    parser.add_argument("--tests", nargs="+", default=list(TESTS), choices=list(TESTS))
    parser.add_argument("--analyses", nargs="+", default=list(EFFECT), choices=list(EFFECT))
    parser.add_argument("--covariates", nargs="+", default=COVARIATES[:3], choices=COVARIATES)
    options = parser.parse_args()
    # No cohort may lose its covariate for being too often missing.
    studies = [
        study.model_copy(update={"max_missing": 0.9})
        for study in (DIAGNOSIS, PROGNOSIS)
        if study.analysis in options.analyses
    ]
    for test in options.tests:
        rows = []
        for study, covariate in product(studies, options.covariates[: 1 if test == "unadjusted" else None]):
            design, rates = Design(study, covariate, options.patients), defaultdict(list)
            for effect, count in (0.0, options.cohorts), (EFFECT[study.analysis], options.cohorts // 10):
                rng = generator(options.seed, study.analysis, covariate, test, effect)
                found = [
                    TESTS[test](design, effect, rng, options.permutations) for _ in progress(range(count), covariate)
                ]
                for name in found[0]:
                    rates[name].append(np.mean([each.get(name, np.nan) <= LEVEL for each in found]))
            cells = {name: "{:.1%} ({:.0%})".format(*own) for name, own in rates.items()}
            rows.append({"Analysis": study.analysis, "Covariate": covariate, **cells})
        titles = dict.fromkeys((title for row in rows for title in row), "")
        show(f"{test}: rejected at the 0.05 level (and the power)", [titles | row for row in rows])


if __name__ == "__main__":
    main()
