"""Gathers what the report of a selection shows."""

from pathlib import Path
from typing import Any

import pandas as pd

from genehive.dataset import Dataset
from genehive.models.model import Model
from genehive.report import expression, genes, performance, searching
from genehive.report.methods import methods_text
from genehive.report.page import render, write_page
from genehive.results.selection import SelectionRecord

_GENES_IN_TABLE = 50
_GENES_IN_HEAT_MAP = 40
_GENES_BY_CLASS = 8


def write_report(
    result: SelectionRecord, dataset: Dataset, model: Model | None, folder: Path
) -> None:
    """Write ``report.html`` and ``figures/*.svg`` for a selection on this dataset."""
    write_page(folder, "selection.html", **contents(result, dataset, model))


def notebook_html(result: SelectionRecord) -> str:
    """Return the verdict, the main figures and the panel, as HTML that brings no style sheet."""
    charts = {"scores": performance.scores_chart(result.record)} if result.held_out else {}
    return render("notebook.html", charts, result=result, record=result.record)


def contents(result: SelectionRecord, dataset: Dataset, model: Model | None) -> dict[str, Any]:
    """Return the charts and the other values of ``selection.html``."""
    record, predictions = result.record, result.predictions
    values, unit = genes.comparable_values(dataset)
    panel = result.genes.head(_GENES_IN_TABLE)
    multiview = record["details"].get("umvmo")
    names = genes.display_names(dataset, multiview)
    sample_groups = dataset.y
    if multiview and sample_groups is None:
        numbers = multiview["samples"]["before"]["groups"]
        sample_groups = pd.Series([f"sample cluster {n + 1}" for n in numbers], values.index)

    def named(shown: list[str]) -> pd.DataFrame:
        return values[shown].rename(columns=names)

    charts = {
        "heat-map": expression.heat_map(named(record["panel"][:_GENES_IN_HEAT_MAP]), sample_groups)
    }
    if dataset.y is not None:
        charts["expression"] = expression.by_class(
            named(record["panel"][:_GENES_BY_CLASS]), dataset.y, unit
        )
    validated = {}
    if record["held_out"]:
        classes, called = dataset.classes, predictions[predictions["call"] != ""]
        charts |= performance.charts(record, called, classes)
        validated = {
            "often_wrong": performance.often_wrong(predictions),
            "class_areas": len(classes) > 2 and performance.class_areas(called, classes),
            "plain_brier": performance.plain_brier(len(classes)),
        }
    charts |= searching.charts(record)
    markers = []
    if multiview:
        charts["cluster-front"] = searching.cluster_front(multiview)
        markers = (multiview["markers"] or multiview["recurrent"])[:_GENES_IN_HEAT_MAP]
    if markers:
        shown = [marker["gene"] for marker in markers]
        charts["markers"] = expression.heat_map(named(shown), sample_groups)
        contrasts = genes.contrasts(values[shown], sample_groups)
        markers = [marker | contrast for marker, contrast in zip(markers, contrasts, strict=True)]
    shown = panel["gene"].tolist()
    rows = zip(
        panel.to_dict("records"),
        genes.contrasts(values[shown], dataset.y, dataset.positive_class),
        genes.substitutes(values, shown, record["panel"]),
        strict=True,
    )
    return {
        "charts": charts,
        "result": result,
        "record": record,
        "panel": [gene | contrast | {"substitutes": others} for gene, contrast, others in rows],
        "names": names,
        "unit": unit,
        "in_heat_map": _GENES_IN_HEAT_MAP,
        "by_class": _GENES_BY_CLASS,
        "least_correlation": genes.LEAST_CORRELATION,
        "multiview": multiview,
        "markers": markers,
        **validated,
        **methods_text(record, model, grouped=dataset.groups is not None),
    }
