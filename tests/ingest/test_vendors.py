"""The exports of today's platforms, each as a few lines in the maker's layout."""

import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from tests.sheets import SURVIVAL, content, csv_text, feature, notes, read, refusal, workbook

CLINICAL = "id,label\nA,cancer\nB,benign\n"


def tabs(text):
    return text.replace(",", "\t")


def values(reading):
    return content(reading)[2]


def export(folder, text, format, **settings):
    return read(folder, text, **{"format": format, "markers": [], "samples": CLINICAL} | settings)


def refused(folder, text, format, **settings):
    return refusal(folder, text, **{"format": format, "markers": [], "samples": CLINICAL} | settings)


MAXQUANT = tabs(
    "Protein IDs,Majority protein IDs,Intensity A,LFQ intensity A,LFQ intensity B,Only identified by site,Reverse,"
    "Potential contaminant\nP1;P9,P1,9,10,0,,,\nP2,P2,9,2.5E+07,30,,,\nREV__P1,REV__P1,9,1,1,,+,\n"
    "P3;CON__P3,P3,9,1,1,,,+\nP4,P4,9,1,1,+,,\n"
)


def test_maxquant_keeps_the_lfq_of_real_groups_and_takes_zero_as_undetected(tmp_path):
    reading = export(tmp_path, MAXQUANT, "maxquant")
    assert content(reading) == (["A", "B"], [1, 0], {"P1": [10, None], "P2": [2.5e7, 30]})
    assert "1 decoy, 1 contaminant and 1 site-only group" in notes(reading)
    assert "label-free" in refused(tmp_path, MAXQUANT.replace("LFQ intensity", "iBAQ"), "maxquant")
    assert "row 3, column 'LFQ intensity B': 'x'" in refused(tmp_path, MAXQUANT.replace("\t30", "\tx"), "maxquant")
    assert "set `format: table`" in refused(tmp_path, "id,P1\nA,1\nB,2", "maxquant")


DIANN = tabs("Protein.Group,Genes,N.Sequences,D:\\raw\\A.d,/data/B.raw.dia\nP1;P2,,4,1.5,\ncRAP-P3,,2,1,1\nP4,,1,0,3\n")


def test_diann_names_each_run_by_its_file(tmp_path):
    assert values(export(tmp_path, DIANN, "diann")) == {"P1;P2": [1.5, None], "P4": [None, 3]}
    assert "pg_matrix" in refused(tmp_path, DIANN.replace("N.Sequences", "Precursor.Id"), "diann")


LONG = "who,label,test,result\nA,cancer,CEA,1.5\nA,cancer,HER2,3+\nB,benign,Her2.,0\nB,benign,ER,pos\nA,cancer,ER,neg\n"


def test_a_long_table_in_which_each_marker_has_its_own_scale(tmp_path):
    settings = {"format": "long", "markers": [], "id": "who", "long": {"marker": "test", "value": "result"}}
    assert values(read(tmp_path, LONG, **settings)) == {"CEA": [1.5, None], "ER": [0, 1], "HER2": [3, 0]}
    again = LONG + "A,cancer,CEA,2.5\n"
    assert "row 7: repeats the id and marker of row 2" in refusal(tmp_path, again, **settings)
    assert feature(read(tmp_path, again, subject="who", **settings), "CEA") == [2, None]


OLINK = [
    ["SampleID", "SampleType", "OlinkID", "Assay", "AssayType", "NPX", "LOD", "SampleQC"],
    ["A", "SAMPLE", "OID1", "OID1", "assay", -0.5, 0.0, "WARN"],
    ["A", "SAMPLE", "OID2", "OID2", "assay", 2.125, 0.0, "PASS"],
    ["A", "SAMPLE", "OID3", "Extension control 1", "ext_ctrl", 0.0, 0.0, "PASS"],
    ["B", "SAMPLE", "OID1", "OID1", "assay", 3.0, 0.0, "PASS"],
    ["B", "SAMPLE", "OID2", "OID2", "assay", 4.0, 0.0, "FAIL"],
    ["PC1", "PLATE_CONTROL", "OID1", "OID1", "assay", 1.0, 0.0, "PASS"],
    ["PC1", "PLATE_CONTROL", "OID1", "OID1", "assay", 1.5, 0.0, "PASS"],
]
OLINK_WIDE = [
    ["A project", "Olink NPX Signature"],
    ["NPX data"],
    ["Panel", "Onc", "Inf", "Inf", "Onc", "Inf"],
    ["Assay", "OID1", "OID2", "Inc Ctrl 1", "QC Warning", "QC Warning"],
    ["Uniprot ID", "P1", "P2"],
    ["OlinkID", "OID1", "OID2"],
    [],
    ["A", -0.5, 2.125, 1, "Warning", "Pass"],
    ["B", 3, "No Data", 1, "Pass", "Pass"],
    ["CONTROL_SAMPLE_AS 1", 1, 1, 1, "Pass", "Pass"],
    [],
    ["LOD", 0, 0],
    ["Missing Data freq.", "50%", "0%"],
]


