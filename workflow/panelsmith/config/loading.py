"""From a parsed config file to checked settings, or to errors that a user can act on."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from panelsmith.config.base import Settings
from panelsmith.config.study import Config
from panelsmith.messages import InputError, suggest

_ANALYSES = ("diagnosis", "prognosis")
_PLAINER = {
    "missing": "is required",
    "union_tag_not_found": "needs 'analysis: diagnosis' or 'analysis: prognosis'",
    "string_pattern_mismatch": "may hold only letters, digits, '_', '-' and '.', as it becomes a file name",
    "model_type": "should be a mapping of keys to values",
    "float_parsing": "should be a number",
    "int_parsing": "should be a whole number",
    "tuple_type": "should be a list",
}


def parse_config(raw: Mapping[str, Any], folder: Path) -> Config:
    """Paths in `raw` are relative to `folder`."""
    try:
        return Config.model_validate(dict(raw), context={"folder": folder})
    except ValidationError as error:
        faults = error.errors()
        # A list whose only entries are faulty is also "too short", and a study's fault recurs in its cohorts.
        faults = [f for f in faults if f["type"] != "too_short" or not f["input"]]
        own = {(f["loc"][-1:], f["msg"]) for f in faults if "cohorts" not in f["loc"]}
        faults = [f for f in faults if "cohorts" not in f["loc"] or (f["loc"][-1:], f["msg"]) not in own]
        raise InputError(*dict.fromkeys(_explain(fault, raw) for fault in faults)) from None


def _explain(fault: ErrorDetails, raw: Mapping[str, Any]) -> str:
    keys = [key for key in fault["loc"] if key not in (*_ANALYSES, "[key]")]
    place = "config"
    if len(keys) > 1 and isinstance(index := keys[1], int):
        study = raw["studies"][index]
        name = study.get("name") if isinstance(study, dict) else None
        place, keys = f"config, study '{name}'" if name else f"config, study {index + 1}", keys[2:]
    path = ".".join(key for key in keys if isinstance(key, str))
    if fault["type"] == "extra_forbidden":
        return f"{place}: there is no setting '{path}'.{_nearest_setting(fault['loc'])}"
    cause = _PLAINER.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    given = (
        f" (it is {fault['input']!r})" if isinstance(fault["input"], str | int | float) and "should" in cause else ""
    )
    return f"{place}: " + (f"'{path}' " if path else "") + f"{cause}{given}".rstrip(".") + "."


def _nearest_setting(location: tuple[int | str, ...]) -> str:
    """Among the keys that may stand at that place."""
    holders: list[type[Settings]] = [Config]
    for key in location[:-1]:
        fields = [holder.model_fields[key] for holder in holders if key in holder.model_fields]
        if fields:
            holders = [inner for field in fields for inner in settings_in(field.annotation)]
        elif key in _ANALYSES and len(holders) == len(_ANALYSES):
            holders = [holders[_ANALYSES.index(key)]]
    keys = [field.alias or name for holder in holders for name, field in holder.model_fields.items()]
    return suggest(str(location[-1]), keys)


def settings_in(annotation: Any) -> Iterator[type[Settings]]:
    """The classes of settings that a field's type mentions."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in getattr(annotation, "__args__", ()):
        yield from settings_in(argument)
