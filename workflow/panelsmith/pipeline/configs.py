"""A config: where it is, and its studies completed from the model files that it names."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from panelsmith.config.inheritance import inherit
from panelsmith.config.loading import parse_config, read_config, read_yaml
from panelsmith.config.source import leading
from panelsmith.config.study import Config
from panelsmith.ingest.formats import FORMATS
from panelsmith.messages import InputError
from panelsmith.models.file import read_content
from panelsmith.sources import PACKAGE

# These belong to the fitted model, and cannot be set again.
FIXED = ("analysis", "spectra", "cutoffs", "freeze", "missing_markers", "normalise")


def default_config(root: Path) -> str:
    """`config.yaml` in the working directory. A checkout falls back on its own, and an installed copy does not.

    It is read here first, so that Snakemake gets no file with templates.
    """
    if Path("config.yaml").exists():
        read_config(Path("config.yaml"))
        return "config.yaml"
    if not root.is_relative_to(PACKAGE):
        return str(root / "config.yaml")
    raise InputError("There is no config.yaml here. Write one with `panelsmith init`, or give --configfile.")


def config_folder(config_files: Sequence[str | Path]) -> Path:
    """Where paths start: beside the last config file that lists studies, or else in the working directory."""
    listing = [path for path in map(Path, config_files) if "studies" in read_yaml(path)]
    return listing[-1].parent if listing else Path()


def load_config(raw: Mapping[str, Any], folder: Path) -> Config:
    """Paths in `raw` are relative to `folder`. Inside the working directory they stay relative, so it can be moved."""
    folder = folder.resolve()
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    if isinstance(raw.get("studies"), list):
        raw = {**raw, "studies": [_with_blank_zeros(_with_model_settings(study, folder)) for study in raw["studies"]]}
    return parse_config(raw, folder, FORMATS)


def _with_blank_zeros(study: Any) -> Any:
    """Where 0 meant undetected in the training file, it does in a new cohort of any format."""
    formats = [name for name, each in FORMATS.items() if each.zero_is_blank]
    if not isinstance(study, dict) or study.get("format") not in formats or not isinstance(study.get("cohorts"), dict):
        return study

    def cohort(own: Any) -> Any:
        if not isinstance(own, dict) or own.get("format", study["format"]) in formats:
            return own
        missing = own.get("missing", study.get("missing"))
        return own | {"missing": [*(missing if isinstance(missing, list) else filter(None, [missing])), "0"]}

    return study | {"cohorts": {name: cohort(own) for name, own in study["cohorts"].items()}}


def _with_model_settings(study: Any, folder: Path) -> Any:
    if not isinstance(study, dict) or not isinstance(study.get("model"), str) or "data" in study:
        return study
    content = read_content(folder / Path(study["model"]).expanduser())
    fitted = content["settings"] | {"freeze": list(content["models"])}
    own, horizon = study.get("outcome"), fitted["outcome"].get("horizon")
    if isinstance(own, dict) and leading(own.get("horizon", horizon)) != horizon:
        raise InputError(f"config, study '{study.get('name')}': the model's horizon is {horizon}. Leave it out.")
    unit = fitted["outcome"].get("unit") or ("months" if fitted["outcome"].get("start") else None)
    if isinstance(own, dict) and unit and own.get("unit", unit) != unit:
        remedy = "Give the unit of a cohort's times in that cohort's own `outcome`."
        raise InputError(f"config, study '{study.get('name')}': the model's horizon is in {unit}. {remedy}")
    if study.get("analysis", fitted["analysis"]) != fitted["analysis"]:
        raise InputError(f"config, study '{study.get('name')}': {study['model']} is a {fitted['analysis']} model.")
    return inherit(fitted, study) | {key: fitted[key] for key in FIXED if key in fitted}
