"""Sample sheets that `init` writes for the user to fill in, where the files say nothing of an outcome."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from panelsmith.ingest.spectra.bruker import COUNTS, counts_below
from panelsmith.messages import InputError
from panelsmith.spreadsheet import guarded
from panelsmith.storage import atomic

OUTCOME = "outcome"
_ENDINGS = {".mzml", ".mzxml", ".csv", ".tsv", ".txt"}


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if path.exists():
        raise InputError(f"{path} already exists. Give it to `init` as well, or move it.")
    with atomic(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([[*header, OUTCOME], *([*map(guarded, row), ""] for row in rows)])
    print(f"Wrote {path}. Fill in each sample's outcome there.")


def list_folder(folder: Path, sheet: Path) -> None:
    """A Bruker spectrum's id is the first folder in which the paths differ, and any other's is its file's name."""
    files = counts_below(folder) or [
        path
        for path in sorted(folder.rglob("[!.]*"))
        if Path(path.name.lower().removesuffix(".gz")).suffix in _ENDINGS and path.is_file()
    ]
    if not files:
        raise InputError(f"{folder}: holds no spectra. Name a file of measurements, or a folder of spectra.")
    shared = len(Path(os.path.commonpath(files)).parts) if len(files) > 1 else len(folder.parts)
    ids = [path.parts[shared] if path.name == COUNTS else Path(path.name.removesuffix(".gz")).stem for path in files]
    paths = [os.path.relpath(path.resolve(), sheet.parent.resolve()) for path in files]
    write_sheet(sheet, ["id", "file"], zip(ids, paths, strict=True))
