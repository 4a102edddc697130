"""Keeps the pages truthful while a run is under way, and after it has failed or was killed."""

import filecmp
import shutil
import sys
from collections.abc import Mapping, Sequence

from panelsmith.names import CALCULATOR, MANUSCRIPT_FILE
from panelsmith.pipeline.plan import Plan, StudyPlan
from panelsmith.pipeline.receipts import read_receipt, revoke, withdraw
from panelsmith.report.index import write_index, write_stopped
from panelsmith.report.summary import Summary
from panelsmith.sources import file_hash
from panelsmith.storage import atomic, load

EARLIER_REPORT = "report-outdated.html"
UNFINISHED = "Its config or files have changed, and the run has not reached its report."


def summary_of(study: StudyPlan) -> Summary | None:
    return load(study.path / "work" / "summary.json", Summary) if study.has_report() else None


def mark_outdated(plan: Plan, causes: Mapping[str, Sequence[str]] = {}) -> None:
    """A page that says so takes the place of each report that is not current, and the index gives no result for it."""
    summaries = []
    for name, study in plan.studies.items():
        problems = study.problems or causes.get(name) or [UNFINISHED]
        _keep_edits(study)
        if not (summary := summary_of(study)):
            _set_report_aside(study, problems)
        summaries.append(summary or Summary.stopped(name, problems, study.study.analysis))
    index = plan.path / "index.html"
    if causes or (index.exists() and not all(summary.finished for summary in summaries)):
        revoke(plan.stamps("index"))
        with atomic(index) as partial:
            write_index(partial, summaries)


def _keep_edits(study: StudyPlan) -> None:
    """The Word file is there to be edited, and any run may replace it. Each edited state is kept once."""
    written = study.path / "work" / "public" / "report" / "share" / MANUSCRIPT_FILE
    for path in study.path / MANUSCRIPT_FILE, study.path / "share" / MANUSCRIPT_FILE:
        if path.is_file() and not (written.is_file() and filecmp.cmp(path, written, shallow=False)):
            kept = study.path / f"{path.stem}-edited-{file_hash(path)[:8]}{path.suffix}"
            if not kept.exists():
                with atomic(kept) as partial:
                    shutil.copy2(path, partial)
                print(f"{study.study.name}: your edits to {path.name} are kept in {kept}.", file=sys.stderr)


def _set_report_aside(study: StudyPlan, problems: Sequence[str]) -> None:
    page, earlier, stamps = study.path / "report.html", study.path / EARLIER_REPORT, study.stamps("report")
    receipt = read_receipt(stamps)
    revoke(stamps)
    withdraw(study.path, {name: each for name, each in receipt.published.items() if name.startswith("share/")})
    for name in CALCULATOR, MANUSCRIPT_FILE:
        (study.path / name).unlink(missing_ok=True)
    if page.exists() and not earlier.exists():
        page.rename(earlier)
    if earlier.exists():
        kept = f"The last report is kept as {EARLIER_REPORT}. It is out of date, as the tables and figures may be."
        with atomic(page) as partial:
            write_stopped(partial, study.study.name, [*problems, kept])
