"""Fills the templates. Every value is escaped, and a page needs no script and no other file."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from genehive.errors import counted, listing, printable
from genehive.report.charts import Chart
from genehive.report.sections import Section
from genehive.report.stored import save_charts
from genehive.report.svg import PHONE, to_svg
from genehive.results.record import Record

_UNDEFINED = "\N{EN DASH}"


class _Picture(NamedTuple):
    """A chart as addresses that hold it whole."""

    usual: str
    phone: str


def render(template: str | Path, result: Record, svgs: Mapping[str, Any], **values: Any) -> Markup:
    """Fill a template. ``svgs`` is what ``drawn`` returns."""
    environment = _environment()
    if isinstance(template, Path):
        filled = environment.from_string(template.read_text(encoding="utf-8"))
    else:
        filled = environment.get_template(template)
    pictures = {name: _Picture(*map(_address, pair)) for name, pair in svgs.items()}
    return Markup(filled.render(result=result, outcome=result.outcome, charts=pictures, **values))


def drawn(charts: Mapping[str, Chart]) -> dict[str, tuple[str, str]]:
    """Draw each chart at its own width, and at a phone's."""
    return {name: (to_svg(chart), to_svg(chart, PHONE)) for name, chart in charts.items()}


def write_page(
    folder: Path,
    template: str,
    result: Record,
    sections: Sequence[Section],
    *,
    figures: Sequence[str] = (),
    **values: Any,
) -> None:
    """Write ``report.html``, and each chart to ``figures`` as SVG and in any further formats."""
    (files := folder / "figures").mkdir(exist_ok=True)
    charts, parts = dict[str, Chart](), []
    for section in sections:
        svgs = drawn(section.charts)
        for name, (svg, _) in svgs.items():
            (files / f"{name}.svg").write_text(svg, encoding="utf-8")
        parts.append((section, render(section.template, result, svgs, **section.values)))
        charts |= section.charts
    page = render(template, result, {}, sections=parts, formats=["svg", *figures], **values)
    (folder / "report.html").write_text(page, encoding="utf-8")
    save_charts(charts, folder)
    if figures:
        from genehive.report.figures import save_figures

        save_figures(charts, files, figures)


def number(value: float | None, form: str = ".2f") -> str:
    """Format a number that may be undefined."""
    return _UNDEFINED if value is None or value != value else format(value, form)


def percent(share: float | None, digits: int = 0) -> str:
    return number(share, f".{digits}%")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def css_text(text: str) -> str:
    """Quote a text for a style sheet, whatever it holds."""
    return "'" + re.sub(r"[^\w ]", lambda found: f"\\{ord(found[0]):06x} ", text) + "'"


def _address(svg: str) -> Markup:
    return Markup(f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    filters = (number, percent, capital, css_text, counted, listing)
    environment.filters.update({each.__name__: each for each in filters})
    return environment
