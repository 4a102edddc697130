"""Does `added_p` keep its level where the markers only follow the covariates? Simulated cohorts, through the product.

Run as `python -m benchmarks.added_value`. It prints the table of docs/covariates.md.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.validity import DIAGNOSIS, FITS, LEVEL, PERMUTATIONS, PROGNOSIS, show
from panelsmith.cohort import Cohort, Features, Schema
from panelsmith.config.study import AnyStudy
from panelsmith.learn.added_value import added_p
from panelsmith.messages import progress
from panelsmith.names import BASELINE, COMPACT
from panelsmith.resampling.added_value import added_statistics
from panelsmith.resampling.training import Training
from panelsmith.sampling import generator

PATIENTS, MARKERS, FOLLOWERS = 100, 10, 5
# The log odds or log hazard for one standard deviation of a marker's own noise, where it adds something.
EFFECT = {"diagnosis": 1.0, "prognosis": 0.6}
STAGES, STAGE_EFFECTS = ("I", "II", "III", "IV"), np.array([-1.0, 0.3, -0.3, 1.5])


@dataclass(frozen=True)
class Design:
    """Risk depends on age and on a second covariate. Half of the markers, which are log-normal, follow that one."""

    study: AnyStudy
    covariate: str

    def draw(self, effect: float, rng: np.random.Generator) -> Cohort:
        age, cause = rng.normal(size=(2, PATIENTS))
        value, levels = np.exp(1.5 * cause), {}
        if self.covariate == "categorical":
            value, levels = rng.choice(4, PATIENTS, p=[0.3, 0.3, 0.25, 0.15]), {"z": STAGES}
            cause = STAGE_EFFECTS[value]
        elif self.covariate == "U-shaped":
            value, cause = cause, 0.7 * (cause**2 - 1)
        elif self.covariate == "40% missing":
            value = np.where(rng.random(PATIENTS) < 0.4, np.nan, value)
        noise = rng.normal(size=(PATIENTS, MARKERS))
        markers = np.exp(0.7 * noise + np.outer(cause, np.arange(MARKERS) < FOLLOWERS))
        schema = Schema(tuple(f"m{j}" for j in range(MARKERS)), ("age", "z"), levels)
        features = Features.from_matrix(np.column_stack([markers, 60 + 10 * age, value]), schema)
        risk, time = cause + 0.5 * age + effect * noise[:, 0], None
        if self.study.horizon:
            event, censoring = rng.exponential(1.8 * np.exp(-risk)), rng.uniform(0, 5, PATIENTS)
            case, time = event <= censoring, np.minimum(event, censoring)
        else:
            case = rng.logistic(size=PATIENTS) < risk
        return Cohort(np.arange(PATIENTS).astype(str), features, case.astype(np.int64), time)

    @property
    def fits(self) -> list[Callable]:
        return [FITS[self.study.analysis, name] for name in (COMPACT[self.study.analysis], BASELINE)]


def nested_rejects(design: Design, effect: float, rng: np.random.Generator) -> bool:
    """With 19 permutations, p is 0.05 only if none reaches the true statistic. So the first that does settles it."""
    cohort, study = design.draw(effect, rng), design.study.model_copy(update={"seed": int(rng.integers(2**31))})
    statistics = (added_statistics(cohort, study, *design.fits, [number])[0] for number in range(PERMUTATIONS + 1))
    true = next(statistics)
    return all(shuffled < true for shuffled in statistics)


def held_out_rejects(design: Design, effect: float, rng: np.random.Generator) -> bool:
    training, new = Training(design.draw(effect, rng), design.study), design.draw(effect, rng)
    scores = (fit(training).score(new.features) for fit in design.fits)
    return added_p(new, *scores, new.features.schema.covariates) <= LEVEL


TESTS = {"Nested": nested_rejects, "Held out": held_out_rejects}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cohorts", type=int, default=1000, help="for the level; a tenth as many give the power")
    parser.add_argument("--tests", nargs="+", default=list(TESTS), choices=list(TESTS))
    options, rows = parser.parse_args(), []
    for study in DIAGNOSIS, PROGNOSIS:
        for covariate in "skewed", "categorical", "U-shaped", "40% missing":
            design, row = Design(study, covariate), {"Analysis": study.analysis, "Covariate": covariate}
            sizes = {"level": (0.0, options.cohorts), "power": (EFFECT[study.analysis], options.cohorts // 10)}
            for test in options.tests:
                for title, (effect, count) in sizes.items():
                    rng = generator(options.seed, study.analysis, covariate, test, title)
                    rate = np.mean([TESTS[test](design, effect, rng) for _ in progress(range(count), covariate)])
                    row[f"{test}: {title}"] = f"{rate:.1%}"
            rows.append(row)
    show("`added_p` at the 0.05 level", rows)


if __name__ == "__main__":
    main()
