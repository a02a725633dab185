"""Against real servers, which the tests start on loopback."""

import os
import shutil
import socket

import mlflow
import psutil
import pytest

import genehive
from genehive.errors import InputError
from genehive.runs.tracking.dashboard import dashboard, mlflow_server, wait_for
from genehive.runs.tracking.location import resolve_uri

METHODS = ["f-test", "mrmr"]


def test_a_comparison_reaches_a_server_that_was_down_at_first(planted, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    uri = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    untracked = genehive.compare(planted(), METHODS)
    assert not untracked.failed
    assert untracked.tracking.startswith("none")
    with mlflow_server(f"sqlite:///{tmp_path}/server.db", port, tmp_path) as server:
        wait_for(server, port, tmp_path)
        result = genehive.compare(planted(), METHODS)
        client = mlflow.MlflowClient(uri)
        runs = client.search_runs([client.get_experiment_by_name("genehive").experiment_id])
        files = [each.path for each in client.list_artifacts(result.record["mlflow_run_id"])]
    assert result.record["fits"]["computed"] == 0
    assert [run.info.status for run in runs] == ["FINISHED"] * 3
    parents = {
        run.data.params.get("method"): run.data.tags.get("mlflow.parentRunId") for run in runs
    }
    assert parents == {None: None} | dict.fromkeys(METHODS, result.record["mlflow_run_id"])
    assert {"report.html", "table.csv", "result.json"} <= set(files)


def test_the_dashboard_shows_the_methods_side_by_side(planted):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    result = genehive.compare(planted(shift=1), METHODS)
    flags = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with dashboard(resolve_uri(None), 0) as (address, server), playwright.sync_playwright() as tool:
        processes = psutil.Process(server.pid).children(recursive=True)
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        browser = tool.chromium.launch(
            executable_path=chromium, args=flags, chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page(viewport={"width": 2000, "height": 800})
        # MLflow's assistant would look for language models on this machine.
        page.route("**/assistant/**", lambda route: route.abort())
        page.goto(address)
        cells = page.locator('.ag-cell[col-id="metrics.`held_out.balanced_accuracy`"]')
        playwright.expect(cells).to_have_count(2, timeout=120_000)
        scores = [float(text) for text in cells.all_text_contents()]
        names = page.locator('.ag-cell[col-id="params.`method`"]').all_text_contents()
    expected = result.table.set_index("method")["held_out.balanced_accuracy"].to_dict()
    assert dict(zip(names, scores, strict=True)) == pytest.approx(expected)
    assert not any(process.is_running() for process in processes)


def test_the_dashboard_refuses_a_missing_store_and_a_taken_port(tmp_path):
    with pytest.raises(InputError, match="Nothing is tracked"), dashboard(resolve_uri(None), 0):
        pass
    (tmp_path / "runs.db").touch()
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match="Cannot listen"),
        dashboard(resolve_uri("sqlite:///runs.db"), taken.getsockname()[1]),
    ):
        pass
