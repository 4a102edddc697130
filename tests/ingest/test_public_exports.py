"""Real exports, each against a plain reading with pandas."""

import gzip

import numpy as np
import pandas as pd
import pytest

from panelsmith.config.source import Source
from panelsmith.ingest.read import read_cohort


def maxquant(path):
    groups = pd.read_csv(path, sep="\t", index_col="Majority protein IDs")
    real = groups[["Reverse", "Potential contaminant", "Only identified by site"]].isna().all(axis="columns")
    lfq = groups[real].filter(like="LFQ intensity ").replace(0, np.nan)
    return lfq.rename(columns=lambda name: name.split()[-1]).T


def diann(path):
    runs = pd.read_csv(path, sep="\t", index_col=0).select_dtypes("number")
    return runs.rename(columns=lambda name: name.split("\\")[-1][:-2]).T


def olink(path):
    """The wide workbook holds the same study as the long table."""
    rows = pd.read_csv(path.with_name("npx_long.csv.gz"), sep=";").query("~SampleID.str.startswith('CONTROL')")
    return rows.pivot(index="SampleID", columns="OlinkID", values="NPX")


def somascan(path):
    rows = [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    described = pd.DataFrame({row[34]: row[35:] for row in rows if len(row) > 5000 and row[34]})
    samples = {row[6]: row[35:] for row in rows if len(row) > 5000 and row[7] == "Sample"}
    values = pd.DataFrame(samples, dtype=float).set_axis("seq." + described["SeqId"].str.replace("-", "."))
    return values[((described["Type"] == "Protein") & (described["Organism"] == "Human")).to_numpy()].T


def matrix(path):
    return pd.read_csv(path, sep="\t", comment="!", index_col=0).rename(index=str).T


@pytest.mark.parametrize(
    ("file", "format", "oracle", "shape"),
    [
        ("maxquant/proteinGroups.txt.gz", "maxquant", maxquant, (24, 1717)),
        ("diann/report.pg_matrix.tsv.gz", "diann", diann, (40, 3502)),
        ("olink/npx_long.csv.gz", "olink", olink, (156, 184)),
        ("olink/npx_data1.xlsx", "olink", olink, (156, 184)),
        ("somascan/example_data10.adat.gz", "somascan", somascan, (9, 4979)),
        ("geo/GSE53384-GPL15829_series_matrix.txt.gz", "geo", matrix, (35, 1364)),
        ("cbioportal/data_rppa.txt.gz", "transposed", matrix, (876, 198)),
    ],
)
def test_every_value_equals_that_of_another_reader(public_data, file, format, oracle, shape):
    cohort = read_cohort(Source(data=public_data / "exports" / file, format=format)).cohort
    schema, expected = cohort.features.schema, oracle(public_data / "exports" / file)
    assert (len(cohort), len(schema.markers)) == expected.shape == shape
    expected = expected.loc[cohort.ids, [schema.codes.get(name, name) for name in schema.markers]]
    np.testing.assert_allclose(cohort.features.matrix(schema.markers), expected, rtol=1e-12)
