"""What the terminal shows when a run ends."""

import sys
import textwrap
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from panelsmith.messages import FAILURE, InputError, failure
from panelsmith.pipeline.outdated import mark_outdated, summary_of
from panelsmith.pipeline.plan import Plan

T = TypeVar("T")
P = ParamSpec("P")
WIDTH = 100


def or_exit(function: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """A refusal ends the run with its message alone. Raised in a Snakefile, it would come with a traceback."""
    try:
        return function(*arguments, **options)
    except (InputError, OSError) as error:
        sys.exit(failure(error))


def show_headlines(plan: Plan) -> None:
    for name, study in plan.studies.items():
        if summary := summary_of(study):
            print(f"\n{name}{' (simulated data)' if summary.simulated else ''}: {summary.verdict}", file=sys.stderr)
            for line in (summary.headline, *(f"Caution: {warning}" for warning in summary.warnings)):
                print(textwrap.fill(line, WIDTH, initial_indent="  ", subsequent_indent="  "), file=sys.stderr)
            print(f"  {(study.path / 'report.html').resolve()}", file=sys.stderr)


def show_failures(plan: Plan, since: float) -> None:
    """The studies that finished, and then each cause that a log has gained `since` the run began."""
    show_headlines(plan)
    causes, failed = {}, {}
    for log in sorted([*plan.path.glob("*/logs/*.log"), *plan.path.glob(".work/*.log")]):
        if log.stat().st_mtime >= since:
            _, found, cause = log.read_text(encoding="utf-8", errors="replace").partition(FAILURE)
            if found:
                causes[found + cause] = log
                failed[log.parents[1].name] = [f"A job failed. The cause is in logs/{log.name}."]
    for cause, log in causes.items():
        print(f"\n{cause}  (from {log})", file=sys.stderr)
    or_exit(mark_outdated, plan, failed)
