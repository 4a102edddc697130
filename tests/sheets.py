"""Small files for the tests of ingestion, and what to ask of them."""

import csv
import io

import numpy as np
import pytest
import xlsxwriter

from panelsmith.config.source import Source
from panelsmith.ingest.read import read_cohort
from panelsmith.messages import InputError

CLASSES = {"column": "label", "case": "cancer", "control": "benign"}
SURVIVAL = {"time": "time", "event": "event", "horizon": 12}
CLEAN = "id,label,M1,M2\nA,cancer,1.5,10\nB,benign,2.25,\nC,cancer,-0.5,3000.5\n"


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    content = io.BytesIO()
    options = {"in_memory": True, "default_date_format": "dd/mm/yyyy", "strings_to_formulas": False}
    with xlsxwriter.Workbook(content, options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def source_of(folder, data, samples=None, **settings):
    """A source whose files hold `data` and `samples`, as text or bytes."""
    paths = {}
    for key, content in {"data": data, "samples": samples}.items():
        if content is not None:
            paths[key] = folder / f"{key}.txt"
            paths[key].write_bytes(content.encode() if isinstance(content, str) else content)
    return Source(**{"id": "id", "markers": "M*", "outcome": CLASSES} | paths | settings)


def read(folder, data, known=None, need_outcome=True, **settings):
    return read_cohort(source_of(folder, data, **settings), known=known, need_outcome=need_outcome)


def refusal(folder, data, **settings):
    with pytest.raises(InputError) as caught:
        read(folder, data, **settings)
    return str(caught.value)


def feature(reading, name):
    """Each patient's value, None where it is missing."""
    values = reading.cohort.features.matrix([name])[:, 0]
    return [None if np.isnan(value) else value for value in values.tolist()]


def content(reading):
    """All that an analysis sees, in a form that compares exactly."""
    cohort = reading.cohort
    names = cohort.features.schema.names
    return cohort.ids.tolist(), cohort.status.tolist(), {name: feature(reading, name) for name in names}


def excluded(reading):
    return dict(reading.tables["excluded"].to_numpy())


def notes(reading):
    return " ".join(note.text for note in reading.notes)
