"""A study's answer in brief, for the index page and the terminal. Every run imports this, so it imports nothing."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """`verdict` is a few words, `headline` a sentence with the estimate and its interval. Both are plain text.

    A study that is not `finished` has no result to link to, and its `warnings` are the causes.
    """

    name: str
    analysis: str
    simulated: bool
    verdict: str
    headline: str
    warnings: tuple[str, ...]
    finished: bool = True

    @classmethod
    def stopped(cls, name: str, problems: Iterable[str], analysis: str = "") -> "Summary":
        """Of a study that failed, or was refused."""
        headline = "It has no current result. Mend what stopped it, and run it again."
        return cls(name, analysis, False, "The study did not finish", headline, tuple(problems), finished=False)
