"""Columns that may give the outcome away. Held-out patients have them too, so no validation can show the fault."""

from collections.abc import Iterator

from panelsmith.messages import listing
from panelsmith.report.results import Results
from panelsmith.report.topic import Topic
from panelsmith.report.verdict import Grounds


def doubts(results: Results, _: Grounds) -> Iterator[str]:
    used = set(results.frozen.models[results.headline].names)
    if names := sorted(used & set(results.table("leaks", "marker")["marker"])):
        yield f"{listing(names, 3)} may give the outcome away"


TOPIC = Topic(lambda _: (), doubts=doubts, shared=("leaks",))
