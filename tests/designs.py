"""Simulated tables whose rows are related."""

import numpy as np
import pandas as pd


def people(count=30, rows=3, markers=40, alike=0.8, seed=0, paired=False):
    """Noise. Each person `who` has several rows, with one class and follow-up; or, if `paired`, a case and controls."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), rows)
    own = rng.normal(size=(count, markers))[who]
    x = 8 + np.sqrt(alike) * own + np.sqrt(1 - alike) * rng.normal(size=own.shape)
    case = np.arange(len(who)) % rows == 0 if paired else who % 2 == 0
    table = pd.DataFrame(
        {
            "id": [f"S{row:03d}" for row in range(len(who))],
            "who": [f"K{person}" for person in rng.permutation(count)[who]],
            "label": np.where(case, "cancer", "benign"),
        }
    )
    return table.join(pd.DataFrame(x.round(3)).add_prefix("M"))


def followed(table, seed=0):
    """With `time` and `event` for each person, in place of the class."""
    rng, who = np.random.default_rng(seed), pd.factorize(table["who"])[0]
    time, event = rng.exponential(20, who.max() + 1).round(1) + 0.1, rng.random(who.max() + 1) < 0.7
    return table.drop(columns="label").assign(time=time[who], event=event[who].astype(int))


def text(table):
    return table.to_csv(index=False)
