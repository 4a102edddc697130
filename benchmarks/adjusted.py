"""Do the regression tables' tests keep their level where the markers only follow the covariates? Simulated cohorts.

Run as `python -m benchmarks.adjusted`. It prints the tables of docs/tables.md.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from benchmarks.added_value import EFFECT, Design
from benchmarks.validity import DIAGNOSIS, LEVEL, PERMUTATIONS, PROGNOSIS, show
from panelsmith.evaluation_sets import VALIDATION
from panelsmith.messages import progress
from panelsmith.metrics.intervals import Z
from panelsmith.names import ADJUSTED, BASELINE, GROUP, SCORE
from panelsmith.regression.adjusted import Adjusters
from panelsmith.regression.marker_table import marker_table
from panelsmith.regression.out_of_fold import Recorder, shuffled_p
from panelsmith.regression.ratio_tables import Regressions
from panelsmith.regression.terms import MarkerScales
from panelsmith.resampling.added_value import added_statistics
from panelsmith.resampling.permutation import permutation_statistics
from panelsmith.resampling.training import Training
from panelsmith.sampling import generator


def held_out(design: Design, effect: float, rng: np.random.Generator) -> dict[str, float]:
    """The p-values of the frozen model in new patients, and of one marker: in the table of all, and beside another."""
    training, new = Training(design.draw(effect, rng), design.study), design.draw(effect, rng)
    adjusters = Adjusters.of(new, training.cohort, 0.9, {}, int(rng.integers(2**31)))
    fits = Regressions(VALIDATION, adjusters, "efron")
    fits.of_models({name: fit(training) for name, fit in zip(("own", BASELINE), design.fits, strict=True)})
    fits.of_panel(MarkerScales.of(training.cohort, ("m0", "m9")))
    p = {row.term.split(" (")[0]: row.p for row in fits.rows if row.analysis == ADJUSTED}
    marker = marker_table(MarkerScales.of(new, ("m0",)), adjusters, (), "efron")["adjusted_p"][0]
    return {"Call": p[GROUP], "Score": p[SCORE], "Marker": marker, "In the panel": p["m0"]}


def nested(
    design: Design, effect: float, rng: np.random.Generator, *, permutations: int, adjusted: bool
) -> dict[str, float]:
    """The permutations stop once no p can be 0.05. Each p is then above that, or NaN."""
    cohort, study = design.draw(effect, rng), design.study.model_copy(update={"seed": int(rng.integers(2**31))})
    if not adjusted and not effect:
        cohort = replace(cohort, features=design.draw(0, rng).features)
    ratios = Recorder("own", Adjusters.of(cohort, cohort, 0.9, {}, 0), "efron", calls=True)
    for number in range(permutations + 1):
        if adjusted:
            added_statistics(cohort, study, *design.fits, [number], also=ratios.adjusted)
        else:
            permutation_statistics(cohort, study, {"own": design.fits[0]}, [number], also=ratios.alone)
        z = {"Call": [fit.z for fit in ratios.trials.fits[::2]], "Score": [fit.z for fit in ratios.trials.fits[1::2]]}
        z |= {"Log-rank": ratios.trials.logranks} if ratios.trials.logranks else {}
        sizes = np.abs(list(z.values()))
        if ((sizes[:, 0] <= Z) | ((sizes >= sizes[:, :1]).sum(axis=1) > LEVEL * (permutations + 1))).all():
            break
    return {name: shuffled_p(own) for name, own in z.items()}


TESTS = ("held-out", "nested", "unadjusted")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cohorts", type=int, default=1000, help="for the level; a tenth as many give the power")
    parser.add_argument("--permutations", type=int, default=PERMUTATIONS)
    parser.add_argument("--tests", nargs="+", default=TESTS, choices=TESTS)
    parser.add_argument("--covariates", nargs="+", default=["skewed", "categorical", "40% missing"])
    options = parser.parse_args()
    for test in options.tests:
        rows, shuffled = [], partial(nested, permutations=options.permutations, adjusted=test == "nested")
        run = held_out if test == "held-out" else shuffled
        for study, covariate in product(
            (DIAGNOSIS, PROGNOSIS), options.covariates[: 1 if test == "unadjusted" else None]
        ):
            design, rates = Design(study, covariate), defaultdict(list)
            for effect, count in (0.0, options.cohorts), (EFFECT[study.analysis], options.cohorts // 10):
                rng = generator(options.seed, study.analysis, covariate, test, effect)
                found = [run(design, effect, rng) for _ in progress(range(count), covariate)]
                for name in found[0]:
                    rates[name].append(f"{np.mean([each[name] <= LEVEL for each in found]):.1%}")
            cells = {name: "{} ({})".format(*own) for name, own in rates.items()}
            rows.append(
                {"Analysis": study.analysis, "Covariate": covariate, **cells}
                | ({"Log-rank": cells.get("Log-rank", "")} if test == "unadjusted" else {})
            )
        show(f"{test}: rejected at the 0.05 level (and the power)", rows)


if __name__ == "__main__":
    main()
