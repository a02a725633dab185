"""A result as a page. Matplotlib and Jinja are imported only when one is made."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genehive.dataset import Dataset
    from genehive.results.result import Result


def write_report(result: Result, dataset: Dataset, folder: Path) -> None:
    """Write ``report.html`` and ``figures/*.svg`` for a selection on this dataset."""
    from genehive.report.page import write_page
    from genehive.report.selection import contents

    write_page(Path(folder), "selection.html", **contents(result, dataset))


def notebook_html(result: Result) -> str:
    """Return the verdict, the main figures and the panel, as HTML that brings no style sheet."""
    from genehive.report.page import render
    from genehive.report.performance import scores_chart

    charts = {"scores": scores_chart(result.record)} if result.record["held_out"] else {}
    return render("notebook.html", charts, result=result, record=result.record)
