"""Writes the simulated studies of this folder: python examples/formats/simulate.py. No real patient is in them."""

from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
STAINS = ["p53", "Ki67", "EGFR", "VEGF", "CD44"]
# A percent stained within each extent grade.
PERCENTS = np.array([0, 5, 20, 40, 60, 90])


def serum(rng: np.random.Generator, patients: int, peaks: int) -> tuple[pd.Series, pd.DataFrame]:
    """Classes, and skewed intensities under their masses. Three peaks are raised in cancer."""
    ids = pd.Index([f"S{number:02d}" for number in range(1, patients + 1)], name="id")
    labels = pd.Series(rng.permutation(["cancer", "control"] * (patients // 2)), ids, name="label")
    logs = rng.normal(rng.uniform(1, 3, peaks), 0.4, (patients, peaks))
    logs[:, rng.choice(peaks, 3, replace=False)] += 0.45 * (labels == "cancer").to_numpy()[:, None]
    return labels, pd.DataFrame(np.exp(logs), ids, np.sort(rng.uniform(2500, 15000, peaks)).round(1))


def follow_up(rng: np.random.Generator, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Months of follow-up, and who died."""
    death, last_seen = rng.exponential(50 * np.exp(-risk)), rng.uniform(24, 96, len(risk))
    return np.minimum(death, last_seen) + 0.5, death <= last_seen


def write_transposed(rng: np.random.Generator) -> None:
    labels, peaks = serum(rng, patients=60, peaks=30)
    table = pd.concat([labels, peaks.round(2).add_prefix("M")], axis="columns")
    table.T.to_csv(FOLDER / "transposed.tsv", sep="\t", index_label="id")


def write_peak_list(rng: np.random.Generator) -> None:
    labels, peaks = serum(rng, patients=50, peaks=12)
    rows = [
        (sample, labels[sample], spectrum, number, height * rng.lognormal(0, 0.1), mass * rng.normal(1, 3e-4))
        for spectrum, sample in enumerate(labels.index.repeat(2), 1)
        for number, (mass, height) in enumerate(peaks.loc[sample].items(), 1)
    ]
    columns = ["Spectrum Tag", "Sample Group", "Spectrum #", "Peak #", "Intensity", "Substance Mass"]
    pd.DataFrame(rows, columns=columns).round(2).to_csv(FOLDER / "peak-list.csv", index=False)


def read_core(rng: np.random.Generator, level: float) -> list[tuple[str, int | None, int | None]]:
    """Each reader's percent and intensity. Some cores are lost, and on some a third reader is called."""
    if rng.random() < 0.05:
        return [("A", None, None), ("B", None, None)]
    extent = int(np.clip(round(rng.normal(2.5 + 1.3 * level, 0.5)), 0, 5))
    intensity = int(np.clip(round(rng.normal(2 + 0.6 * level, 0.4)), 1, 3)) if extent else 0
    first = (PERCENTS[extent], intensity)
    if not extent or rng.random() < 0.88:
        return [("A", *first), ("B", *first)]
    second = (PERCENTS[extent], 1 if intensity == 2 else 2)
    return [("A", *first), ("B", *second), ("C", *(first if rng.random() < 0.5 else second))]


def write_ihc_scores(rng: np.random.Generator) -> None:
    ids = [f"P{number:02d}" for number in range(1, 81)]
    levels = rng.normal(size=(len(ids), len(STAINS)))
    rows = [
        (patient, stain, core, *reading)
        for patient, each in zip(ids, levels, strict=True)
        for stain, level in zip(STAINS, each, strict=True)
        for core in (1, 2)
        for reading in read_core(rng, level)
    ]
    readings = pd.DataFrame(rows, columns=["id", "marker", "core", "reader", "percent", "intensity"])
    readings.to_csv(FOLDER / "ihc-scores.csv", index=False, float_format="%.0f")
    months, died = follow_up(rng, 0.9 * levels[:, :2].sum(axis=1))
    patients = {"id": ids, "age": rng.integers(42, 80, len(ids)), "months": months.round(1), "died": died.astype(int)}
    pd.DataFrame(patients).to_csv(FOLDER / "ihc-patients.csv", index=False)


def write_workbook(rng: np.random.Generator) -> None:
    ids = [f"{number:03d}" for number in range(1, 91)]
    levels = rng.normal(size=(len(ids), len(STAINS)))
    scores = pd.DataFrame(np.clip(150 + 60 * levels, 0, 300).round(), pd.Index(ids, name="Patient"), STAINS)
    histology = rng.choice(["adenocarcinoma", "squamous", "large cell"], len(ids), p=[0.55, 0.35, 0.1])
    months, died = follow_up(rng, levels[:, 2] - 0.7 * levels[:, 4] + 0.4 * (histology != "adenocarcinoma"))
    surgery = [date(2010, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 1800, len(ids))]
    clinical = {
        "Surgery": surgery,
        "Last contact": [day + timedelta(round(30.4 * span)) for day, span in zip(surgery, months, strict=True)],
        "Status": np.where(died, "dead", "alive"),
        "Age": rng.integers(42, 80, len(ids)),
        "Histology": histology,
    }
    with pd.ExcelWriter(FOLDER / "workbook.xlsx", engine="xlsxwriter") as writer:
        # A fixed date, so that a second run writes the same bytes.
        writer.book.set_properties({"created": datetime(2020, 1, 1)})
        for name, table in {"H-scores": scores, "Clinical": pd.DataFrame(clinical, scores.index)}.items():
            table.to_excel(writer, sheet_name=name, startrow=2)
            writer.sheets[name].autofit()
            writer.sheets[name].write(0, 0, "Simulated data")


if __name__ == "__main__":
    for seed, write in enumerate([write_transposed, write_peak_list, write_ihc_scores, write_workbook]):
        write(np.random.default_rng(seed))
