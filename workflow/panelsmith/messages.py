"""What the library tells its user: refusals, notes for the report, and progress."""

import errno
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, TypeVar

T = TypeVar("T")
PROGRESS_SECONDS = 3.0
_progress_shown = threading.Event()
# Starts the cause of a failure in a log, so that the end of the run can show it again.
FAILURE = "panelsmith stopped"
_REMEDIES: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), " Free some space, and run the same command again."),
    **dict.fromkeys((errno.EACCES, errno.EROFS), " Check its permissions, or work in a folder that you may write to."),
}


class InputError(ValueError):
    """Faults that the user can mend. Each names the place, the cause and the remedy, and is shown with no traceback."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


def failure(error: Exception, study: str | None = None) -> str:
    """A fault in the input or on the disk as a list of problems. Any other is ours, and keeps its traceback."""
    if isinstance(error, OSError) and error.strerror:
        remedy = _REMEDIES.get(error.errno, "")
        error = InputError(f"{error.filename or 'A file'}: {error.strerror}.{remedy}")
    problems = [f"  - {problem}\n" for problem in error.problems] if isinstance(error, InputError) else None
    place = f" in study '{study}'" if study else ""
    return f"{FAILURE}{place}:\n" + "".join(problems or traceback.format_exception(error)).rstrip()


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Start each problem that the block raises with `place`."""
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{place}: {problem}" for problem in error.problems)) from None


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """A refusal inside the block ends the block, and is added to `problems`."""
    try:
        yield
    except InputError as error:
        problems += error.problems


@dataclass(frozen=True)
class Note:
    """A sentence for the log and the report, so it holds no patient id. A warning reaches the report's summary."""

    text: str
    level: Literal["info", "warning"] = "info"

    def of_cohort(self, name: str) -> "Note":
        return Note(f"Cohort '{name}': {self.text}", self.level)


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest of `choices`; empty when none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    longer = sorted((choice for choice in folded if name and choice.startswith(name.casefold())), key=len)
    nearest = longer or get_close_matches(name.casefold(), folded, n=1, cutoff=0.4)
    return f" Did you mean '{folded[nearest[0]]}'?" if nearest else ""


def listing(items: Iterable[object], most: int = 8) -> str:
    """'a, b and c', cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: float, noun: str, plural: str = "") -> str:
    """'1 marker', '1,200 markers'."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def progress(items: Sequence[T], label: str) -> Iterator[T]:
    """Yield `items`, and say how far the loop has come every few seconds. A quick loop stays silent."""
    start = last = time.monotonic()
    for done, item in enumerate(items):
        now = time.monotonic()
        if now - last > PROGRESS_SECONDS and done:
            left = (now - start) * (len(items) - done) / done
            print(f"{label}: {done:,} of {len(items):,}, about {left:.0f} s left", file=sys.stderr, flush=True)
            _progress_shown.set()
            last = now
        yield item


@contextmanager
def heartbeat(label: str) -> Iterator[None]:
    """Say every few seconds that the block is still running, while no loop in it shows its progress."""
    start, ended = time.monotonic(), threading.Event()

    def beat() -> None:
        while not ended.wait(2 * PROGRESS_SECONDS):
            if not _progress_shown.is_set():
                print(f"{label}: still running, {time.monotonic() - start:.0f} s so far", file=sys.stderr, flush=True)
            _progress_shown.clear()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
