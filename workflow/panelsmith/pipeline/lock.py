"""One run at a time in a working folder, by a lock that ends with its holder however that ends.

Snakemake's own lock outlives a kill, and is taken only after planning has touched a live run's stamps. Jobs can
outlive a killed run too. The next run waits for those that are at work, and those still in a queue give up.
"""

import atexit
import fcntl
import os
import shutil
import socket
import sys
import threading
import time
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from panelsmith.messages import InputError

# Beside Snakemake's locks, so that the two are removed together.
FOLDER = Path(".snakemake")
RUN, JOBS = FOLDER / "panelsmith-run", FOLDER / "panelsmith-jobs"
# Tells each job which run started it.
RUN_ID = "PANELSMITH_RUN"
BEAT_SECONDS, MISSED_BEATS = 2.0, 5


class _Record(NamedTuple):
    """Of the latest run. `host` is cleared when the run ends of itself."""

    run: str = ""
    host: str = ""


@cache
def lock_run() -> None:
    """For the main process, which holds the lock until it ends."""
    FOLDER.mkdir(exist_ok=True)
    descriptor = os.open(RUN, os.O_RDWR | os.O_CREAT, 0o666)
    locked = _lock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    last, host = _read(), socket.gethostname()
    # A cluster's file system may keep each machine's locks to itself, or have none.
    in_doubt = last.host and (locked is None or last.host != host)
    if locked is False or (in_doubt and _is_beating()):
        raise InputError(
            f"Another run is using {Path.cwd()}, on {last.host or host}. Let it end, or stop it, and then run again."
        )
    if last.host:
        shutil.rmtree(FOLDER / "locks", ignore_errors=True)
    os.environ[RUN_ID] = run = uuid.uuid4().hex
    _write(descriptor, _Record(run, host))
    atexit.register(_write, descriptor, _Record(run))
    threading.Thread(target=_beat, args=[descriptor], daemon=True).start()
    _wait_for_jobs()


def join_run() -> None:
    """For a job, before it touches a file. No later run starts until this process has ended."""
    if RUN_ID in os.environ and RUN.exists():
        _lock(os.open(JOBS, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH)
        refuse_if_superseded()


def refuse_if_superseded() -> None:
    if RUN_ID in os.environ and _read().run not in ("", os.environ[RUN_ID]):
        raise InputError("This job belongs to a run that was stopped. A later run has taken over its work.")


def _wait_for_jobs() -> None:
    with JOBS.open("ab") as file:
        if _lock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB) is False:
            print("Waiting for the jobs that a stopped run left running.", file=sys.stderr, flush=True)
            _lock(file.fileno(), fcntl.LOCK_EX)


def _lock(descriptor: int, mode: int) -> bool | None:
    """Whether the lock was free; None where the file system has no locks."""
    try:
        fcntl.flock(descriptor, mode)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True


def _beat(descriptor: int) -> None:
    while True:
        time.sleep(BEAT_SECONDS)
        with suppress(OSError):
            os.utime(descriptor)


def _is_beating() -> bool:
    """By watching, since machines' clocks differ. NFS gives a file's present time only when it is opened."""
    print("Checking whether the last run in this folder is still alive.", file=sys.stderr, flush=True)
    times = set()
    for _ in range(MISSED_BEATS + 1):
        with RUN.open("rb") as file:
            times.add(os.fstat(file.fileno()).st_mtime_ns)
        if len(times) > 1:
            return True
        time.sleep(BEAT_SECONDS)
    return False


def _read() -> _Record:
    with suppress(FileNotFoundError):
        return _Record(*RUN.read_text(encoding="utf-8", errors="replace").split()[:2])
    return _Record()


def _write(descriptor: int, record: _Record) -> None:
    """In place, since the lock is on this very file."""
    os.ftruncate(descriptor, os.pwrite(descriptor, " ".join(record).encode(), 0))
    os.fsync(descriptor)
