"""MLflow's web app with one more page, which sets the browser up and leads to the table of runs.

MLflow keeps its mode, its side panel and a table's columns in the browser, and has no setting for
them: a saved view lasts only until the next page. ``mlflow server --app-name`` loads this module.
"""

import json
from typing import Any

from genehive.runs.tracking.view import table_address, view_state

_PAGE = """<!doctype html><title>genehive</title><script>
try {
  localStorage["mlflow.workflowType_v1"] = '"machine_learning"';
  localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] = "true";
  const table = 'MLflowLocalStorage-1.1-ExperimentPage-["%d"]-ReactComponentState';
  localStorage[table] = JSON.stringify({...JSON.parse(localStorage[table] ?? "{}"), ...%s});
} finally {
  location.replace(%s);
}
</script>"""


def create_app() -> Any:
    """Return the app, in which ``/genehive/1`` opens the experiment 1."""
    from mlflow.server.fastapi_app import app
    from starlette.requests import Request
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    def enter(request: Request) -> HTMLResponse:
        experiment = request.path_params["experiment"]
        table = json.dumps(table_address(experiment))
        return HTMLResponse(_PAGE % (experiment, json.dumps(view_state()), table))

    app.router.routes.insert(0, Route("/genehive/{experiment:int}", enter))
    return app
