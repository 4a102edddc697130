"""Which reading keys pass from a study, or from its model file, to a new cohort."""

from collections.abc import Mapping
from typing import Any

from panelsmith.config.source import Source

# These describe one file, so no other file inherits them and no model file holds them.
ONE_FILE = (
    "data",
    "samples",
    "sheet",
    "samples_sheet",
    "samples_id",
    "id_pattern",
    "encoding",
    "delimiter",
    "decimal",
    "rescale",
    "same_units",
    "carried",
)
# Every other reading key passes on, but for `split`, which divides the study's own patients.
INHERITED = tuple(key for key in Source.model_fields if key not in (*ONE_FILE, "split"))


def portable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without what describes one file. Marker names pass on as a worksheet to look for, but not as a file."""
    names = settings.get("marker_names")
    own = (*ONE_FILE, "marker_names") if isinstance(names, dict) and names.get("file") else ONE_FILE
    return {key: value for key, value in settings.items() if key not in own}


def inherit(settings: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """`own`, completed from `settings`. A key that both lack, as an older model file may, keeps its default."""
    merged = {key: value for key, value in portable(settings).items() if key in INHERITED} | dict(own)
    if isinstance(own.get("outcome"), dict) and isinstance(settings.get("outcome"), dict):
        merged["outcome"] = _merge_outcomes(settings["outcome"], own["outcome"])
    return merged


def _merge_outcomes(inherited: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """`own` keys win. Follow-up given another way, or events coded another way, replace the inherited ones whole."""
    together = ({"time", "start", "end"}, {"event_value", "censored_value", "competing"})
    replaced = {key for keys in together if keys & set(own) for key in keys}
    return {key: value for key, value in inherited.items() if key not in replaced} | own
