"""The user's files that a study opens, and the hashes by which its results cite them."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from panelsmith.config.source import Source
from panelsmith.config.study import AnyStudy
from panelsmith.ingest.records import SpectrumFile
from panelsmith.ingest.spectra.bruker import parts_of
from panelsmith.ingest.typed_tables import sas_catalogue
from panelsmith.messages import InputError

# Work for one job. Less would be mostly start-up; more would leave a cluster idle.
SPECTRA_A_JOB, FEWEST_SPECTRA_TO_SHARE = 1000, 100


def sheets_of(source: Source) -> list[Path]:
    tables = [*filter(None, [source.data, *source.samples, _names_file(source)])]
    return [*tables, *filter(None, map(sas_catalogue, tables))]


def spectra_parts(spectra: Iterable[SpectrumFile]) -> list[Path]:
    return [part for file in spectra for part in parts_of(file.path)]


def files_of(source: Source) -> list[Path]:
    return [*sheets_of(source), *spectra_parts(_spectra(source))]


def all_files(study: AnyStudy) -> list[Path]:
    sources = (study, *study.cohorts.values())
    return [*filter(None, [study.model]), *(path for source in sources for path in files_of(source))]


def spectra_batches(source: Source) -> list[tuple[SpectrumFile, ...]]:
    """One for each job."""
    if not source.is_spectra:
        return []
    spectra = _spectra(source)
    count = max(1 + (len(spectra) >= FEWEST_SPECTRA_TO_SHARE), -(-len(spectra) // SPECTRA_A_JOB))
    return [spectra[start::count] for start in range(count)]


def data_hashes(source: Source, hashes: Mapping[str, str]) -> dict[str, str]:
    """The SHA-256 of each table, and one for all spectra, whose names could identify patients."""
    clinical = {f"samples {at}" if at > 1 else "samples": path for at, path in enumerate(source.samples, 1)}
    tables = {"data": source.data, **clinical, "marker_names": _names_file(source)}
    cited = {key: hashes[str(path)] for key, path in tables.items() if path}
    if spectra := sorted(hashes[str(path)] for path in spectra_parts(_spectra(source))):
        cited["spectra"] = hashlib.sha256("".join(spectra).encode()).hexdigest()
    return cited


def _names_file(source: Source) -> Path | None:
    return source.marker_names.file if source.marker_names else None


def _spectra(source: Source) -> tuple[SpectrumFile, ...]:
    return _listed(source.model_dump_json(include=set(Source.model_fields))) if source.is_spectra else ()


@cache
def _listed(source: str) -> tuple[SpectrumFile, ...]:
    """Paths and fractions alone, so that a renamed sample has no spectrum read again."""
    from panelsmith.ingest.sample_sheet import list_spectra

    try:
        files = list_spectra(Source.model_validate_json(source))
    except InputError:
        return ()  # the study's check reports it, and no job starts
    return tuple(SpectrumFile(file.path, "", file.fraction) for file in sorted(files, key=lambda file: str(file.path)))
