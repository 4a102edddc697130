"""Write the simulated cohorts serum.csv and nsclc.csv. No value in them comes from a patient."""

from pathlib import Path

import numpy as np
import pandas as pd

FRACTIONS = ("F1", "F3", "F4", "F5", "F6")
# The markers of the second paper. Their scores here are invented.
IHC_MARKERS = (
    "BAX BCL2 beta_catenin c_Myc caspase_9 CD34_MVD CD44v6 CEA CK_high CK_low COX2 cyclin_D1 E_cadherin EGFR EMA Fas "
    "HER2 MMP2 MMP9 NM23_H1 p16 p21_ras p21_WAF1 p27_kip1 p53 p63 PCNA PTEN survivin TGF_beta TIMP1 TIMP2 VEGF"
)


def serum(rng: np.random.Generator, cases: int = 146, controls: int = 23, peaks: int = 228) -> pd.DataFrame:
    """Log-normal peaks in correlated families, of which about half differ between the classes."""
    case = rng.permutation(np.arange(cases + controls) < cases)
    family = rng.integers(peaks // 10, size=peaks)
    shared = rng.normal(size=(len(case), peaks // 10))[:, family]
    noise = 0.6 * shared + 0.8 * rng.normal(size=(len(case), peaks))
    effect = np.where(rng.random(peaks) < 0.5, rng.uniform(0.6, 1.15, peaks), 0) * np.where(family % 2, 1, -1)
    # Patients differ in how far the disease shows in their serum, so no panel is perfect.
    severity = case * rng.normal(1, 0.38, len(case)) + ~case * rng.normal(0, 0.3, len(case))
    intensity = np.exp(rng.normal(1, 0.9, peaks) + rng.uniform(0.3, 0.7, peaks) * (noise + np.outer(severity, effect)))
    masses = np.geomspace(2500, 50000, peaks) * rng.uniform(1, 1 + 1 / peaks, peaks)
    names = [f"{fraction}_M{mass:.1f}" for fraction, mass in zip(rng.choice(FRACTIONS, peaks), masses, strict=True)]
    lead = {"id": [f"S{i + 1:03d}" for i in range(len(case))], "label": np.where(case, "cancer", "control")}
    return pd.concat([pd.DataFrame(lead), pd.DataFrame(intensity.round(3), columns=names)], axis="columns")


def nsclc(rng: np.random.Generator, training: int = 73, validation: int = 75) -> pd.DataFrame:
    """Scores of extent (0 to 5) times intensity (0 to 3). Five markers, age and histology carry the hazard."""
    n, markers = training + validation, IHC_MARKERS.split()
    level = 0.35 * rng.normal(size=(n, 1)) + 0.94 * rng.normal(size=(n, len(markers)))
    stained = level + rng.normal(0, 0.4, len(markers))
    extent = np.digitize(stained + rng.normal(0, 0.25, level.shape), [-1.2, -0.7, -0.2, 0.3, 0.9])
    intensity = np.digitize(stained + rng.normal(0, 0.25, level.shape), [-1.4, -0.3, 0.7])
    age = rng.normal(60, 9, n).round().astype(int)
    histology = rng.choice(["adenocarcinoma", "squamous", "large cell"], n, p=[0.5, 0.4, 0.1])
    effects = {"CD34_MVD": 0.8, "EMA": 0.8, "p21_ras": 0.7, "p21_WAF1": -0.9, "TIMP2": -0.7}
    risk = sum(effect * level[:, markers.index(name)] for name, effect in effects.items())
    risk += 0.03 * (age - 60) + 0.4 * (histology == "adenocarcinoma")
    death, last_contact = 135 * rng.weibull(1.3, n) * np.exp(-risk / 1.3), rng.uniform(45, 160, n)
    lead = {
        "id": [f"P{i + 1:03d}" for i in range(n)],
        "cohort": np.repeat(["train", "validation"], [training, validation]),
        "months": np.maximum(np.minimum(death, last_contact), 0.1).round(1),
        "status": np.where(death <= last_contact, "dead", "alive"),
        "age": age,
        "sex": rng.choice(["female", "male"], n, p=[0.3, 0.7]),
        "histology": histology,
        "diameter_cm": (3 + rng.gamma(2, 0.8, n)).round(1),
    }
    return pd.concat([pd.DataFrame(lead), pd.DataFrame(extent * intensity, columns=markers)], axis="columns")


if __name__ == "__main__":
    for simulate in (serum, nsclc):
        simulate(np.random.default_rng(1)).to_csv(Path(__file__).with_name(f"{simulate.__name__}.csv"), index=False)
