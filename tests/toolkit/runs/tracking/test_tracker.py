import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import mlflow
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

import genehive
from genehive.cli import app
from genehive.errors import InputError
from genehive.runs.tracking import Run, Tracker, warm_up
from genehive.runs.tracking.location import resolve_uri
from genehive.runs.tracking.runs import curves_of, metrics_of, name_of, params_of


def runs_in(uri):
    client = mlflow.MlflowClient(uri)
    return client.search_runs([client.get_experiment_by_name("genehive").experiment_id])


@pytest.fixture
def dead_server():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(scope="module")
def untracked(planted, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "run"
    return genehive.select(planted(), "f-test", validate=False, track=False, out=out)


def test_a_selection_is_tracked_by_default_with_a_model_that_loads(planted, monkeypatch):
    data = planted()
    result = genehive.select(data, "mabc", max_evaluations=200, repeats=1, random_state=3)
    uri = resolve_uri(None)
    assert uri.startswith(f"sqlite:///{os.environ['GENEHIVE_HOME']}")
    (run,) = runs_in(uri)
    assert (run.info.run_id, run.info.status) == (result.mlflow_run_id, "FINISHED")
    expected = {"seed": "3", "data_checksum": data.checksum, "search.colony_size": "25"}
    assert expected.items() <= run.data.params.items()
    assert run.data.metrics["held_out.balanced_accuracy"] == result.held_out["balanced_accuracy"]
    (dataset,) = (each.dataset for each in run.inputs.dataset_inputs)
    assert (dataset.name, dataset.digest) == (data.name, data.checksum[:8])
    assert run.data.metrics["optimistic.score"] == result.search["score"]
    curve = mlflow.MlflowClient(uri).get_metric_history(run.info.run_id, "convergence.score")
    assert sorted((point.step, point.value) for point in curve) == [
        (step["candidates"], step["score"]) for step in result.trace
    ]
    logged = mlflow.artifacts.load_dict(f"{run.info.artifact_uri}/result.json")
    assert logged["mlflow_run_id"] == run.info.run_id
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    pd.testing.assert_frame_equal(model.predict(data.X), result.model.predict(data.X))


def test_a_dead_server_loses_nothing_and_the_run_is_logged_later_once(planted, dead_server):
    uri = f"http://me:secret@{dead_server}"
    result = genehive.select(planted(), "f-test", validate=False, tracking_uri=uri)
    assert result.mlflow_run_id is None
    assert "genehive log" in result.tracking
    assert "secret" not in repr(result)
    for _ in range(2):
        assert CliRunner().invoke(app, ["log", str(result.folder)]).exit_code == 0
    (run,) = runs_in(resolve_uri(None))
    assert (
        json.loads((result.folder / "result.json").read_text())["mlflow_run_id"] == run.info.run_id
    )
    history = mlflow.MlflowClient(resolve_uri(None)).get_metric_history(run.info.run_id, "genes")
    assert len(history) == 1


def test_a_damaged_store_or_a_dead_database_is_a_problem_not_an_error(
    untracked, tmp_path, dead_server
):
    (tmp_path / "broken.db").write_text("not a database, but long enough to be read as one" * 9)
    for uri in ("sqlite:///broken.db", f"postgresql+psycopg://me:secret@{dead_server}/runs"):
        with Tracker(uri) as tracker:
            assert tracker.log_run(untracked.folder) is None
        assert "failed" in tracker.problem
        assert "secret" not in tracker.problem


def test_a_store_may_be_oddly_named_and_deleted_between_runs(untracked, tmp_path, monkeypatch):
    home = tmp_path / "my%20runs? é"
    monkeypatch.setenv("GENEHIVE_HOME", str(home))
    for _ in range(2):
        with Tracker() as tracker:
            run_id = tracker.log_run(untracked.folder)
        assert run_id.encode() in (home / "mlflow.db").read_bytes()
        shutil.rmtree(home)


@pytest.mark.parametrize(
    "uri",
    ["localhost:5000", "./mlruns", "file:///runs", "http://", "http://host:port", "sqlite:///"],
)
def test_a_bad_uri_is_refused(uri):
    with pytest.raises(InputError, match="is not a tracking URI"):
        Tracker(uri)


def test_the_option_beats_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///variable.db")
    assert Tracker().uri == f"sqlite:///{tmp_path}/variable.db"
    assert Tracker("sqlite:///option.db").uri == f"sqlite:///{tmp_path}/option.db"


def test_two_commands_start_together_on_a_new_store(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "genehive")  # so that both writers are new

    def log(name):
        with Tracker() as tracker:
            tracker.start(Run(name * 32, name))
            tracker.log(Run(name * 32, name))
            return tracker.experiment()

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(log, "ab")
    assert first is not None
    assert first == second
    assert [run.info.status for run in runs_in(resolve_uri(None))] == ["FINISHED"] * 2


WAITING = """
import os, time
from genehive.runs.tracking import Run, Tracker
with Tracker() as tracker:
    tracker.start(Run("0" * 32, "open"))
    print(tracker.experiment(), flush=True)
    time.sleep(300)
"""

TELEMETRY = """
import os
import mlflow.telemetry.utils
assert mlflow.telemetry.get_telemetry_client() is None
del os.environ["MLFLOW_DISABLE_TELEMETRY"]
assert not mlflow.telemetry.utils.is_telemetry_disabled(), "something else had switched it off"
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_run_open_and_no_process(ending):
    bare = {name: os.environ.get(name, "") for name in ("PATH", "PYTHONPATH", "GENEHIVE_HOME")}
    with subprocess.Popen(
        [sys.executable, "-c", WAITING], stdout=subprocess.PIPE, env=bare
    ) as command:
        command.stdout.readline()
        (writer,) = psutil.Process(command.pid).children()
        environment = writer.environ()
        assert runs_in(resolve_uri(None))[0].info.status == "RUNNING"
        if ending != signal.SIGKILL:
            writer.send_signal(ending)  # as a Windows console or a batch system does
        command.send_signal(ending)
    while writer.is_running() and writer.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.05)
    assert runs_in(resolve_uri(None))[0].info.status == "KILLED"
    if ending == signal.SIGINT:
        # The writer's own environment, in which no variable of pytest or CI stops telemetry.
        subprocess.run([sys.executable, "-c", TELEMETRY], env=environment, check=True)


def test_a_long_curve_is_thinned_and_keeps_its_end():
    curve = curves_of([(step, step / 1000, 5) for step in range(1000)])["convergence.score"]
    assert 30 < len(curve) <= 60
    assert curve[-1] == (999, 0.999)


def test_names_cross_the_pipes_whatever_the_systems_encoding(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "ERβ+")  # so that the writer is new
    run = Run("0" * 32, "ERβ+ à 東京", params={"classes": "ERβ+, ERβ-"})
    with Tracker() as tracker:
        tracker.start(run)
        tracker.log(run)
        experiment = tracker.experiment()
    client = mlflow.MlflowClient(tracker.uri)
    (logged,) = client.search_runs([experiment])
    assert (logged.info.run_name, logged.data.params) == (run.name, run.params)
    client.delete_experiment(experiment)
    with Tracker() as tracker:
        assert tracker.experiment() is None
    assert "ERβ+ was deleted" in tracker.problem


def test_warming_up_writes_nothing_and_serves_the_next_tracker(untracked, tmp_path):
    warm_up()
    with Tracker("sqlite:///other.db") as tracker:
        assert tracker.log_run(untracked.folder)
    assert not (tmp_path / "genehive-home").exists()


def test_a_run_is_nested_by_id_only_where_the_store_has_that_run(untracked):
    with Tracker() as tracker:
        model = tracker.log_run(untracked.folder)
        for name, parent in (("a", model), ("b", "f" * 32)):
            tracker.start(run := Run(name * 32, name, parent_id=parent))
            tracker.log(run)
        assert tracker.experiment()
    tags = {run.info.run_name: run.data.tags for run in runs_in(tracker.uri)}
    assert tags["a"]["mlflow.parentRunId"] == model
    assert "mlflow.parentRunId" not in tags["b"]


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({}, "hive"),
        ({"search": "ga"}, "hive (search=ga)"),
        ({"options": {"search.size": 9}}, "hive (search.size=9)"),
        ({"max_genes": 5, "include": "A,B"}, "hive (include=A,B, max_genes=5)"),
    ],
)
def test_a_changed_method_is_named_as_changed(changes, name):
    method = genehive.compose("hive", **changes).to_dict()
    assert name_of(method) == name
    assert name_of(method | {"name": "mine"}) == "mine"


def test_a_run_says_what_was_tested_and_logs_every_finite_figure():
    outcome = {"kind": "survival", "name": None, "measure": "concordance", "classes": []}
    method = genehive.compose().to_dict()
    params = params_of(method, "x", "0", 0, outcome=outcome, tested=40, folds="0123456789abcdef")
    assert {"outcome": "survival", "tested": 40, "folds": "01234567"}.items() <= params.items()
    held_out = {"concordance": 0.7, "auc": float("nan"), "interval": [0.6, 0.8], "confusion": [[1]]}
    assert metrics_of({"held_out": held_out, "cohorts": {"concordance": 0.5}}) == {
        "held_out.concordance": 0.7,
        "held_out.low": 0.6,
        "held_out.high": 0.8,
        "held_out.across_cohorts": 0.5,
    }
