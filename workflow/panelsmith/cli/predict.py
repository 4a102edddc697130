"""`panelsmith predict`: a file scored as the workflow scores a new cohort, without the workflow."""

import sys
from collections.abc import Mapping
from pathlib import Path

from panelsmith.findings import write_table
from panelsmith.ingest.read import read_cohort
from panelsmith.messages import InputError
from panelsmith.models.frozen import read_models
from panelsmith.models.scoring import COLUMNS, score_cohort, units_in_doubt
from panelsmith.pipeline.configs import load_config
from panelsmith.pipeline.raw_spectra import read_peaks
from panelsmith.storage import atomic


def predict(model: Path, data: Path, reading: Mapping[str, object], output: Path | None) -> None:
    if output:
        _check_output(output)
    frozen, name = read_models(model), "new"
    cohort = {"data": str(data), "outcome": None, **reading}
    [study] = load_config({"studies": [{"name": name, "model": str(model), "cohorts": {name: cohort}}]}, Path()).studies
    source, peaks = study.cohorts[name], None
    if source.is_spectra:
        if frozen.spectra is None:
            raise InputError(f"{model} was not fitted to raw spectra, so it cannot score them.")
        peaks, _ = read_peaks(source, frozen.spectra)
    known = frozen.training.schema
    scored = score_cohort(data.name, source, read_cohort(source, known=known, need_outcome=False, peaks=peaks), frozen)
    for note in scored.findings.notes:
        print(note.text, file=sys.stderr)
    if units_in_doubt(scored.findings):
        raise InputError(f"{data}: no scores were written, since its units are in doubt.")
    if output:
        with atomic(output) as partial:
            write_table(partial, scored.predictions)
    else:
        write_table(sys.stdout, scored.predictions)


def _check_output(path: Path) -> None:
    if path.is_symlink() or (path.exists() and not _is_earlier_output(path)):
        raise InputError(
            f"{path} exists, and `predict` replaces only its own scores. Name another file for --output, or remove it."
        )
    if path.suffix.lower() in {".csv", ".xls", ".xlsx"}:
        raise InputError(f"{path}: the scores are tab-separated text. Name {path.with_suffix('.tsv')} instead.")


def _is_earlier_output(path: Path) -> bool:
    """Known by its columns, which the workflow's own scores share. A column or note that a user added is theirs."""
    if not path.is_file() or path.resolve().match("cohorts/*/predictions.tsv"):
        return False
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        header = tuple(file.readline(1000).removesuffix("\n").split("\t"))
        # Release 0.2.0 wrote all but the last column.
        return header in (COLUMNS, COLUMNS[:-1]) and all(line.count("\t") == len(header) - 1 for line in file)
