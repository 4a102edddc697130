"""Runs and jobs are processes of their own here, each of which lives until its input ends or it is killed."""

import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from panelsmith.pipeline import lock
from panelsmith.sources import PACKAGE

PROCESS = """
import errno, os, sys
from panelsmith.pipeline import lock
lock.BEAT_SECONDS = 0.1
{setup}
try:
    lock.{function}()
except ValueError as error:
    sys.exit(str(error))
print(os.environ[lock.RUN_ID], flush=True)
sys.stdin.read()
"""
LOCKS_OF_ITS_OWN = "lock.socket.gethostname = lambda: 'other'; lock.fcntl.flock = lambda *_: None"
NO_LOCKS = "def flock(*_): raise OSError(errno.ENOSYS, '')\nlock.fcntl.flock = flock"


@pytest.fixture
def start(tmp_path):
    def process(function, setup="", **variables):
        command = [sys.executable, "-c", PROCESS.format(function=function, setup=setup)]
        environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | variables
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment, text=True, **pipes))
        stack.callback(started.kill)
        return started

    with ExitStack() as stack:
        yield process


@pytest.fixture
def snakemakes_lock(tmp_path):
    path = tmp_path / ".snakemake/locks/0.output.lock"
    path.parent.mkdir(parents=True)
    path.touch()
    return path


def kill(process):
    process.kill()
    process.wait()


@pytest.mark.parametrize(
    ("there", "here"), [("", ""), (LOCKS_OF_ITS_OWN, ""), (NO_LOCKS, NO_LOCKS)], ids=["local", "remote", "no locks"]
)
def test_a_live_run_locks_others_out_and_a_killed_one_does_not(start, snakemakes_lock, there, here):
    first = start("lock_run", there)
    first.stdout.readline()
    assert "Another run is using" in start("lock_run", here).communicate()[0]
    assert snakemakes_lock.exists()
    kill(first)
    again = start("lock_run", here)
    again.communicate()
    assert again.returncode == 0
    assert not snakemakes_lock.exists()


def test_a_lock_that_no_killed_run_of_ours_left_is_kept(start, snakemakes_lock):
    for _ in range(2):
        start("lock_run").communicate()
    assert snakemakes_lock.exists()


def test_a_killed_run_s_jobs_are_waited_for_if_at_work_and_give_up_if_still_queued(start):
    first = start("lock_run")
    of_first = {lock.RUN_ID: first.stdout.readline().strip()}
    job = start("join_run", **of_first)
    job.stdout.readline()
    kill(first)
    second = start("lock_run")
    assert "Waiting for the jobs" in second.stdout.readline()
    assert "A later run has taken over" in start("join_run", **of_first).communicate()[0]
    job.communicate()
    second.communicate()
    assert second.returncode == 0
