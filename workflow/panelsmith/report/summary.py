"""A study's answer in brief, for the index page and the terminal. Every run imports this, so it imports nothing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """`verdict` is a few words, `headline` a sentence with the figure and its interval. Both are plain text."""

    name: str
    analysis: str
    simulated: bool
    verdict: str
    headline: str
    warnings: tuple[str, ...]
