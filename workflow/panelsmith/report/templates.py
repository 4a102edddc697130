"""The one way from values to HTML. Every value is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render(template: str, path: Path, **values: object) -> None:
    loader = FileSystemLoader(Path(__file__).parent / "assets")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    path.write_text(environment.get_template(template).render(values), encoding="utf-8", newline="\n")
