"""What the terminal shows when a run ends."""

import sys
import textwrap
from collections.abc import Callable
from typing import TypeVar

from panelsmith.messages import FAILURE, InputError, failure
from panelsmith.pipeline.plan import Plan
from panelsmith.report.summary import Summary
from panelsmith.storage import load

T = TypeVar("T")
WIDTH = 100


def or_exit(function: Callable[..., T], *arguments: object) -> T:
    """A refusal ends the run with its message alone. Raised in a Snakefile, it would come with a traceback."""
    try:
        return function(*arguments)
    except InputError as error:
        sys.exit(failure(error))


def show_headlines(plan: Plan, since: float = 0) -> None:
    """Of the studies whose reports are newer than `since`."""
    for name in plan.studies:
        path = plan.results / name / "work" / "summary.json"
        if path.exists() and path.stat().st_mtime >= since:
            summary = load(path, Summary)
            print(f"\n{name}{' (simulated data)' * summary.simulated}: {summary.verdict}", file=sys.stderr)
            for line in (summary.headline, *(f"Caution: {warning}" for warning in summary.warnings)):
                print(textwrap.fill(line, WIDTH, initial_indent="  ", subsequent_indent="  "), file=sys.stderr)
            print(f"  {(plan.results / name / 'report.html').resolve()}", file=sys.stderr)


def show_failures(plan: Plan, since: float) -> None:
    """The studies that finished, and then each cause that a log has gained `since` the run began."""
    show_headlines(plan, since)
    causes = {}
    for log in sorted([*plan.results.glob("*/logs/*.log"), *plan.results.glob(".work/*.log")]):
        if log.stat().st_mtime >= since:
            _, found, cause = log.read_text(encoding="utf-8", errors="replace").partition(FAILURE)
            if found:
                causes[found + cause] = log
    for cause, log in causes.items():
        print(f"\n{cause}  (from {log})", file=sys.stderr)
