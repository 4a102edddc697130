"""The one way from values to HTML and XML. Every value is escaped, but for the figures' own SVG."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

ASSETS = Path(__file__).parent / "assets"
_ENVIRONMENT = Environment(
    loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)


def render_text(template: str, **values: object) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def render(template: str, path: Path, **values: object) -> None:
    path.write_text(render_text(template, **values), encoding="utf-8", newline="\n")
