"""From a parsed config file to checked settings, or to errors that a user can act on."""

import math
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from panelsmith.config.base import NAME_RULE, OPEN, Settings
from panelsmith.config.study import Config, DiagnosisStudy, PrognosisStudy
from panelsmith.messages import InputError, suggest

_ANALYSES = ("diagnosis", "prognosis")
_NEEDS_ANALYSIS = "needs 'analysis: diagnosis' or 'analysis: prognosis'"
_PLAINER = {
    "missing": "is required",
    "union_tag_not_found": _NEEDS_ANALYSIS,
    "union_tag_invalid": _NEEDS_ANALYSIS,
    "dict_type": "should be a mapping, as {name: value}",
    "string_pattern_mismatch": NAME_RULE,
    "model_type": "should be a mapping of keys to values",
    "float_parsing": "should be a number",
    "int_parsing": "should be a whole number",
    "tuple_type": "should be a list",
}
# Roughly in bytes, once every alias is written out. A few lines of aliases of aliases can stand for gigabytes.
_LARGEST_CONFIG, _NODE_SIZE = 10_000_000, 10


class _Loader(yaml.SafeLoader):
    """YAML would keep the last of two equal keys without a word, and sets no limit to what aliases stand for."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self.size = 0.0
        self.sizes: dict[yaml.Node, float] = {}

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        event, before = self.peek_event(), self.size  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            # An alias inside its own anchor has no end.
            self.size += self.sizes.get(node, math.inf)
            if self.size > _LARGEST_CONFIG:
                problem = f"the alias *{event.anchor} makes the config too large. Write out what it stands for"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.get_mark())
        else:
            self.size += _NODE_SIZE + len(getattr(event, "value", ""))
            self.sizes[node] = self.size - before
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (text := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{text}' stands twice. Keep one", problem_mark=key.start_mark)
            seen.add(text)
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        raw = yaml.load(path.read_bytes(), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = str(error)
        if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
            remedy = "" if error.context is None else " Indent with spaces, and put quotes around text with * [ ] or :"
            cause = f"line {error.problem_mark.line + 1}: {error.problem}.{remedy}"
        raise InputError(f"{path} is not valid YAML, {cause}") from None
    return raw if isinstance(raw, dict) else {}


def read_config(path: Path) -> dict[str, Any]:
    """A file that is safe to hand to Snakemake, which runs the Python in any that asks for templates."""
    raw = read_yaml(path)
    if "__use_yte__" in raw:
        raise InputError(f"{path}: '__use_yte__' would run the code in its templates. Remove it, and write values out.")
    return raw


def parse_config(raw: Mapping[str, Any], folder: Path, formats: Collection[str] = ()) -> Config:
    """Paths in `raw` are relative to `folder`. Each `format` must be one of `formats`, if they are given."""
    if unfilled := dict.fromkeys(_unfilled(raw.get("studies"), ("studies",))):
        cause = f"is still {OPEN}, which `init` writes where it cannot tell. Fill it in"
        faults = [ErrorDetails(type="unfilled", loc=place, msg=cause, input=None) for place in unfilled]
        raise InputError(*dict.fromkeys(_explain(fault, raw) for fault in faults))
    try:
        return Config.model_validate(dict(raw), context={"folder": folder, "formats": formats})
    except ValidationError as error:
        faults = error.errors()
        # A list whose only entries are faulty is also "too short", and a study's fault recurs in its cohorts.
        faults = [f for f in faults if f["type"] != "too_short" or not f["input"]]
        own = {(f["loc"][-1:], f["msg"]) for f in faults if "cohorts" not in f["loc"]}
        faults = [f for f in faults if "cohorts" not in f["loc"] or (f["loc"][-1:], f["msg"]) not in own]
        raise InputError(*dict.fromkeys(_explain(fault, raw) for fault in faults)) from None


def _unfilled(value: Any, place: tuple[int | str, ...]) -> Iterator[tuple[int | str, ...]]:
    if value == OPEN:
        yield place
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            # A file may well spell a missing value so.
            yield from () if key == "missing" else _unfilled(inner, (*place, key))


def _explain(fault: ErrorDetails, raw: Mapping[str, Any]) -> str:
    keys = [key for key in fault["loc"] if key not in (*_ANALYSES, "[key]")]
    place = "config"
    if len(keys) > 1 and isinstance(index := keys[1], int):
        study = raw["studies"][index]
        name = study.get("name") if isinstance(study, dict) else None
        place, keys = f"config, study '{name!s:.60}'" if name else f"config, study {index + 1}", keys[2:]
    path = ".".join(key for key in keys if isinstance(key, str))
    if fault["type"] == "extra_forbidden":
        return f"{place}: there is no setting '{path}'.{_nearest_setting(fault['loc'])}"
    cause = _PLAINER.get(fault["type"]) or fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    given = (
        f" (it is {fault['input']!r})" if isinstance(fault["input"], str | int | float) and "should" in cause else ""
    )
    if fault["type"] == "union_tag_not_found" and "model" in fault["input"]:
        cause = "has 'model', so its patients go under 'cohorts', not 'data'"
    sentence = f"{place}: " + (f"'{path}' " if path else "") + f"{cause}{given}"
    return sentence if sentence.endswith((".", "?")) else f"{sentence}."


def _nearest_setting(location: tuple[int | str, ...]) -> str:
    """Where the key belongs, or else the nearest of those that may stand at that place."""
    holders: list[type[Settings]] = [Config]
    for key in location[:-1]:
        fields = [holder.model_fields[key] for holder in holders if key in holder.model_fields]
        if fields:
            holders = [inner for field in fields for inner in settings_in(field.annotation)]
        elif key in _ANALYSES and len(holders) == len(_ANALYSES):
            holders = [holders[_ANALYSES.index(key)]]
    fields_here = {field.alias or name: field for holder in holders for name, field in holder.model_fields.items()}
    given = str(location[-1])
    outer, dot, inner = given.partition(".")
    if dot and outer in fields_here:
        return f" Write it as {outer}: {{{inner}: ...}}."
    for name, field in fields_here.items():
        inside = any(given in holder.model_fields for holder in settings_in(field.annotation))
        if inside and name != "cohorts" and f"{given}s" not in fields_here:
            return f" It belongs under '{name}'."
    if len(location) == 4:
        for analysis, keys in zip(_ANALYSES, (DiagnosisStudy.model_fields, PrognosisStudy.model_fields), strict=True):
            if given in keys:
                return f" Only a {analysis} has it."
    return suggest(given, fields_here)


def settings_in(annotation: Any) -> Iterator[type[Settings]]:
    """The classes of settings that a field's type mentions."""
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in getattr(annotation, "__args__", ()):
        yield from settings_in(argument)
