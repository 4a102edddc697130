"""CPU time of the SVM elimination: against libsvm at the second paper's size, and at ten times its patients."""

import sys
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.peers import dense_svm
from benchmarks.timing import PEERS, Timing, cpu_seconds, output_of, public_data, show
from panelsmith.arrays import Bools, Floats
from panelsmith.config.methods import Elimination
from panelsmith.prognosis.elimination import eliminate

PATIENTS, FEATURES, COSTS = 73, 37, (1, 2)
FIVE_YEARS = 1826


class Data(NamedTuple):
    x: Floats
    high_risk: Bools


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


def seconds(data: Data, retune: Literal["step", "candidate"]) -> float:
    """For both losses. Each feature is named by its column's number."""
    groups, settings = np.arange(data.x.shape[1]), Elimination(retune=retune)
    names = [str(group) for group in groups]
    return cpu_seconds(
        lambda: [eliminate(data.x, groups, names, data.high_risk, settings, false_negative_cost=c) for c in COSTS]
    )


def dense_seconds(data: Data) -> float:
    """The same with `retune: step`. Its ties go by column, so it is not charged for the hinge loss."""
    y = np.where(data.high_risk, 1, -1)
    return cpu_seconds(lambda: [dense_svm.eliminate(data.x, y, cost) for cost in COSTS])


def measure() -> list[Timing]:
    small, large = simulate(PATIENTS, 0.8), simulate(10 * PATIENTS, 0.8)
    seconds(small, "step"), dense_seconds(small)  # compiles both
    signal = seconds(large, "step")
    return [
        Timing(
            "SVM search, both losses, `retune: candidate`, 73 × 37, simulated",
            seconds(small, "candidate"),
            "libsvm, scaled up from sampled cells",
            float(output_of(sys.executable, PEERS / "svm_grid.py")),
        ),
        Timing("`retune: step`, 730 × 37, simulated with signal", signal, "the dense solver", dense_seconds(large)),
        Timing("The same on Rotterdam, 730 × 7", seconds(rotterdam(10 * PATIENTS), "step"), "ours with signal", signal),
        Timing("The same on pure noise", seconds(simulate(10 * PATIENTS, 0), "step"), "ours with signal", signal),
    ]


if __name__ == "__main__":
    show(measure())
