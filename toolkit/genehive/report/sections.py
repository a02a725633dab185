"""A part of a page, as an outcome or a component brings it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from genehive.report.charts import Chart
from genehive.results.genes import Expression
from genehive.results.selection import SelectionRecord


@dataclass(frozen=True)
class Section:
    """``template`` is one of the report's own by name, or the path of a Jinja file.

    It gets the ``values``, the ``result`` and its ``outcome``, and shows each of the ``charts``
    with the macro ``figure`` of ``macros.html``. The heading is written for it.
    """

    anchor: str
    title: str
    template: str | Path
    charts: Mapping[str, Chart] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)


class Tile(NamedTuple):
    """A figure at the head of a page."""

    value: str
    name: str
    note: str


class Findings(NamedTuple):
    """What a component's ``section`` is given: the result, and the values behind it."""

    result: SelectionRecord
    expression: Expression
