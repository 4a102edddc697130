"""SomaScan's ADAT, read by its makers' library: a row for each sample, and a column for each aptamer."""

import csv
import io
import re
import warnings
from dataclasses import replace

import numpy as np

from panelsmith.ingest.assay import Assay, Format, Request, data_sheet
from panelsmith.ingest.files import Row, Sheet
from panelsmith.ingest.grades import recoded
from panelsmith.ingest.layouts import measured_assay, named_ids, required, without_controls
from panelsmith.ingest.spelling import meaning
from panelsmith.ingest.table import Table
from panelsmith.messages import InputError, Note, counted

_SECTION = re.compile(r"^\^(HEADER|COL_DATA)$")


def _read(request: Request) -> Assay:
    """Adds the table `flagged_samples` (id), where there are any."""
    source = request.source
    sheet = data_sheet(source)
    rows = list(sheet.rows)
    measured, samples, aptamers = _parse(sheet, rows)
    rows = rows[len(rows) - len(measured) :]
    for row, values in zip(rows, measured, strict=True):
        if len(values) != len(aptamers["SeqId"]):
            raise InputError(f"{sheet.origin}, row {row.number}: lacks a value for some aptamers. Copy the file again.")
    cells, numbers = np.array(list(samples.values()), dtype=object).T, np.array([row.number for row in rows])
    table = recoded(Table(sheet.origin, tuple(samples), cells, numbers, "\t"), source.recode)
    table, sample = named_ids(table, required(table, ["SampleId"], "somascan"), source)
    controls = [meaning(kind) not in {"sample", ""} for kind in table.text(table.find_header(["SampleType"]))]
    keep, set_aside = without_controls(table, controls, sample, source)

    def of(aptamer: int, *keys: str) -> str:
        return next((text for key in keys if key in aptamers and (text := aptamers[key][aptamer].strip())), "")

    every = range(len(aptamers["SeqId"]))
    human = [
        at
        for at in every
        if meaning(of(at, "Type")) in {"protein", ""} and meaning(of(at, "Organism")) in {"human", ""}
    ]
    notes = []
    if others := len(every) - len(human):
        notes.append(Note(f"Passed over {counted(others, 'aptamer')} for controls and proteins that are not human."))
    # As the makers' R package names them. A spreadsheet would make a date of 2201-12.
    names = ["seq." + of(at, "SeqId").replace("-", ".") for at in human]
    genes = [of(at, "EntrezGeneSymbol", "Target") for at in human]
    if not any(keep):
        raise InputError(f"{sheet.origin}: has no row whose SampleType is Sample. Check that it is the right file.")
    table = table.take(keep)
    assay = measured_assay(table, sample, names, np.array(measured)[keep][:, human], request, genes)
    checks = zip(assay.ids, table.text(table.find_header(["RowCheck"])), strict=True)
    return replace(assay, notes=tuple(notes), set_aside=set_aside).flagging(
        {name for name, check in checks if meaning(check) == "flag"}, "SomaLogic"
    )


def _parse(sheet: Sheet, rows: list[Row]) -> tuple[list[list[float]], dict[str, list[str]], dict[str, list[str]]]:
    """The values, and what is said of the samples and of the aptamers."""
    from somadata import parse_file

    start = next((at for at, row in enumerate(rows) if row.cells[0] == "^COL_DATA"), None)
    if start is None:
        raise InputError(f"{sheet.origin}: is no ADAT file. For a plain table, set `format: table`.")
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(row.cells for row in rows[start:])
    try:
        # It warns of the older form of SeqId, which it converts.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            values, samples, aptamers, _ = parse_file(io.StringIO(text.getvalue()))
        if not values or "SeqId" not in aptamers:
            raise ValueError("it has no samples, or no SeqId")
    except (ValueError, LookupError, NameError) as error:
        raise InputError(f"{sheet.origin}: is a damaged ADAT file ({error}). Use it as it was delivered.") from None
    return values, samples, aptamers


SOMASCAN = Format(
    "somascan",
    _read,
    lambda _: [
        "Markers were SomaScan's relative fluorescence units as delivered, of the aptamers for human proteins. "
        "Calibrators, buffers and other controls were left out."
    ],
    gaps="median",
    own_columns=re.compile(
        r"plate(run|pos).*|scanner.*|slide.*|subarray|sample(type|matrix|description)|percentdilution|barcode.*|.*notes"
        r"|.*normscale.*|anml.*|rowcheck|cli|ssfextid|tubeuniqueid"
    ),
    recognise=lambda glance: {} if glance.mentions(_SECTION) else None,
)
