"""What a script is handed, and how it is run."""

import json
import runpy
import shutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from panelsmith.config.study import AnyStudy, DiagnosisStudy, PrognosisStudy, restricted
from panelsmith.messages import Note, failure, heartbeat
from panelsmith.pipeline.lock import join_run, refuse_if_superseded
from panelsmith.pipeline.receipts import Receipt, checksums, publish, read_receipt, revoke, write_receipt
from panelsmith.pipeline.stamps import Stamp, unchanged
from panelsmith.pipeline.tasks import Task

# The name of an output folder whose files are moved into the study's results.
PUBLIC = "public"
# The name of an input of files for the user. One that drops out of it, as its cohort has, is removed.
PATIENT_TABLES = "patient_tables"


@dataclass(frozen=True)
class Job:
    """`output` paths are temporary. They take their real names once the script has ended well.

    `folder` holds the study's results.
    """

    rule: str
    stamp: Stamp
    folder: Path
    inputs: Mapping[str, list[Path]]
    output: Mapping[str, Path]
    threads: int = 1

    def input(self, name: str) -> Path:
        [path] = self.inputs[name]
        return path

    @property
    def task(self) -> Task:
        return self.stamp.task

    @cached_property
    def study(self) -> AnyStudy:
        return restricted(self.stamp.settings)

    @property
    def diagnosis(self) -> DiagnosisStudy:
        return cast(DiagnosisStudy, self.study)

    @property
    def prognosis(self) -> PrognosisStudy:
        return cast(PrognosisStudy, self.study)

    @property
    def label(self) -> str:
        """For progress lines, such as 'serum: select 0.4'."""
        work = " ".join([self.rule, *self.task.wildcards.values()])
        return f"{name}: {work}" if (name := self.stamp.settings.get("name")) else work

    def tell(self, notes: Iterable[Note]) -> None:
        """In the log and on the terminal."""
        for note in notes:
            print(f"{self.study.name}: {note.text}", file=sys.stderr)


def run(script: Path, description: str) -> int:
    """Run the job that a rule describes as JSON: its study, its threads, and its named inputs and outputs."""
    given = json.loads(description)
    inputs = {name: [Path(path) for path in ([p] if isinstance(p, str) else p)] for name, p in given["input"].items()}
    try:
        join_run()
        _run(script, inputs, {name: Path(path) for name, path in given["output"].items()}, given["threads"])
    except Exception as error:
        print(failure(error, given["study"]), file=sys.stderr)
        return 1
    return 0


def _run(script: Path, inputs: Mapping[str, list[Path]], final: Mapping[str, Path], threads: int) -> None:
    [path] = inputs["stamp"]
    stamp, stamps, work, folder = Stamp.read(path), path.parent, path.parents[2], path.parents[3]
    revoke(stamps)
    for leftover in stamps.glob(".partial-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    with TemporaryDirectory(prefix=".partial-", dir=stamps) as scratch:
        output = {name: Path(scratch, name + path.suffix) for name, path in final.items()}
        job = Job(script.stem, stamp, folder, inputs, output, threads)
        with heartbeat(job.label), unchanged(stamp.opens):
            runpy.run_path(str(script))["main"](job)
        refuse_if_superseded()
        for name, target in final.items():
            if target.is_dir():
                shutil.rmtree(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(output[name], target)
    published = publish(final.get(PUBLIC), folder, read_receipt(stamps).published, inputs.get(PATIENT_TABLES, ()))
    kept = checksums(folder, [target for target in final.values() if target.is_relative_to(work)])
    for other in set(stamps.glob("?" * len(path.stem) + ".json")) - {path}:
        other.unlink(missing_ok=True)
    write_receipt(stamps, Receipt(stamp.digest, kept, published))
