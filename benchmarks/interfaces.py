"""Wall time through Snakemake and the command, start-up included, and CPU time through the estimators."""

import os
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
from scipy.stats import false_discovery_control, mannwhitneyu
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from benchmarks.runs import COMMAND, SNAKEMAKE, example, project, timed
from benchmarks.svm_search import PATIENTS, simulate
from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, public_data, show
from panelsmith.estimators import LogisticSelection, SVMElimination, WilcoxonScreen

COPIES = 10
ON_TWO = (*SNAKEMAKE, "--cores", "2")


def compiling() -> Iterator[Timing]:
    targets = [f"results/.work/compiled-{part}" for part in ("shared", "diagnosis", "prognosis")]
    with project(example("serum")) as folder:
        with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            yield Timing("Compiling all kernels, 2 cores", timed(folder, *ON_TWO, *targets).wall)
        timed(folder, *ON_TWO, "--forceall", *targets)


def serum() -> Iterator[Timing]:
    study = example("serum")
    bare_fits = float(output_of("Rscript", PEERS / "holdout.R").split()[-1])
    with project(study) as folder:
        two = timed(folder, *ON_TWO).wall
        yield Timing("The whole `serum` study, 2 cores", two, "R, the 63,000 fits alone", bare_fits)
        yield Timing("A rerun with nothing to do", timed(folder, *ON_TWO).wall)
        predict = (*COMMAND, "predict", "results/serum/model.json", study["data"])
        yield Timing("`panelsmith predict`, 169 patients", timed(folder, *predict).wall)
        yield Timing("`panelsmith check`", timed(folder, *COMMAND, "check").wall)
    with project(study) as folder:
        one = timed(folder, *COMMAND, "run", "--cores", "1").wall
        yield Timing("The same study on 2 cores", two, "`panelsmith run` on 1 core", one)


def examples() -> Iterator[Timing]:
    with project(*map(example, ("serum", "nsclc", "liver"))) as folder:
        yield Timing("All of `config.yaml`, 2 cores", timed(folder, *ON_TWO).wall)


def spectra() -> Iterator[Timing]:
    """The real spectra ten times over, each time under new names."""
    source = public_data() / "seldi-breast"
    settings = {"mass_range": [2000, 20000], "window": 0.003, "min_fraction": 0.1}
    outcome = {"column": "label", "case": "cancer", "control": "control"}
    study = {"name": "s", "analysis": "diagnosis", "format": "spectra", "data": "samples.csv", "id": "id"}
    with project(study | {"spectra": settings, "outcome": outcome}) as folder:
        sheet = pd.read_csv(source / "samples.csv")
        for copy in range(COPIES):
            (folder / str(copy)).mkdir()
            (folder / str(copy) / "spectra").mkdir()
            for file in sheet["file"]:
                (folder / str(copy) / file).write_bytes((source / file).read_bytes())
        copies = [sheet.assign(id=f"{copy}-" + sheet["id"], file=f"{copy}/" + sheet["file"]) for copy in range(COPIES)]
        for rows in (copies[0], pd.concat(copies)):
            rows.to_csv(folder / "samples.csv", index=False)
            ours = timed(folder, *ON_TWO, "results/s/tables/cohort.tsv").wall
            theirs = timed(folder, "Rscript", str(PEERS / "spectra.R"), "samples.csv").wall
            yield Timing(f"{len(rows):,} spectra to a peak matrix, 2 cores", ours, "MALDIquant", theirs)


def estimators() -> Iterator[Timing]:
    table = pd.read_csv(example("serum")["data"])
    x, y = scale(table.filter(like="_M")), (table["label"] == "cancer").to_numpy()
    screened = WilcoxonScreen().fit_transform(x, y)
    size = LogisticSelection().fit(screened, y).get_support().sum()
    yield Timing(
        "`WilcoxonScreen`, 100 fits to 169 × 228",
        cpu_seconds(lambda: [WilcoxonScreen().fit(x, y) for _ in range(100)]),
        "SciPy",
        cpu_seconds(lambda: [false_discovery_control(mannwhitneyu(x[y], x[~y]).pvalue) for _ in range(100)]),
    )
    forward = SequentialFeatureSelector(LogisticRegression(class_weight="balanced"), n_features_to_select=size, cv=2)
    yield Timing(
        f"`LogisticSelection`, {size} of {screened.shape[1]} markers",
        cpu_seconds(lambda: LogisticSelection().fit(screened, y)),
        "scikit-learn's forward selection, 2 folds",
        cpu_seconds(lambda: forward.fit(screened, y)),
    )
    data = simulate(PATIENTS, 0.8)
    searches = [SVMElimination(retune="candidate", false_negative_cost=cost) for cost in (1, 2)]
    SVMElimination().fit(data.x[:, :2], data.high_risk)
    yield Timing(
        "`SVMElimination`, both losses, `retune: candidate`, 73 × 37",
        cpu_seconds(lambda: [search.fit(*data) for search in searches]),
        "libsvm, scaled up from sampled cells",
        float(output_of(sys.executable, PEERS / "svm_grid.py")),
    )


def measure() -> list[Timing]:
    return [row for part in (compiling, serum, examples, spectra, estimators) for row in part()]


if __name__ == "__main__":
    show(measure())
