"""The docs' links lead somewhere, and the tutorials work as they are written."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import docx
import pytest
import yaml

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))


def anchors(page):
    """As GitHub names a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    named = [
        (source, ROOT / path, anchor)
        for source in ROOT.glob("workflow/**/*.py")
        for path, anchor in re.findall(r"(docs/[\w-]+\.md)#?([\w-]*)", source.read_text(encoding="utf-8"))
    ]
    linked = [(page, page.parent / (path or page.name), anchor) for page in PAGES for path, anchor in links(page)]
    broken = [
        f"{source.name}: {target.name}#{anchor}"
        for source, target, anchor in named + linked
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert linked
    assert not broken


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= {path for path, _ in links(ROOT / "README.md")}


@pytest.mark.parametrize("analysis", ["diagnosis", "prognosis"])
def test_a_tutorial_gives_what_it_shows(analysis, tmp_path):
    """`sh` blocks are run, a `yaml` block is the edited config, and a `text` block is part of what was printed."""
    text = (ROOT / f"docs/tutorial-{analysis}.md").read_text(encoding="utf-8")
    folder, printed = tmp_path / "panelsmith", []
    folder.mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    for language, block in FENCED.findall(text):
        if language == "sh":
            done = subprocess.run(["sh", "-ec", block + "pwd"], cwd=folder, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr[-6000:]
            folder, printed = Path(done.stdout.splitlines()[-1]), (done.stdout + done.stderr).splitlines()
        elif language == "yaml":
            [proposed], [shown] = (
                yaml.safe_load(each)["studies"] for each in ((folder / "config.yaml").read_text(), block)
            )
            # The reader only adds settings, and chooses the horizon.
            proposed["outcome"].pop("horizon", None)
            assert proposed.pop("outcome").items() <= shown["outcome"].items()
            assert proposed.items() <= shown.items()
            (folder / "config.yaml").write_text(block)
        else:
            assert set(block.splitlines()) <= set(printed), printed

    assert all((folder / path).exists() for path in re.findall(r"`(results/[^`]+)`", text))
    [manuscript] = folder.glob("results/*/manuscript.docx")
    written = estimates(" ".join(paragraph.text for paragraph in docx.Document(manuscript).paragraphs))
    quoted = estimates(" ".join(re.findall(r"^> (.*)", text, re.MULTILINE)))
    assert quoted
    assert quoted <= written


def estimates(text):
    return set(re.findall(r"([\d.]+)\s\((?:95%\sCI\s)?([\d.]+)\sto\s([\d.]+)", text))
