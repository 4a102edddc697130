"""The envelope of model.json: its format version and checksum. Light enough for every Snakemake start."""

import hashlib
import json
from pathlib import Path
from typing import Any

from panelsmith.messages import InputError

# Format 2 adds fields whose defaults do what format 1 did, so a file of that format needs no change.
FORMAT = 2
# Nobody reads a longer file by eye, and its indentation would be a third of it.
_LONGEST_READ = 10**6


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that new line endings or indentation do no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def write_content(path: Path, content: dict[str, Any]) -> None:
    document = {"format": FORMAT, "checksum": _checksum(content), **content}
    text = json.dumps(document, separators=(",", ":"), allow_nan=False)
    path.write_text((json.dumps(document, indent=1) if len(text) < _LONGEST_READ else text) + "\n", encoding="utf-8")


def read_content(path: Path) -> dict[str, Any]:
    remedy = "Take a new copy of the model file from whoever fitted it."
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: the model file cannot be read ({error.strerror}). Check its path.") from None
    except ValueError as error:
        raise InputError(f"{path}: the model file is damaged, or is not JSON ({error}). {remedy}") from None
    if not isinstance(document, dict) or not isinstance(version := document.pop("format", None), int):
        raise InputError(f"{path}: this is not a panelsmith model file. Name a results/<study>/model.json.")
    if version > FORMAT:
        raise InputError(
            f"{path}: the model file has format {version}, newer than the {FORMAT} known here. Upgrade panelsmith."
        )
    if version < 1 or document.pop("checksum", None) != _checksum(document):
        raise InputError(f"{path}: the model file is damaged or was edited, as its checksum does not match. {remedy}")
    return document
