"""Where a result came from, in terms that mean the same on any machine."""

import hashlib
from typing import Any

from panelsmith.config.inheritance import ONE_FILE
from panelsmith.config.source import Source
from panelsmith.pipeline.layout import files_of
from panelsmith.pipeline.stamps import Stamp


def portable_settings(stamp: Stamp) -> dict[str, Any]:
    """Without what describes the study's own files."""
    return {key: value for key, value in stamp.settings.items() if key not in ("name", *ONE_FILE)}


def data_hashes(source: Source, stamp: Stamp) -> dict[str, str]:
    """The SHA-256 of `data` and `samples`, and one for all spectra, whose names could identify patients."""
    tables = {key: path for key, path in (("data", source.data), ("samples", source.samples)) if path}
    hashes = {key: stamp.files[str(path)] for key, path in tables.items()}
    if spectra := sorted(stamp.files[str(path)] for path in files_of(source) if path not in tables.values()):
        hashes["spectra"] = hashlib.sha256("".join(spectra).encode()).hexdigest()
    return hashes
