"""The table that the dashboard opens on. Left to itself, MLflow shows no parameter or metric."""

import json
from typing import Any

_NAME = "genehive"
VIEW_TAG = f"mlflow.sharedViewState.{_NAME}"

# Runs that agree in these were tested on the same samples for the same outcome, in the same folds.
_ALIKE = ("data", "outcome", "tested", "folds", "data_checksum")
# In pixels, to fit a window of 1280. A metric that no run has gets no column.
_WIDTHS = {
    "attributes.`Run Name`": 390,
    "runDateAndNestInfo": 135,
    "metrics.`genes`": 80,
    "metrics.`held_out.balanced_accuracy`": 195,
    "metrics.`held_out.concordance`": 150,
    "metrics.`stability`": 80,
}


def view_state() -> dict[str, Any]:
    """Return the table's columns, filter and grouping."""
    return {
        "selectedColumns": [name for name in _WIDTHS if name.startswith("metrics")],
        "columnOrder": list(_WIDTHS),
        "columnWidths": _WIDTHS,
        "searchFilter": "metrics.genes > 0 and tags.genehive.kind != 'trial'",
        "groupBy": {
            "aggregateFunction": "max",
            "groupByKeys": [{"mode": "param", "groupByData": name} for name in _ALIKE],
        },
    }


def experiment_tags() -> dict[str, str]:
    """Return the tags that hold the view, and that mark the experiment as one of training runs."""
    view = {"name": _NAME, "createdAt": 0, "state": json.dumps(view_state())}
    return {"mlflow.experimentKind": "custom_model_development", VIEW_TAG: json.dumps(view)}


def table_address(experiment: int) -> str:
    """Return where a server shows an experiment's runs."""
    return f"/#/experiments/{experiment}/runs?workflowType=machine_learning"


def report_link(experiment: str, study: str) -> str:
    """Return Markdown that leads from a nested run to the report of its study."""
    page = f"#/experiments/{experiment}/runs/{study}/artifacts/report.html"
    return f"[Open the report of this study]({page})"
