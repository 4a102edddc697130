"""A stamp holds all that a job's result depends on, apart from the outputs of other jobs.

It is the job's input, and is rewritten only when its content changes. So a job reruns exactly when its settings, its
code or the content of a user's file has changed, whatever their times say and whether or not `.snakemake/` is there.
A job can read no setting that its stamp lacks.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from pydantic import TypeAdapter

from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.sources import code_hash, file_hash
from panelsmith.storage import atomic

PACKAGES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "statsmodels")


@dataclass(frozen=True)
class Stamp:
    """`files` maps each file that the job opens to its SHA-256, and `extra` is what the plan worked out for the job."""

    script: str
    code: list[str]
    packages: Mapping[str, str]
    settings: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    extra: Any = None

    @property
    def digest(self) -> str:
        return hashlib.sha256(self._text().encode()).hexdigest()

    def _text(self) -> str:
        return json.dumps(vars(self), indent=1, sort_keys=True)

    def write(self, path: Path) -> None:
        text = self._text()
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            with atomic(path) as partial:
                partial.write_text(text, encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "Stamp":
        return cls(**json.loads(path.read_bytes()))

    def study(self) -> AnyStudy:
        """A study that has these settings alone: to read any other raises AttributeError."""
        kind = DiagnosisStudy if self.settings["analysis"] == "diagnosis" else PrognosisStudy
        study = kind.__new__(kind)
        for key, value in self.settings.items():
            vars(study)[key] = TypeAdapter(cast(Any, kind.model_fields[key].annotation)).validate_python(value)
        return cast(AnyStudy, study)


def make_stamp(
    script: Path,
    settings: Mapping[str, Any],
    *,
    files: Iterable[Path] = (),
    assets: Iterable[Path] = (),
    extra: Any = None,
) -> Stamp:
    """`assets` are templates or code that the script uses, and that its imports do not show."""
    # A file that is not there is for the study's check to report, together with all else that is wrong.
    hashes = {str(path): file_hash(path) if path.is_file() else "" for path in files}
    return Stamp(script.stem, [code_hash(script), *map(file_hash, assets)], _versions(), settings, hashes, extra)


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in PACKAGES}
