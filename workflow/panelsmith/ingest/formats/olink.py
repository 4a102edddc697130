"""Olink's NPX exports: the long table, as text, workbook or Parquet, and the wide one."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from panelsmith.ingest.assay import Assay, Format, Request, notation_of, read_data, roles
from panelsmith.ingest.layouts import long_assay, named_ids, required, without_controls
from panelsmith.ingest.numbers import read_numbers
from panelsmith.ingest.problems import Problems
from panelsmith.ingest.spelling import fold, letters, meaning
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, Note, counted, listing

_VALUE = ("NPX", "Quantified_value")
_LIMIT = ("LOD", "Max LOD", "Plate LOD")
_SAMPLE_QC, _ASSAY_QC = ("SampleQC", "QC_Warning"), ("AssayQC", "Assay_Warning")
# Where no column gives their type, controls are known by the names that Olink gives them. 'Control 7' is a patient.
_CONTROL_SAMPLE = re.compile(
    r"control_sample|(sample|plate|neg(ative)?)[ _](control|ctrl)|ipc(?![a-z])|calibrator", re.I
)
_CONTROL_ASSAY = re.compile(r"(inc|ext|det|amp)\w*[ _](control|ctrl)", re.I)
# The rows of a wide export that describe its assays.
_NO_SAMPLES = re.compile(
    r"assay(warning)?|uniprot(id)?|olinkid|unit|(max|plate)?lod|missingdatafreq|normalization|[lu]loq|lowestq.*"
)
_OWN = re.compile(
    r"index|well.*|panel.*|block|count|.*npx|.*lod|.*qc.*|.*warning|.*version|.*type|assay|uniprot|missingfreq"
    r"|normalization|dataanalysis.*|.*(intra|inter)cv|lot.*"
)


def _read(request: Request) -> Assay:
    """Adds the table `flagged_samples` (id), where there are any."""
    source = request.source
    table = read_data(source, ["SampleID", "OlinkID", "Panel"])
    table = _long(table) if letters(table.names[0]) == "panel" and table.find_header(["OlinkID"]) is None else table
    table, sample = named_ids(table, required(table, ["SampleID"], "olink"), source)
    marker, value = required(table, ["OlinkID"], "olink"), required(table, _VALUE, "olink")

    def text(*spellings: str) -> list[str]:
        return table.text(table.find_header(spellings))

    kinds = zip(text("SampleType"), table.text(sample), strict=True)
    controls = [meaning(kind) != "sample" if kind else bool(_CONTROL_SAMPLE.match(name)) for kind, name in kinds]
    keep, set_aside = without_controls(table, controls, sample, source)
    kinds = zip(text("AssayType"), text("Assay"), strict=True)
    table = table.take(
        np.array(keep) & [meaning(kind) in {"assay", ""} and not _CONTROL_ASSAY.match(name) for kind, name in kinds]
    )
    sample_qc, assay_qc = ([meaning(cell)[:4] for cell in text(*names)] for names in (_SAMPLE_QC, _ASSAY_QC))
    failed = [
        "fail" in flags or meaning(cell) == "no data"
        for cell, *flags in zip(table.text(value), sample_qc, assay_qc, strict=True)
    ]
    table.cells[failed, value] = ""
    assay = long_assay(table, sample, marker, value, request)
    labels = dict(zip(table.text(marker), text("Assay"), strict=True))
    notes = []
    if any(failed):
        notes.append(Note(f"{counted(sum(failed), 'value')} failed Olink's quality control, and count as missing."))
    if doubted := {name for name, flag in zip(text("Assay"), assay_qc, strict=True) if flag == "warn"}:
        notes.append(
            Note(f"Kept, though Olink warns of them: {listing(sorted(doubted))}. `exclude` drops them.", "warning")
        )
    assay = replace(
        assay, labels=labels, set_aside=set_aside, notes=(*notes, *_below_limit(table, value, text("Assay"), request))
    )
    # A million rows of counts need not be searched for people who were sampled twice.
    named = {fold(role.name) for role in roles(source)}
    names = ("" if _OWN.fullmatch(letters(name)) and fold(name) not in named else name for name in table.names)
    assay = replace(assay, table=replace(assay.table, names=tuple(names)))
    return assay.flagging(
        {name for name, flag in zip(assay.row_ids, sample_qc, strict=True) if flag == "warn"}, "Olink"
    )


def _long(wide: Table) -> Table:
    """The wide export has its panels for a header. After the assays come columns of each panel's plate and flag."""
    leading = [letters(cell) for cell in wide.text(0)]
    if not {"assay", "olinkid"} <= set(leading):
        raise InputError(f"{wide.origin}: lacks the rows 'Assay' and 'OlinkID' of a wide NPX export. Export it again.")
    above = {
        name: np.array([cell.strip() for cell in wide.cells[row]], dtype=object)
        for row, name in enumerate(leading)
        if _NO_SAMPLES.fullmatch(name)
    }
    rows = np.array([row for row, name in enumerate(leading) if name not in above], dtype=np.int64)
    assays = 1 + np.flatnonzero(above["olinkid"][1:])
    limit = next((leading.index(name) for name in map(letters, _LIMIT) if name in above), None)
    columns = {
        "SampleID": wide.cells[rows, :1],
        "OlinkID": above["olinkid"][assays],
        "Assay": above["assay"][assays],
        "NPX": wide.cells[rows][:, assays],
    } | ({} if limit is None else {"LOD": wide.cells[limit, assays]})
    for name in ("PlateID", "QC_Warning"):
        own = {wide.names[at]: at for at, header in enumerate(above["assay"]) if letters(header) == letters(name)}
        if all(wide.names[column] in own for column in assays):
            columns[name] = wide.cells[rows][:, [own[wide.names[column]] for column in assays]]
    cells = np.stack(np.broadcast_arrays(*(each.astype(object) for each in columns.values())), axis=-1)
    numbers = wide.row_numbers[rows].repeat(len(assays))
    return replace(wide, names=tuple(columns), cells=cells.reshape(-1, len(columns)), row_numbers=numbers)


def _below_limit(table: Table, value: int, names: list[str], request: Request) -> list[Note]:
    if (limit := table.find_header(_LIMIT)) is None:
        return []
    # A limit that cannot be read changes no value, and the values' own faults are already reported.
    values, limits = read_numbers(table, [value, limit], notation_of(request.source), Problems()).T
    below, every = Counter(np.array(names)[values < limits].tolist()), Counter(names)
    text = f"{below.total() / len(names):.1%} of values lie below the limit of detection, and are used as measured."
    if mostly := sorted(name for name in below if 2 * below[name] > every[name]):
        text += f" Over half do for {listing(mostly)}."
    return [Note(text)] if below else []


OLINK = Format(
    "olink",
    _read,
    lambda _: [
        "Markers were Olink's normalised values, without control samples and control assays. Values below the limit of "
        "detection and those with a quality warning were used as measured; those that failed were taken as missing."
    ],
    recognise=lambda glance: {} if glance.has("OlinkID") else None,
    own_columns=_OWN,
)
