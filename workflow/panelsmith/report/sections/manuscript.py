"""For the manuscript: methods, the models, reporting checklists, and what it takes to repeat the run."""

import platform
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version

import pandas as pd

from panelsmith import __version__
from panelsmith.report.blocks import Block, Checklist, Item, Link, Section, Table, section, table, text
from panelsmith.report.lookup import Lookup
from panelsmith.report.sections.equations import model_blocks
from panelsmith.report.sections.methods import fitted_study, methods
from panelsmith.report.templates import ASSETS

_PACKAGES = ("numpy", "numba", "scipy", "pandas", "scikit-learn", "statsmodels", "matplotlib")
_FILES = {"data": "data", "samples": "clinical table", "spectra": "all spectra"}


def manuscript_sections(lookup: Lookup, earlier: Sequence[Section], *, doubted: bool) -> list[Section]:
    """The checklists link to the `earlier` sections."""
    models = (
        "Numbers are rounded here. `model.json` holds them in full, with the values that fill gaps, and scores new "
        "patients."
    )
    if doubted:
        models = f"The headline model was not shown to work, and is given for the record only. {models}"
    texts = [
        section("methods", "Methods", methods(lookup), "Written from the settings of this run, to copy and adapt."),
        section("models", "The saved models", model_blocks(lookup), models),
    ]
    provenance = section("provenance", "Versions, seed and data", [_provenance(lookup)])
    targets = {"answer": "The answer"}
    for each in (*earlier, *texts, provenance):
        if each.blocks:
            targets |= {each.name: each.title} | {b.name: b.title for b in each.blocks if isinstance(b, Table)}
    intro = "The items are in our words, under the guidelines' numbers. Submit the official forms."
    return [*texts, section("checklists", "Reporting checklists", _checklists(lookup, targets), intro), provenance]


def _checklists(lookup: Lookup, targets: Mapping[str, str]) -> Iterator[Checklist]:
    def item(number: str, wanted: str, where: str = "", whole: bool = False) -> Item:
        links = tuple(Link(name, targets[name]) for name in where.split() if name in targets)
        # An item that rests on a section which this study lacks is no longer answered whole.
        return Item(number, wanted, links, whole and bool(links) and links[0].target == where.split()[0])

    guidelines = tomllib.loads((ASSETS / "checklists.toml").read_text(encoding="utf-8"))
    for guideline in guidelines[lookup.study.analysis], guidelines["both"]:
        yield Checklist(guideline["title"], guideline["citation"], tuple(item(*row) for row in guideline["items"]))


def _provenance(lookup: Lookup) -> Block | None:
    frozen = lookup.results.frozen
    software = {"panelsmith": __version__, "Python": platform.python_version()} | {
        name: version(name) for name in _PACKAGES
    }
    rows = [("Software", _versions(software)), ("Seed", str(lookup.study.seed))]
    if lookup.study.model:
        rows.append(("The models were fitted with", f"{_versions(frozen.versions)}; seed {fitted_study(lookup).seed}"))
    sources = {"the training study": frozen.data} if lookup.study.model else {"the study": frozen.data}
    sources |= {f"cohort {name}": hashes for name, hashes in lookup.results.cohort_hashes.items()}
    rows += [
        (f"SHA-256 of {name}: {_FILES[key]}", digest)
        for name, files in sources.items()
        for key, digest in files.items()
    ]
    frame = pd.DataFrame(rows, columns=["what", "value"])
    return table("run", "What this run used", frame, [text("What", "what"), text("Value", "value")], source="")


def _versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in versions.items())
