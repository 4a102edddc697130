"""`panelsmith init`: a commented config to start from. It never overwrites a file."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from panelsmith.cli.proposal import OPEN, Proposal, propose
from panelsmith.ingest.table import read_table
from panelsmith.messages import InputError, listing
from panelsmith.sources import workflow_root
from panelsmith.storage import atomic

EXAMPLES = ("README.md", "serum.csv", "nsclc.csv", "liver.csv", "formats")
_OPTIONAL = {
    "subject": "patient # rows that share it are replicates",
    "pair": "set # matched sets, or before and after",
    "batch": "plate # site, plate or day; turns on the checks for batch effects",
    "where": "{ stage: [I, II] } # keeps only these rows",
}


def init(config: Path, data: Path | None, sheet: str | None, encoding: str | None, delimiter: str | None) -> None:
    examples = config.with_name("examples")
    for path in (config, *([] if data else [examples])):
        if path.exists():
            raise InputError(f"{path} already exists. Move it, or start in another folder.")
    if data is None:
        _copy_examples(config, examples)
        print(f"Wrote {config} and {examples}/.")
    else:
        proposal = propose(read_table(data, sheet=sheet, encoding=encoding, delimiter=delimiter, sheet_key="--sheet"))
        reading = {
            "data": os.path.relpath(data.resolve(), config.parent.resolve()),
            "sheet": sheet,
            "encoding": encoding,
            "delimiter": delimiter,
        }
        name = re.sub(r"[^\w.-]+", "-", data.name.partition(".")[0]).strip("-") or "study"
        text = "\n".join(_config_lines(name, reading, proposal)) + "\n"
        with atomic(config) as partial:
            partial.write_text(text, encoding="utf-8")
        print(f"{text}\nWrote {config}. These columns are proposals: confirm each one, and fill in any '???'.")
    option = "" if config == Path("config.yaml") else f" --configfile {config}"
    print(f"Next: `panelsmith check{option}`, then `panelsmith run{option}`.")


def _copy_examples(config: Path, examples: Path) -> None:
    """File by file, since the folders of a read-only install must not pass on their mode."""
    root = workflow_root() / "examples"
    for source in (file for name in EXAMPLES for file in (root / name, *(root / name).rglob("*"))):
        if source.is_file() and source.suffix not in (".py", ".pyc"):
            target = examples / source.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    shutil.copyfile(workflow_root() / "config.yaml", config)


def _config_lines(name: str, reading: dict[str, str | None], proposal: Proposal) -> Iterator[str]:
    yield "# Paths are relative to this file. `panelsmith schema` describes every setting."
    yield "seed: 1\nstudies:"
    yield f"  - name: {_yaml(name)} # results go to results/{name}/"
    yield f"    analysis: {proposal.analysis} # diagnosis (cases against controls) or prognosis (time to an event)"
    yield from (f"    {key}: {_yaml(value)}" for key, value in reading.items() if value)
    yield f"    id: {_yaml(proposal.id)}" if proposal.id else "    # id: a column of ids; without it, rows are numbered"
    yield from (f"    {key}: {_yaml(value)} # {hint}" for key, value, hint in proposal.design)
    yield "    outcome:"
    yield from (f"      {key}: {_yaml(value)} # {hint}" for key, value, hint in proposal.outcome)
    yield "    # Names or glob patterns. Remove any column that was not known when the sample was taken."
    yield f"    markers:{_yaml_list(proposal.markers or [OPEN])}"
    yield "    # Clinical columns: the baseline that the markers must beat."
    yield f"    covariates:{_yaml_list(proposal.covariates)}"
    yield from (f"    # Not used: {_yaml(name)}, which {fault}" for name, fault in proposal.leaks.items())
    if proposal.unused:
        yield f"    # Not used: {listing(map(_yaml, proposal.unused), 30)}"
    proposed = {setting.key for setting in proposal.design}
    yield from (f"    # {key}: {example}" for key, example in _OPTIONAL.items() if key not in proposed)
    yield "    # split: { fraction: 0.5 } # or { column: cohort, training: train }"
    yield "    # cohorts: { site2: site2.csv } # new patients for the frozen models to score"


def _yaml(value: str | float) -> str:
    """JSON is YAML, and keeps text such as `no` or `007` as text."""
    return json.dumps(value, ensure_ascii=False)


def _yaml_list(names: list[str]) -> str:
    """A long list has a name on each line, so that one is easily deleted."""
    line = f" [{', '.join(map(_yaml, names))}]"
    return line if len(line) <= 100 else "".join(f"\n      - {_yaml(name)}" for name in names)
