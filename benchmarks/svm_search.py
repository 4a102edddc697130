"""CPU time of the SVM elimination: against libsvm at the second paper's size, and at ten times its patients."""

import sys
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benchmarks.peers import dense_svm
from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, public_data, show
from panelsmith.arrays import Bools, Floats
from panelsmith.config.methods import Elimination
from panelsmith.prognosis.elimination import Step, eliminate

PATIENTS, FEATURES, COSTS = 73, 37, (1, 2)
SAMPLED_STEPS = (5, 14, 23, 32)  # the middle of each quarter of the search
FIVE_YEARS = 1826


class Data(NamedTuple):
    x: Floats
    high_risk: Bools


class Run(NamedTuple):
    cost: int
    seconds: float
    steps: Sequence[Step]


def standardised(x: Floats, high_risk: Bools) -> Data:
    return Data((x - x.mean(0)) / x.std(0), high_risk)


def simulate(patients: int, shift: float) -> Data:
    """Scores of four levels, as in peers/svm_grid.py. A third are high risk, which shifts six features."""
    high_risk = np.arange(patients) < patients // 3
    latent = np.random.default_rng(0).normal(size=(patients, FEATURES))
    latent[:, :6] += shift * high_risk[:, None]
    return standardised(np.digitize(latent, [-0.6, 0.1, 0.8]).astype(float), high_risk)


def rotterdam(patients: int) -> Data:
    """A random sample of those whose five-year recurrence-free survival is known."""
    table = pd.read_csv(public_data() / "breast-external" / "rotterdam.csv")
    table["size"] = table["size"].map({"<=20": 0, "20-50": 1, ">50": 2})
    days = table["rtime"].where(table["recur"] == 1, table["dtime"])
    table["high_risk"] = ((table["recur"] == 1) | (table["death"] == 1)) & (days <= FIVE_YEARS)
    table = table[table["high_risk"] | (days >= FIVE_YEARS)].sample(patients, random_state=0)
    x = table[["age", "meno", "size", "grade", "nodes", "pgr", "er"]].to_numpy(float)
    return standardised(x, table["high_risk"].to_numpy())


def run(data: Data, retune: Literal["step", "candidate"], cost: int) -> Run:
    """Each feature is named by its column's number."""
    groups, settings, steps = np.arange(data.x.shape[1]), Elimination(retune=retune), []
    names = [str(group) for group in groups]
    seconds = cpu_seconds(
        lambda: steps.extend(eliminate(data.x, groups, names, data.high_risk, settings, false_negative_cost=cost))
    )
    return Run(cost, seconds, steps)


def dense_step_seconds(data: Data, parent: Step, cost: int) -> float:
    """One step of the dense solver from our own subset and cell. Its distances and tie-breaks are not charged."""
    y = np.where(data.high_risk, 1, -1)
    workspace, columns = dense_svm.Workspace(y), [int(name) for name in parent.kept]
    seconds, least, best = 0.0, dense_svm.PRUNED - 1, columns[0]

    def search(dropped: int, sigmas: Floats, cs: Floats) -> None:
        nonlocal seconds, least, best
        x, tables = data.x[:, [column for column in columns if column != dropped]], []
        distances = cdist(x, x, "sqeuclidean")
        seconds += cpu_seconds(
            lambda: tables.append(dense_svm.loss_table(distances, y, cost, sigmas, cs, least, workspace))
        )
        if tables[0].min() < least:
            least, best = tables[0].min(), dropped

    for column in columns:
        search(column, np.exp2([parent.log2_sigma]), np.exp2([parent.log2_c]))
    search(best, dense_svm.GRID, dense_svm.GRID)
    return seconds


def dense_seconds(data: Data, ours: Run) -> float:
    sampled = sum(dense_step_seconds(data, ours.steps[index], ours.cost) for index in SAMPLED_STEPS)
    return sampled * FEATURES / len(SAMPLED_STEPS)


def measure() -> list[Timing]:
    small, large, cohort = simulate(PATIENTS, 0.8), simulate(10 * PATIENTS, 0.8), rotterdam(10 * PATIENTS)
    dense_seconds(small, run(small, "step", 1))  # compiles both
    signal = [run(large, "step", cost) for cost in COSTS]
    signal_seconds = sum(search.seconds for search in signal)
    return [
        Timing(
            "SVM search, both losses, `retune: candidate`, 73 × 37, simulated",
            sum(run(small, "candidate", cost).seconds for cost in COSTS),
            "libsvm, scaled up from sampled cells",
            float(output_of(sys.executable, PEERS / "svm_grid.py")),
        ),
        Timing(
            "SVM search, both losses, `retune: step`, 730 × 37, simulated with signal",
            signal_seconds,
            f"the dense solver, scaled up from {len(SAMPLED_STEPS)} steps",
            sum(dense_seconds(large, search) for search in signal),
        ),
        Timing(
            "The same on 730 Rotterdam patients × 7",
            sum(run(cohort, "step", cost).seconds for cost in COSTS),
            "ours with signal",
            signal_seconds,
        ),
        Timing(
            "The same on pure noise",
            sum(run(simulate(10 * PATIENTS, 0), "step", cost).seconds for cost in COSTS),
            "ours with signal",
            signal_seconds,
        ),
    ]


if __name__ == "__main__":
    show(measure())
