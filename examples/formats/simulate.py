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


def write_platforms(rng: np.random.Generator) -> None:
    """One cohort as each platform would export it. Genes and accessions are made up."""
    labels, values = serum(rng, patients=30, peaks=6)
    folder, genes = FOLDER / "platforms", [f"GENE{letter}" for letter in "ABCDEF"]
    folder.mkdir(exist_ok=True)
    values = values.round(2).set_axis(genes, axis="columns")
    clinical = pd.DataFrame({"label": labels, "age": rng.integers(42, 80, len(labels))})
    clinical.to_csv(folder / "clinical.csv")
    labelled = clinical.assign(label=pd.Categorical(labels)).reset_index()
    labelled.to_stata(folder / "clinical.dta", write_index=False, time_stamp=datetime(2020, 1, 1))
    codes = [f"X0000{number}" for number in range(1, 7)]

    def write(name: str, table: pd.DataFrame, above: str = "", below: str = "") -> None:
        (folder / name).write_text(above + table.to_csv(sep="," if name.endswith("csv") else "\t", index=False) + below)

    def matrix(header: str, **annotation: list[str]) -> pd.DataFrame:
        return pd.DataFrame(annotation | {header.format(sample): row.to_numpy() for sample, row in values.iterrows()})

    groups = matrix("LFQ intensity {}", **{"Majority protein IDs": codes, "Gene names": genes})
    groups.iloc[0, 2:6] = 0
    groups.loc[6] = ["REV__X00009", "", *values["GENEA"][::-1]]
    write("proteinGroups.txt", groups.assign(Reverse=[""] * 6 + ["+"]))
    write("report.pg_matrix.tsv", matrix("D:\\runs\\{}_slot1.d", **{"Protein.Group": codes, "Genes": genes}))
    write("data_expression.txt", matrix("{}-01", Hugo_Symbol=genes, Entrez_Gene_Id=list("123456")))
    described = {"geo_accession": labels.index, "characteristics_ch1": "label: " + labels}
    lines = "".join("\t".join([f"!Sample_{key}", *cells]) + "\n" for key, cells in described.items())
    above = f"!Series_title\tSimulated\n{lines}!series_matrix_table_begin\n"
    write("series_matrix.txt", matrix("{}", ID_REF=genes), above, "!series_matrix_table_end\n")

    long = values.reset_index().melt("id", var_name="analyte")
    write("long.csv", long)
    assays = long["analyte"].map({gene: f"OID9000{number}" for number, gene in enumerate(genes)})
    npx = {"SampleID": long["id"], "OlinkID": assays, "Assay": long["analyte"], "QC_Warning": "Pass", "LOD": 1}
    write("npx.csv", pd.DataFrame(npx | {"NPX": np.log2(long["value"]).round(3)}))
    wide = [["Simulated"], ["NPX data"], ["Panel", *["Oncology"] * 6], ["Assay", *genes], ["OlinkID", *assays.unique()]]
    wide += [[], *np.log2(values).round(3).reset_index().to_numpy().tolist(), [], ["LOD", *[1] * 6]]
    pd.DataFrame(wide, dtype=object).to_csv(folder / "npx-wide.csv", index=False, header=False)
    aptamers = {"SeqId": [f"9000{number}-1" for number in range(6)], "EntrezGeneSymbol": genes}
    rows = [["^HEADER"], ["!Title", "Simulated"], ["^COL_DATA"], ["!Name", *aptamers], ["^ROW_DATA"]]
    rows += [
        ["!Name", "SampleId", "SampleType"],
        ["^TABLE_BEGIN"],
        *(["", "", key, *each] for key, each in aptamers.items()),
    ]
    rows += [["SampleId", "SampleType"], *([sample, "Sample", "", *row] for sample, row in values.iterrows())]
    (folder / "plasma.adat").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))

    ids = labels.index.repeat(2)
    lost = np.arange(len(ids)) % 7 == 3
    scores = np.where(lost, 0, rng.normal(110 + 60 * (labels[ids] == "cancer"), 45).clip(0, 300).round(1))
    cores = {"Image": "TMA1.svs", "Name": [f"A-{number}" for number in range(len(ids))], "Missing core": lost}
    write("qupath.tsv", pd.DataFrame(cores | {"Case ID": ids, "Tumor: H-score": scores}))


def write_bruker(rng: np.random.Generator) -> None:
    """One spectrum, from about 2,500 to 5,000 Da."""
    folder = FOLDER / "platforms/bruker/0_A1/1/1SLin"
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"BYTORDA": 0, "TD": 1500, "DELAY": 33000, "DW": 9, "ML1": 2300000, "ML2": 270, "ML3": 0}
    (folder / "acqu").write_text("##TITLE= Simulated\n" + "".join(f"##${k}= {v}\n" for k, v in settings.items()))
    peaks = np.exp(-0.5 * ((np.arange(1500)[:, None] - [200, 450, 800, 1200]) / 3) ** 2).sum(axis=1)
    rng.poisson(100 + 900 * peaks).astype("<i4").tofile(folder / "fid")


if __name__ == "__main__":
    writers = [write_transposed, write_peak_list, write_ihc_scores, write_workbook, write_platforms, write_bruker]
    for seed, write in enumerate(writers):
        write(np.random.default_rng(seed))
