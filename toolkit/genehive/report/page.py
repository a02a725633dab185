"""Fills the templates. Every value is escaped, and a page needs no script and no other file."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from genehive.errors import counted, printable

_UNDEFINED = "\N{EN DASH}"


def render(template: str, charts: Mapping[str, str], **context: Any) -> str:
    """Fill a template. ``charts`` maps names to SVG, for the ``figure`` macro."""
    images = {
        name: f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        for name, svg in charts.items()
    }
    return _environment().get_template(template).render(charts=images, **context)


def write_page(folder: Path, template: str, charts: Mapping[str, str], **context: Any) -> None:
    """Write ``report.html``, and each chart as ``figures/NAME.svg``."""
    (folder / "figures").mkdir(exist_ok=True)
    for name, svg in charts.items():
        (folder / "figures" / f"{name}.svg").write_text(svg, encoding="utf-8")
    (folder / "report.html").write_text(render(template, charts, **context), encoding="utf-8")


def number(value: float | None, form: str = ".2f") -> str:
    """Format a number that may be undefined."""
    return _UNDEFINED if value is None or value != value else format(value, form)


def percent(share: float | None, digits: int = 0) -> str:
    return number(share, f".{digits}%")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(number=number, percent=percent, counted=counted)
    return environment
