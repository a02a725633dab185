"""Gathers what the report of a selection shows."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.components import load_target
from genehive.models.model import Model
from genehive.report import estimate, searching
from genehive.report.charts import Chart
from genehive.report.expression import MOST_SAMPLES_DRAWN, by_class, heat_map
from genehive.report.methods import decision_rule, methods_section, spec_of, stages_of
from genehive.report.outcomes import tiles, view_of
from genehive.report.page import drawn, render, write_page
from genehive.report.sections import Findings, Section, Tile
from genehive.report.stored import has_charts, load_charts
from genehive.report.tone import Tone, tone_of
from genehive.results.genes import Expression
from genehive.results.selection import SelectionRecord
from genehive.results.substitutes import LEAST_CORRELATION
from genehive.results.verdict import verdict

_GENES_IN_TABLE, _GENES_IN_HEAT_MAP, _GENES_BY_CLASS = 50, 40, 8


def write_report(
    result: SelectionRecord,
    expression: Expression,
    model: Model | None,
    folder: Path,
    *,
    figures: Sequence[str] = (),
) -> None:
    """Write ``report.html`` and its figures: as SVG, and in the formats named in ``figures``."""
    findings, steps = Findings(result, expression), expression.steps
    if model:
        steps = (*model.predictor.sample_steps, *model.predictor.gene_steps)
    sections = [
        _panel(findings),
        *_validation(result, expression.dataset.groups),
        _expression(findings),
        *_of_components(findings),
        *_search(result),
        Section("data", "The data", "data.html"),
        methods_section(findings, steps),
    ]
    head = _head(result) | {"has_model": model is not None}
    write_page(folder, "selection.html", result, sections, figures=figures, **head)


def charts_of(result: SelectionRecord) -> dict[str, Chart]:
    """Runs of 0.2.0 stored none, and get those that need no expression values."""
    if has_charts(result.folder):
        return load_charts(result.folder)
    sections = [*_validation(result), *_search(result)]
    return {name: chart for section in sections for name, chart in section.charts.items()}


def notebook_html(result: SelectionRecord) -> str:
    """Return the verdict, the main chart and the panel, as HTML that brings no style sheet."""
    charts = {"scores": estimate.scores_chart(result, result.held_out)} if result.held_out else {}
    return str(render("notebook.html", result, drawn(charts), **_head(result)))


def _head(result: SelectionRecord) -> dict[str, Any]:
    return {"sentences": verdict(result), "tone": _tone(result)} | {
        "tiles": result.held_out and list(_tiles(result, result.held_out))
    }


def _tone(result: SelectionRecord) -> Tone:
    return tone_of(result.outcome, vars(result), result.signal)


def _tiles(result: SelectionRecord, held_out: Mapping[str, Any]) -> Iterator[Tile]:
    yield from tiles(result.outcome, held_out)
    if result.stability is not None:
        note = "1 if every fold chose the same genes, 0 by chance"
        yield Tile(f"{result.stability:.2f}", "stability", note)
    if permutation := result.permutation:
        note = f"from {len(permutation['scores']):,} shuffles"
        yield Tile(f"{permutation['p_value']:.2g}", "p-value", note)


def _panel(findings: Findings) -> Section:
    result, expression = findings
    rows = result.genes.head(_GENES_IN_TABLE).to_dict("records")
    values = {
        "genes": list(zip(rows, expression.substitutes, strict=False)),
        "columns": set(result.genes.dropna(axis=1, how="all")),
        "names": expression.names,
        "relative": expression.relative,
        "least_correlation": LEAST_CORRELATION,
        "tone": _tone(result),
    }
    return Section("panel", "The panel", "panel.html", values=values)


def _validation(result: SelectionRecord, groups: pd.Series | None = None) -> list[Section]:
    if not (held_out := result.held_out):
        return []
    predictions = result.predictions
    if groups is not None:
        predictions = predictions.assign(patient=predictions["sample"].map(groups))
    charts = estimate.charts(result, held_out)
    values = {"rule": decision_rule(result.method)}
    return [
        Section("performance", "The validation", "estimate.html", charts, values),
        *view_of(result.outcome).sections(result.outcome, held_out, predictions),
    ]


def _expression(findings: Findings) -> Section:
    result, expression = findings
    is_reference = (result.genes["role"] == "reference").to_numpy()
    labels = [
        f"{'ref. ' if reference else ''}{expression.names.get(gene, gene)}"
        for gene, reference in zip(result.panel, is_reference, strict=True)
    ]
    seen, classes = expression.seen.set_axis(labels, axis=1), expression.dataset.y
    charts = {"heat-map": heat_map(seen.iloc[:, :_GENES_IN_HEAT_MAP], classes)}
    if classes is not None and not is_reference.all():
        markers = expression.alone.set_axis(labels, axis=1).loc[:, ~is_reference]
        charts["expression"] = by_class(markers.iloc[:, :_GENES_BY_CLASS], classes)
    shown = {
        "references": is_reference.sum(),
        "relative": expression.relative,
        "in_heat_map": _GENES_IN_HEAT_MAP,
        "by_class": _GENES_BY_CLASS,
        "most_samples": MOST_SAMPLES_DRAWN,
    }
    return Section("expression", "Expression", "expression.html", charts, shown)


def _of_components(findings: Findings) -> Iterator[Section]:
    for kind, stage in stages_of(findings.result.method):
        spec = spec_of(kind, stage["name"])
        if spec and spec.section and (section := load_target(spec.section)(findings)):
            yield section


def _search(result: SelectionRecord) -> Iterator[Section]:
    if result.search:
        yield Section(
            "search", "The search", "search.html", searching.charts(result, result.search)
        )
