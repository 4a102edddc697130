"""What the manuscript needs of all topics together: the methods text, checklists, and what repeats the run."""

import platform
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

import pandas as pd

from panelsmith import __version__
from panelsmith.report.blocks import Block, Checklist, Item, Link, Prose, Section, Table, section, table
from panelsmith.report.columns import text
from panelsmith.report.results import Results
from panelsmith.report.templates import ASSETS
from panelsmith.report.topic import Paragraph
from panelsmith.report.topics.registry import topics

_PACKAGES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "statsmodels", "lifelines", "matplotlib")
CHECKLISTS = "The items are in our words, under the guidelines' numbers. Submit the official forms."
_FILES = {"data": "data", "samples": "clinical table", "spectra": "all spectra"}


def methods_section(results: Results) -> Section:
    said = dict.fromkeys(sentence for topic in topics() for sentence in topic.sentences(results))
    texts = {paragraph.value: " ".join(text for place, text in said if place is paragraph) for paragraph in Paragraph}
    intro = "Written from the settings of this run, to copy and adapt."
    return section("methods", "Methods", (Prose(text, lead) for lead, text in texts.items() if text), intro)


def closing_sections(results: Results, earlier: Sequence[Section]) -> list[Section]:
    """The checklists link to the `earlier` sections."""
    provenance = section("provenance", "Versions, seed and data", [_provenance(results)])
    targets = {"answer": "The answer"}
    for each in (*earlier, provenance):
        if each.blocks:
            targets |= {each.name: each.title} | {b.name: b.title for b in each.blocks if isinstance(b, Table)}
    return [section("checklists", "Reporting checklists", _checklists(results, targets), CHECKLISTS), provenance]


def _checklists(results: Results, targets: Mapping[str, str]) -> Iterator[Checklist]:
    def item(number: str, wanted: str, where: str = "", whole: bool = False) -> Item:
        links = tuple(Link(name, targets[name]) for name in where.split() if name in targets)
        # An item that rests on a section which this study lacks is no longer answered whole.
        return Item(number, wanted, links, whole and bool(links) and links[0].target == where.split()[0])

    guidelines = tomllib.loads((ASSETS / "checklists.toml").read_text(encoding="utf-8"))
    for guideline in guidelines[results.study.analysis], guidelines["both"]:
        yield Checklist(guideline["title"], guideline["citation"], tuple(item(*row) for row in guideline["items"]))


def _provenance(results: Results) -> Block | None:
    frozen = results.frozen
    software = {"panelsmith": __version__, "Python": platform.python_version()}
    software |= {name: version(name) for name in _PACKAGES}
    rows = [("Software", _versions(software)), ("Seed", str(results.study.seed))]
    if results.study.model:
        rows.append(("The models were fitted with", f"{_versions(frozen.versions)}; seed {results.fitted_study.seed}"))
    sources = {"the training study" if results.study.model else "the study": frozen.data}
    sources |= {f"cohort {name}": hashes for name, hashes in results.cohort_hashes.items()}
    rows += [
        (f"SHA-256 of {name}: {_FILES.get(key, key)}", digest)
        for name, files in sources.items()
        for key, digest in files.items()
    ]
    frame, columns = pd.DataFrame(rows, columns=["what", "value"]), [text("What", "what"), text("Value", "value")]
    return table("run", "What this run used", frame, columns, source="", folded=True)


def _versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in versions.items())
