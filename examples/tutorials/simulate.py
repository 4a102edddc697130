"""Write the tutorials' simulated spreadsheets. The stains' names are real, and every value is invented."""

from pathlib import Path

import numpy as np
import pandas as pd


def h_scores(rng: np.random.Generator, level: np.ndarray, stains: list[str]) -> pd.DataFrame:
    """From 0 to 300 in steps of 5, with a few cores lost."""
    scores = (60 / (1 + np.exp(rng.normal(0.4, 0.15, len(stains)) - level))).round() * 5
    return pd.DataFrame(np.where(rng.random(level.shape) < 0.02, np.nan, scores), columns=stains)


def thyroid(rng: np.random.Generator, n: int, prefix: str) -> pd.DataFrame:
    """Three of ten stains differ between carcinomas and adenomas."""
    effects = {"HBME1": 1.3, "Galectin3": 1.1, "CD56": -1.1} | dict.fromkeys(
        ["CK19", "TPO", "Ki67", "p27", "CyclinD1", "BCL2", "Ecadherin"], 0
    )
    carcinoma = rng.permutation(np.arange(n) < 0.45 * n)
    level = rng.normal(size=(n, len(effects))) + np.outer(carcinoma - 0.5, list(effects.values()))
    lead = {
        "Case ID": [f"{prefix}-{i + 1:03d}" for i in range(n)],
        "Diagnosis": np.where(carcinoma, "carcinoma", "adenoma"),
    }
    return pd.concat([pd.DataFrame(lead), h_scores(rng, level, list(effects))], axis="columns")


def colon(rng: np.random.Generator, n: int, prefix: str) -> pd.DataFrame:
    """Age, stage and three of six stains carry the hazard."""
    effects = {"CD8": -0.65, "CDX2": -0.55, "p53": 0, "Ki67": 0, "VEGF": 0.5, "EGFR": 0}
    level = rng.normal(size=(n, len(effects)))
    age, late = rng.normal(66, 9, n).round().astype(int), rng.random(n) < 0.45
    risk = level @ list(effects.values()) + 0.03 * (age - 66) + 0.8 * late
    death, last_contact = 150 * rng.exponential(size=n) * np.exp(-risk), rng.uniform(48, 120, n)
    lead = {
        "Case ID": [f"{prefix}-{i + 1:03d}" for i in range(n)],
        "Age": age,
        "Stage": np.where(late, "III", "II"),
        "Follow-up (months)": np.maximum(np.minimum(death, last_contact), 0.1).round(1),
        "Status": np.where(death <= last_contact, "dead", "alive"),
    }
    return pd.concat([pd.DataFrame(lead), h_scores(rng, level, list(effects))], axis="columns")


if __name__ == "__main__":
    for simulate, sizes in (thyroid, (120, 80)), (colon, (160, 140)):
        name, rng = simulate.__name__, np.random.default_rng(1)
        for file, n, prefix in zip((name, "hospital2"), sizes, "AB", strict=True):
            table = simulate(rng, n, prefix)
            table.to_excel(Path(__file__).parent / name / f"{file}.xlsx", sheet_name="Simulated", index=False)