def parquet(rows):
    columns = {
        name: Array(cells, DataType.string() if isinstance(cells[0], str) else DataType.float64())
        for name, *cells in zip(*rows, strict=True)
    }
    write_parquet(Table.from_pydict(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "file", [csv_text(OLINK, delimiter=";"), parquet(OLINK), workbook(NPX=OLINK_WIDE)], ids=["long", "parquet", "wide"]
)
def test_olink_without_controls_and_failures_but_with_values_below_the_limit(tmp_path, file):
    reading = export(tmp_path, file, "olink")
    assert content(reading) == (["A", "B"], [1, 0], {"OID1": [-0.5, 3], "OID2": [2.125, None]})
    assert reading.tables["flagged_samples"]["id"].tolist() == ["A"]
    assert "1 (quality-control sample)" in notes(reading)
    assert "25.0% of values lie below" in notes(reading)


def test_an_olink_patient_called_control_is_a_patient(tmp_path):
    text = "SampleID,OlinkID,NPX,label\nControl 1,OID1,1,benign\nCase 1,OID1,2,cancer\nNEG_CTRL 1,OID1,0,\n"
    assert export(tmp_path, text, "olink", samples=None).cohort.ids.tolist() == ["Case 1", "Control 1"]


ADAT = tabs(
    "^HEADER\n!Version,1.2\n^COL_DATA\n!Name,SeqId,Organism,Type\n!Type,String,String,String\n^ROW_DATA\n"
    "!Name,SampleId,SampleType,RowCheck\n!Type,String,String,String\n^TABLE_BEGIN\n"
    ",,,SeqId,2201-12,3000-1,4000-2\n,,,Organism,Human,Mouse,Human\n,,,Type,Protein,Protein,Spuriomer\n"
    "SampleId,SampleType,RowCheck,,,,\nA,Sample,FLAG,,10.5,1,1\n170261,Calibrator,PASS,,5,1,1\nB,Sample,PASS,,20,1,1\n"
)


def test_somascan_keeps_the_human_proteins_of_real_samples(tmp_path):
    reading = export(tmp_path, ADAT, "somascan")
    assert content(reading) == (["A", "B"], [1, 0], {"seq.2201.12": [10.5, 20]})
    assert reading.tables["flagged_samples"]["id"].tolist() == ["A"]
    assert "row 16: lacks a value" in refused(tmp_path, ADAT[:-5], "somascan")
    assert "damaged" in refused(tmp_path, ADAT.replace("10.5", "x"), "somascan")


GEO = tabs(
    '!Series_title,"A study"\n\n!Sample_geo_accession,"GSM1","GSM2"\n'
    '!Sample_characteristics_ch1,"age: 61","Label: benign"\n!Sample_characteristics_ch1,"label: cancer",""\n'
    '!series_matrix_table_begin\n"ID_REF","GSM1","GSM2"\n"1007_s_at",1.5,null\n"117_at",2,3\n!series_matrix_table_end\n'
)


def test_geo_reads_characteristics_by_their_names_not_their_lines(tmp_path):
    reading = export(tmp_path, GEO, "geo", samples=None, covariates=["age"])
    assert content(reading) == (
        ["GSM1", "GSM2"],
        [1, 0],
        {"1007_s_at": [1.5, None], "117_at": [2, 3], "age": [61, None]},
    )
    assert "lacks the line !series_matrix_table_end" in refused(tmp_path, GEO[:-25], "geo")
    assert "other samples" in refused(tmp_path, GEO.replace('REF"\t"GSM1', 'REF"\t"GSM3'), "geo")


def test_cbioportal_genes_on_several_rows_are_averaged(tmp_path):
    text = tabs("Hugo_Symbol,Entrez_Gene_Id,A,B\nTP53,7157,1,NA\n,100,5,6\nTP53,7157,2,4\nNA,NA,1,1\n")
    clinical = tabs("#Patient,Status,Months\n#STRING,STRING,NUMBER\nid,event,time\nA,1:DECEASED,3\nB,0:LIVING,20\n")
    reading = export(tmp_path, text, "transposed", samples=clinical, outcome=SURVIVAL)
    assert content(reading) == (["A", "B"], [1, 0], {"Entrez 100": [5, 6], "TP53": [1.5, 4]})


def test_a_transposed_matrix_may_have_annotation_on_either_side(tmp_path):
    text = "name,formula,RT (min),A,B,note\nlabel,,,cancer,benign,\nM1,C6H12O6,1.2,1,2,sure\nM2,CH4,3.4,3,4,likely\n"
    reading = read(tmp_path, text, format="transposed")
    assert content(reading) == (["A", "B"], [1, 0], {"M1": [1, 2], "M2": [3, 4]})
    assert "3 columns of annotation" in notes(reading)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport])
def test_a_statistics_package_gives_its_labels_and_dates(tmp_path, write):
    days = pd.to_datetime(["2020-01-01", "2020-01-31", "2020-03-01"]).date
    table = pd.DataFrame(
        {"id": [1.0, 2.0], "fate": [2, 1], "M1": [1.125, np.nan], "M2": 1.0, "a": days[0], "b": days[1:]}
    )
    labelled = write is not pyreadstat.write_xport
    write(table, tmp_path / "file", **{"variable_value_labels": {"fate": {1: "alive", 2: "dead"}}} if labelled else {})
    outcome = {"start": "a", "end": "b", "unit": "days", "event": "fate", "horizon": 9}
    file = (tmp_path / "file").read_bytes()
    reading = read(tmp_path, file, outcome=outcome | ({} if labelled else {"event_value": 2}), decimal=",")
    assert content(reading) == (["1", "2"], [1, 0], {"M1": [1.125, None], "M2": [1, 1]})
    assert reading.cohort.time.tolist() == [30, 60]
    assert "cannot be read" in refusal(tmp_path, file[:200])


def test_a_damaged_parquet_file_is_refused(tmp_path):
    assert "cannot be read as Parquet" in refusal(tmp_path, parquet(OLINK)[:-20])


def test_single_precision_in_stata_is_read_as_it_shows(tmp_path):
    table = pd.DataFrame({"id": ["A", "B"], "label": ["cancer", "benign"], "M1": np.float32([5.1, 36.1])})
    table.to_stata(file := io.BytesIO(), write_index=False)
    assert feature(read(tmp_path, file.getvalue()), "M1") == [5.1, 36.1]
