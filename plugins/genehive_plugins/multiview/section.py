"""What a report shows of a multi-view search: its clusters, their terms, and the markers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.outcomes import Classes
from genehive.report.charts import Axis, Chart, Dots, Plot
from genehive.report.expression import heat_map
from genehive.report.sections import Findings, Section

_MOST_MARKERS = 40
_OBJECTIVES = {
    "snr": "Signal to noise",
    "distance": "Distance between centres",
    "agreement": "Agreement of the views",
}


def section(findings: Findings) -> Section | None:
    result, expression = findings
    if not (multiview := result.details.get("umvmo")):
        return None
    markers = (multiview["markers"] or multiview["recurrent"])[:_MOST_MARKERS]
    symbols = {row["centre"]: row["symbol"] for row in multiview["clusters"]}
    symbols |= {row["gene"]: row["symbol"] for row in markers}
    names = expression.named(symbols) | expression.names
    charts = {"cluster-front": _front(multiview)}
    if markers:
        values = expression.preprocessed([row["gene"] for row in markers])
        groups = expression.dataset.y
        if groups is None:
            numbers = multiview["samples"]["before"]["groups"]
            groups = pd.Series([f"sample cluster {number + 1}" for number in numbers])
        charts["markers"] = heat_map(values.rename(columns=names), groups)
        codes, classes = pd.factorize(groups, sort=True)
        figures = pd.DataFrame(Classes(tuple(classes)).gene_figures(values.to_numpy(), codes))
        markers = [row | own for row, own in zip(markers, figures.to_dict("records"), strict=True)]
    shown = {"multiview": multiview, "markers": markers, "names": names}
    return Section("clusters", "Gene clusters", Path(__file__).with_suffix(".html"), charts, shown)


def _front(multiview: Mapping[str, Any]) -> Chart:
    """Each objective against the number of clusters."""
    front, x = pd.DataFrame(multiview["front"]), Axis("Gene clusters", whole=True)
    plots = [
        Plot([Dots(front["clusters"], front[name], size=5)], x, Axis(_OBJECTIVES[name]), height=190)
        for name in multiview["objectives"]
    ]
    return Chart(plots, wide=len(plots) > 1, columns=len(_OBJECTIVES))
