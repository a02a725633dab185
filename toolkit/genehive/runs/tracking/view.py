"""A saved view for the dashboard, which left to itself shows no parameter and no metric."""

import json
import time

_NAME = "genehive"
_PARAMS = ("method", "data")
_METRICS = ("held_out.balanced_accuracy", "genes", "stability", "optimistic.accuracy", "seconds")

QUERY = f"viewStateShareKey={_NAME}&workflowType=machine_learning"


def experiment_tags() -> dict[str, str]:
    """Return the tags that hold the view, and that mark the experiment as one of training runs."""
    metrics = {f"metrics.`{name}`": max(100, 8 * len(name)) for name in _METRICS}
    columns = [*(f"params.`{name}`" for name in _PARAMS), *metrics]
    state = {
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": metrics,
        "searchFilter": "metrics.genes > 0 and tags.genehive.kind != 'trial'",
        # In any order but by time, the methods of a study are not folded away in its run.
        "orderByKey": "params.`data`",
        "orderByAsc": True,
    }
    view = {"name": _NAME, "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
    return {
        "mlflow.experimentKind": "custom_model_development",
        f"mlflow.sharedViewState.{_NAME}": json.dumps(view),
    }
