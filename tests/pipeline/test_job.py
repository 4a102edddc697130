"""How a job is run, with a script that copies the user's file."""

import errno
import json

import pytest

from panelsmith.pipeline.job import run
from panelsmith.pipeline.plan import Folder
from panelsmith.pipeline.stamps import Stamp, hashes_of
from panelsmith.sources import file_hash

COPY = """
from pathlib import Path
def main(job):
    [path] = map(Path, job.stamp.opens)
    job.output["copy"].write_text(path.read_text())
    (job.output["public"] / "figures").mkdir(parents=True)
    for name in path.read_text().split():
        (job.output["public"] / "figures" / name).write_text("ours")
    {then}
"""


class Bench:
    def __init__(self, path):
        self.data, self.script = path / "data.txt", path / "copy.py"
        self.folder = Folder(path / "study", path / "study/work/stamps")
        self.copy, self.figures = path / "study/work/copy.txt", path / "study/figures"

    def plan(self, text):
        self.data.write_text(text)
        file_hash.cache_clear()
        self.stamp = Stamp((), opens=hashes_of([self.data]))
        self.folder.refresh("copy", self.stamp)
        file_hash.cache_clear()
        return self.folder.stamp_path("copy", self.stamp).read_bytes()

    def run(self, then="pass"):
        self.script.write_text(COPY.format(then=then))
        output = {"copy": str(self.copy), "public": str(self.copy.with_name("public"))}
        stamp = str(self.folder.stamp_path("copy", self.stamp))
        described = {"study": "study", "threads": 1, "input": {"stamp": stamp}, "output": output}
        return run(self.script, json.dumps(described))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def test_a_file_saved_after_planning_is_not_analysed_under_the_old_hash(bench, capsys):
    bench.plan("a")
    bench.data.write_text("b")
    assert bench.run() == 1
    assert "data.txt changed after this run began" in capsys.readouterr().err
    assert not bench.copy.exists()


def test_nor_is_one_that_is_replaced_while_it_is_read(bench):
    bench.plan("a")
    assert bench.run("path.with_name('new').write_text('a'); path.with_name('new').replace(path)") == 1
    assert not bench.copy.exists()


def test_only_our_own_untouched_files_are_removed(bench):
    bench.plan("kept outdated edited")
    assert bench.run() == 0
    (bench.figures / "mine").write_text("theirs")
    (bench.figures / "edited").write_text("theirs")
    bench.plan("kept")
    assert bench.run() == 0
    assert sorted(path.name for path in bench.figures.iterdir()) == ["edited", "kept", "mine"]


def test_a_table_is_stored_once_and_made_again_when_it_is_deleted(bench):
    first = bench.plan("a.tsv")
    bench.run()
    assert list(bench.folder.path.rglob("a.tsv")) == [bench.figures / "a.tsv"]
    assert bench.plan("a.tsv") == first
    (bench.figures / "a.tsv").unlink()
    assert bench.plan("a.tsv") != first


def test_planning_another_config_leaves_a_finished_job_finished(bench):
    first = bench.plan("a")
    bench.run()
    bench.plan("b")
    assert bench.plan("a") == first


@pytest.mark.parametrize("damaged", ["work/copy.txt", "work/public/figures/a.svg", "work/stamps/copy/*.json"])
@pytest.mark.parametrize("content", ["", "[{"])
def test_a_damaged_file_makes_the_job_run_again(bench, damaged, content):
    first = bench.plan("a.svg")
    bench.run()
    for path in bench.folder.path.glob(damaged):
        path.write_text(content)
    assert bench.plan("a.svg") != first
    assert bench.run() == 0
    assert bench.folder.is_done("copy", bench.stamp)


def test_a_full_disk_gets_a_remedy(bench, capsys):
    bench.plan("a")
    assert bench.run(f"raise OSError({errno.ENOSPC}, 'No space left on device')") == 1
    said = capsys.readouterr().err
    assert "Free some space" in said
    assert "Traceback" not in said
