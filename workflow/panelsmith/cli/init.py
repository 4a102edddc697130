"""`panelsmith init`: a commented config to start from. It never overwrites a file."""

import json
import os
import re
import shutil
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from panelsmith.cli.proposal import Proposal, propose
from panelsmith.cli.proposed_outcome import Setting
from panelsmith.cli.survey import survey
from panelsmith.cli.templates import OUTCOME, list_folder, write_sheet
from panelsmith.config.base import OPEN
from panelsmith.config.source import Source
from panelsmith.messages import InputError, listing
from panelsmith.sources import workflow_root
from panelsmith.storage import atomic

EXAMPLES = ("README.md", "serum.csv", "nsclc.csv", "liver.csv", "formats", "tutorials")
_WIDTH = 116
_OPTIONAL = {
    "subject": "patient # rows that share it are replicates",
    "pair": "set # matched sets, or before and after",
    "batch": "plate # site, plate or day; turns on the checks for batch effects",
    "where": "{ stage: [I, II] } # keeps only these rows",
}


def init(config: Path, data: Path | None, clinical: Sequence[Path], options: Mapping[str, str]) -> None:
    examples = config.with_name("examples")
    for path in (config, *([] if data else [examples])):
        if path.exists():
            raise InputError(f"{path} already exists. Move it, or start in another folder.")
    if data is None:
        _copy_examples(config, examples)
        print(f"Wrote {config} and {examples}/.")
    else:
        name = re.sub(r"[^\w.-]+", "-", data.resolve().name.partition(".")[0]).strip("-.") or "study"
        text = "\n".join(_config_lines(name, *_study(config.parent / f"{name}-samples.csv", data, clinical, options)))
        text += "\n"
        with atomic(config) as partial:
            partial.write_text(text, encoding="utf-8")
        print(f"{text}\nWrote {config}. These columns are proposals: confirm each one, and fill in any '???'.")
    option = "" if config == Path("config.yaml") else f" --configfile {config}"
    print(f"Next: `panelsmith check{option}`, then `panelsmith run{option}`.")


def _study(
    sheet: Path, data: Path, clinical: Sequence[Path], options: Mapping[str, str]
) -> tuple[list[Setting], Proposal]:
    """How to read the files, and what to make of them. Where they lack an outcome, a `sheet` is written for it."""
    if blank := data.is_dir():
        list_folder(data, sheet)
        data = sheet
    found = survey(data, clinical, options)
    proposal = propose(found.table, found.given)
    if proposal.id and found.given.names and "samples" not in found.settings and not proposal.candidates:
        write_sheet(sheet, [proposal.id], ([name] for name in found.table.text(found.table.find(proposal.id))))
        found.set("samples", [sheet])
        blank = True
    if blank and not proposal.candidates:
        proposal.outcome[0] = Setting("column", OUTCOME, f"fill it in, in {sheet.name}")
        proposal = replace(proposal, unused=[name for name in proposal.unused if name != OUTCOME])

    def relative(path: Path) -> str:
        return os.path.relpath(path.resolve(), sheet.parent.resolve())

    if "samples" in found.settings:
        found.set("samples", list(map(relative, found.settings["samples"].value)))
    reading = [
        each._replace(value=each.value[0]) if isinstance(each.value, list) and len(each.value) == 1 else each
        for each in found.settings.values()
        if each.key != "id" or each.value == OPEN
    ]
    return [Setting("data", relative(data), ""), *reading], proposal


def _copy_examples(config: Path, examples: Path) -> None:
    """File by file, since the folders of a read-only install must not pass on their mode."""
    root = workflow_root() / "examples"
    for source in (file for name in EXAMPLES for file in (root / name, *(root / name).rglob("*"))):
        if source.is_file() and source.suffix not in (".py", ".pyc"):
            target = examples / source.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    shutil.copyfile(workflow_root() / "config.yaml", config)


def _config_lines(name: str, reading: list[Setting], proposal: Proposal) -> Iterator[str]:
    yield "# Paths are relative to this file. `panelsmith schema` describes every setting."
    yield "seed: 1\nstudies:"
    yield f"  - name: {_yaml(name)} # results go to results/{name}/"
    yield f"    analysis: {proposal.analysis} # diagnosis (cases against controls) or prognosis (time to an event)"
    settings = {each.key: each for each in [*proposal.design, *reading]}
    if proposal.id:
        settings.setdefault("id", Setting("id", proposal.id, ""))
    yield from (_line(settings[key]) for key in Source.model_fields if key in settings)
    if "id" not in settings:
        yield "    # id: a column of ids; without it, rows are numbered"
    yield "    outcome:"
    yield from (f"  {_line(each)}" for each in proposal.outcome)
    if proposal.markers is not None:
        yield "    # Names or glob patterns. Remove any column that was not known when the sample was taken."
        yield _line(Setting("markers", proposal.markers or [OPEN], ""))
    if proposal.exclude:
        yield _line(Setting("exclude", proposal.exclude, ""))
    yield "    # What clinicians already know, such as age or stage. The markers are judged by what they add."
    yield _line(Setting("covariates", proposal.covariates, ""))
    spare: dict[str, list[str]] = {}
    for name, fault in proposal.leaks.items():
        subject = "Each" if list(proposal.leaks.values()).count(fault) > 1 else "It"
        spare.setdefault(f". {subject} {fault}.", []).append(name)
    for reason, names in (spare | {"": [name for name in proposal.unused if name not in proposal.exclude]}).items():
        if names:
            text = f"Not used: {listing(map(_yaml, names), 30)}{reason}"
            yield textwrap.fill(text, _WIDTH, initial_indent="    # ", subsequent_indent="    #   ")
    yield from (f"    # {key}: {example}" for key, example in _OPTIONAL.items() if key not in settings)
    yield "    # split: { fraction: 0.5 } # or { column: cohort, training: train }"
    yield "    # cohorts: { site2: site2.csv } # new patients for the frozen models to score"


def _line(setting: Setting) -> str:
    """A long list is broken between its names."""
    lines = [f"    {setting.key}: "]
    listed = isinstance(setting.value, list)
    parts = [f"{_yaml(each)}, " for each in setting.value] if listed else [_yaml(setting.value)]
    lines[0] += "[" if listed else ""
    for at, part in enumerate(parts):
        if at and len(lines[-1]) + len(part) > _WIDTH:
            lines.append(" " * 6)
        lines[-1] += part
    text = "\n".join(map(str.rstrip, lines))
    return (text.removesuffix(",") + "]" if listed else text) + (f" # {setting.hint}" if setting.hint else "")


def _yaml(value: Any) -> str:
    """JSON is YAML, and keeps text such as `no` or `007` as text. In single quotes, a backslash is itself."""
    if isinstance(value, str) and "\\" in value:
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=False)
