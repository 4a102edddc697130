"""The config's JSON schema and the settings page, both from the settings classes. `make docs` writes them."""

import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import yaml
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from panelsmith.config.base import Settings
from panelsmith.config.loading import settings_in
from panelsmith.config.source import Source
from panelsmith.config.study import Config, DiagnosisStudy, PrognosisStudy, Study
from panelsmith.ingest.formats import FORMATS

_HEAD = """# Settings

A config has a `seed` and a list of `studies`. An unknown key is refused. A dot stands for nesting: `screen.fdr` is
written `screen: {fdr: 0.05}`. Where a list of values is allowed, one value will do.

For completion in an editor, save `panelsmith schema` to a file, and start the config with
`# yaml-language-server: $schema=<that file>`. `make docs` writes this page from the same source.
"""


def json_schema() -> str:
    schema = Config.model_json_schema()
    definitions = schema["$defs"]
    # What a validator completes before the classes see it may be left out in a file.
    schema["properties"]["studies"]["items"] = {"anyOf": schema["properties"]["studies"]["items"]["oneOf"]}
    for study in ("DiagnosisStudy", "PrognosisStudy"):
        definitions[study]["required"] = ["name"]
        cohorts = definitions[study]["properties"]["cohorts"]
        cohorts["additionalProperties"] = {"anyOf": [{"type": "string"}, *cohorts.pop("patternProperties").values()]}
    for name in ("Source", "DiagnosisStudy", "PrognosisStudy"):
        definitions[name]["properties"]["format"]["enum"] = list(FORMATS)
    for name in ("ClassOutcome", "SurvivalOutcome", "Classifier"):
        del definitions[name]["required"]
    outcome = definitions["Source"]["properties"]["outcome"]["anyOf"][0]
    outcome["anyOf"] = outcome.pop("oneOf")
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def settings_page() -> str:
    shared = set(Study.model_fields)
    sections: dict[str, tuple[type[Settings], set[str]]] = {
        "Every study": (Study, shared - set(Source.model_fields)),
        "Reading a cohort\n\nA new cohort under `cohorts` takes the same keys.": (
            Source,
            set(Source.model_fields) - {"outcome"},
        ),
        "Diagnosis": (DiagnosisStudy, set(DiagnosisStudy.model_fields) - shared | {"outcome"}),
        "Prognosis": (PrognosisStudy, set(PrognosisStudy.model_fields) - shared | {"outcome"}),
    }
    lines = [_HEAD]
    for title, (holder, keys) in sections.items():
        lines += [f"## {title}\n", "| Key | Default | Meaning |", "|---|---|---|"]
        lines += [row for key, field in holder.model_fields.items() if key in keys for row in _rows(key, field)]
        lines.append("")
    return "\n".join(lines)


def _rows(key: str, field: FieldInfo) -> Iterator[str]:
    if not field.description:
        return  # it is derived from others
    holder: type[Settings] | None = next(settings_in(field.annotation), None)
    choices = ", ".join(f"`{choice}`" for choice in (FORMATS if key == "format" else _choices(field.annotation)))
    meaning = " ".join(f"{field.description}{f' One of {choices}.' if ',' in choices else ''}".split())
    yield f"| `{key}` | {_default(field)} | {meaning} |"
    if holder and holder is not Source and key != "endpoints":
        for name, inner in holder.model_fields.items():
            yield from _rows(f"{key}.{inner.alias or name}", inner)


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in _choices(argument)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, ()):
        return ""
    value = TypeAdapter(Any).dump_python(field.default, mode="json")
    return f"`{yaml.safe_dump([value], default_flow_style=True, width=999).strip()[1:-1]}`"


if __name__ == "__main__":
    print(settings_page(), end="")
