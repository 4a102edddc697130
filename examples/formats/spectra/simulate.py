"""Writes this folder's simulated study: 22 cases, 19 controls and 4 runs of a pooled quality-control sample."""

import gzip
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
LABELS = ["cancer"] * 22 + ["control"] * 19 + ["QC"] * 4
PEAKS = np.array([2740, 2955, 3240, 3480, 3890, 4210, 4645, 5065, 5900, 6430, 6630, 7560, 7930, 8920, 9290, 11090])
FOLD_IN_CANCER = {3240: 2.0, 5900: 0.55, 8920: 1.6}


def simulate(label: str, typical: np.ndarray, rng: np.random.Generator) -> str:
    # A time-of-flight instrument samples evenly in the square root of the mass.
    mass = np.linspace(2500**0.5, 12000**0.5, 2800) ** 2
    fold = [FOLD_IN_CANCER.get(peak, 1) if label == "cancer" else 1 for peak in PEAKS]
    heights = typical * fold * rng.lognormal(0, 0.06 if label == "QC" else 0.3, len(PEAKS))
    centres = PEAKS * (1 + rng.normal(0, 0.001))
    signal = np.exp(-0.5 * ((mass[:, None] / centres - 1) / 0.0015) ** 2) @ heights
    baseline = 20 + 120 * np.exp(-mass / 3000)
    intensity = rng.lognormal(0, 0.2) * (baseline + signal) + rng.normal(0, 2, len(mass))
    return "mass,intensity\n" + "".join(f"{m:.1f},{i:.0f}\n" for m, i in zip(mass, intensity, strict=True))


def main() -> None:
    rng = np.random.default_rng(1)
    typical = rng.uniform(40, 200, len(PEAKS))
    (FOLDER / "spectra").mkdir(exist_ok=True)
    rows = ["id,label,file"]
    for number, label in enumerate(rng.permutation(LABELS), start=1):
        file = f"spectra/S{number:02d}.csv.gz"
        (FOLDER / file).write_bytes(gzip.compress(simulate(label, typical, rng).encode(), mtime=0))
        rows.append(f"S{number:02d},{label},{file}")
    (FOLDER / "samples.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
