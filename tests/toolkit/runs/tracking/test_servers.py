"""Against real servers, which the tests start on loopback."""

import os
import re
import shutil
import socket
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pandas as pd
import psutil
import pytest

import genehive
from genehive.errors import InputError
from genehive.runs.tracking import Run, Tracker
from genehive.runs.tracking.dashboard import dashboard, mlflow_server, wait_for
from genehive.runs.tracking.location import resolve_uri

METHODS = ["f-test", "mrmr"]


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """Of a tracking server that also keeps the artifacts."""
    folder = tmp_path_factory.mktemp("server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with mlflow_server(f"sqlite:///{folder}/server.db", port, folder) as server:
        wait_for(server, port, folder)
        yield port


@contextmanager
def serving(answer):
    """Yield the address of a server that calls ``answer`` with each request."""
    methods = dict.fromkeys(("do_GET", "do_POST", "do_PUT"), answer)
    handler = type("Handler", (BaseHTTPRequestHandler,), methods | {"log_message": print})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_server_receives_a_selection_whole(port, planted, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    data = planted()
    result = genehive.select(data, "f-test", repeats=1)
    fetched = Path(mlflow.artifacts.download_artifacts(run_id=result.mlflow_run_id, dst_path="got"))
    files = [path for path in result.folder.rglob("*") if path.is_file()]
    assert {"report.html", "model.json"} <= {path.name for path in files}
    for path in files:
        assert (fetched / path.relative_to(result.folder)).read_bytes() == path.read_bytes()
    model = mlflow.pyfunc.load_model(f"runs:/{result.mlflow_run_id}/model")
    pd.testing.assert_frame_equal(model.predict(data.X), result.model.predict(data.X))


def test_a_comparison_reaches_a_server_that_was_down_and_is_now_busy(port, planted, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "busy")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        untracked = genehive.compare(planted(), METHODS, tracking_uri=down)
    assert not untracked.failed
    assert untracked.tracking.startswith("none")
    asked = Counter()

    def relay_at_the_second_try(request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        asked[request.path] += 1
        status, reply = (503 if request.command == "POST" else 429), b""
        # The study's run is created although the answer is 503, as when a proxy times out.
        if not asked[request.path] % 2 or (b"run_name" in body and b"parentRunId" not in body):
            server = HTTPConnection("127.0.0.1", port)
            server.request(request.command, request.path, body, dict(request.headers))
            with closing(server), server.getresponse() as response:
                if not asked[request.path] % 2:
                    status, reply = response.status, response.read()
        request.send_response(status)
        request.send_header("Content-Length", len(reply))
        request.end_headers()
        request.wfile.write(reply)

    with serving(relay_at_the_second_try) as busy:
        result = genehive.compare(planted(), METHODS, tracking_uri=busy)
    assert result.record["mlflow_run_id"], result.tracking
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    client, study = mlflow.MlflowClient(), result.record["mlflow_run_id"]
    runs = client.search_runs([client.get_experiment_by_name("busy").experiment_id])
    assert result.record["fits"]["computed"] == 0
    assert [run.info.status for run in runs] == ["FINISHED"] * 3
    parents = {
        run.data.params.get("method"): run.data.tags.get("mlflow.parentRunId") for run in runs
    }
    assert parents == {None: None} | dict.fromkeys(METHODS, study)
    files = {each.path for each in client.list_artifacts(study)}
    assert {"report.html", "table.csv", "result.json"} <= files


def test_a_server_that_trickles_for_ever_is_given_up(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")

    def trickle(request):
        request.send_response(200)
        request.end_headers()
        with suppress(OSError):
            while request.wfile.write(b" "):
                time.sleep(0.1)

    with serving(trickle) as uri, Tracker(uri) as tracker:
        tracker.start(Run("0" * 32, "more than a pipe holds", params={"long": "x" * 1_000_000}))
        assert tracker.experiment() is None
    assert "had not finished answering after 3 s" in tracker.problem


def test_the_dashboard_keeps_its_table_and_leads_to_the_report(planted):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    result = genehive.compare(planted(shift=1), METHODS)
    expected = result.table.set_index("method")["held_out.balanced_accuracy"].to_dict()
    flags = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]

    def check_table():
        cells = page.locator('.ag-cell[col-id="metrics.`held_out.balanced_accuracy`"]')
        playwright.expect(cells).to_have_count(len(METHODS) + 2, timeout=60_000)
        playwright.expect(cells.last).to_be_in_viewport(ratio=1)
        group, *scores, _ = cells.all_text_contents()  # the last row folds the study's own run
        names = page.get_by_role("link", name=re.compile(r"\w on \w")).all_text_contents()
        shown = {name.split()[0]: float(score) for name, score in zip(names, scores, strict=True)}
        assert shown == pytest.approx(expected)
        assert "max" in group

    with dashboard(resolve_uri(None), 0) as (address, server), playwright.sync_playwright() as tool:
        processes = psutil.Process(server.pid).children(recursive=True)
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        browser = tool.chromium.launch(
            executable_path=chromium, args=flags, chromium_sandbox=os.geteuid() != 0
        )
        window = browser.new_context(viewport={"width": 1280, "height": 800})
        window.set_default_timeout(60_000)
        # MLflow's assistant would look for language models on this machine.
        window.route("**/assistant/**", lambda route: route.abort())
        page = window.new_page()
        page.goto(address)
        check_table()
        page.reload()
        check_table()
        page.get_by_role("link", name="mrmr on").click()
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Open the report").click()
        playwright.expect(page.get_by_role("link", name="Model registry")).to_be_visible()
        opened.value.frame_locator("iframe").get_by_text("mrmr").first.wait_for()
        page.go_back()
        check_table()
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
