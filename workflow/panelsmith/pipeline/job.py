"""What a script is handed, and how it is run."""

import json
import runpy
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy
from panelsmith.messages import InputError, Note, failure, heartbeat
from panelsmith.pipeline.stamps import Stamp


@dataclass(frozen=True)
class Job:
    """`output` paths are temporary. They take their real names, `final`, once the script has ended well."""

    stamp: Stamp
    inputs: Mapping[str, list[Path]]
    output: Mapping[str, Path]
    final: Mapping[str, Path]
    wildcards: Mapping[str, str]

    def input(self, name: str) -> Path:
        [path] = self.inputs[name]
        return path

    @cached_property
    def study(self) -> AnyStudy:
        return self.stamp.study()

    @property
    def diagnosis(self) -> DiagnosisStudy:
        return cast(DiagnosisStudy, self.study)

    @property
    def prognosis(self) -> PrognosisStudy:
        return cast(PrognosisStudy, self.study)

    @property
    def label(self) -> str:
        """For progress lines, such as 'serum: select 0.4'."""
        others = [value for key, value in self.wildcards.items() if key != "study"]
        work = " ".join([self.stamp.script, *others])
        return f"{self.wildcards['study']}: {work}" if "study" in self.wildcards else work

    def tell(self, notes: Iterable[Note]) -> None:
        """In the log and on the terminal."""
        for note in notes:
            print(f"{self.wildcards['study']}: {note.text}", file=sys.stderr)


def run(scripts: Path, description: str) -> int:
    """Run the job that a rule describes as JSON: its named inputs and outputs, and its wildcards."""
    given = json.loads(description)
    try:
        _run(scripts, given["input"], {name: Path(path) for name, path in given["output"].items()}, given["wildcards"])
    except Exception as error:
        print(failure(error, given["wildcards"].get("study")), file=sys.stderr)
        return 1
    return 0


def _run(
    scripts: Path, named: Mapping[str, str | list[str]], final: Mapping[str, Path], wildcards: dict[str, str]
) -> None:
    inputs = {name: [Path(path) for path in ([p] if isinstance(p, str) else p)] for name, p in named.items()}
    [stamp_path] = inputs["stamp"]
    stamp = Stamp.read(stamp_path)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=stamp_path.parent) as scratch:
        output = {name: Path(scratch, f"{name}{path.suffix}") for name, path in final.items()}
        job = Job(stamp, inputs, output, final, wildcards)
        with heartbeat(job.label):
            runpy.run_path(str(scripts / f"{stamp.script}.py"))["main"](job)
        if Stamp.read(stamp_path) != stamp:
            raise InputError("The config or an input changed while this job ran. Run the workflow again.")
        for name, path in final.items():
            if path.is_dir():
                shutil.rmtree(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(output[name], path)
