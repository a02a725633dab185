import json
import os
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.contracts import Training
from genehive.errors import InputError
from genehive.runs import workers as parallel
from genehive.runs.jobs import Crash, Job
from genehive.runs.preparing import Pairing
from genehive.runs.workers import Workers

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler's address, and its two worker processes."""
    distributed = pytest.importorskip("distributed")
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=file.parent, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", str(file))
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def job(function, *arguments):
    return Job("", lambda _: function(*arguments), Training(np.zeros((1, 1))))


def test_a_job_that_kills_its_worker_spares_the_others():
    units = [job(pow, 2, power) for power in range(6)]
    units[2] = job(os._exit, 1)
    with Workers(2) as workers:
        outcomes = dict(workers.as_completed(units))
    assert outcomes == {0: 1, 1: 2, 2: Crash(), 3: 8, 4: 16, 5: 32}


@pytest.mark.parametrize(
    ("method", "shape", "width"),
    [("hive", (100, 6000), 64), ("hive", (1000, 60_000), 1), ("umvmo", (100, 12_000), 4)],
)
def test_workers_that_nobody_asked_for_stay_within_memory(monkeypatch, method, shape, width):
    monkeypatch.setattr(parallel, "_WORTH_WORKERS_SECONDS", -1)
    monkeypatch.setattr(parallel, "_cores", lambda: 64)
    pairing = Pairing(genehive.compose(method), Training(np.broadcast_to(0.0, shape)), "")
    with Workers() as workers:
        list(workers.as_completed([pairing.job(slice)]))
    assert workers.width == width


def test_errors_are_raised():
    with Workers(2) as workers, pytest.raises(ZeroDivisionError):
        list(workers.as_completed([job(divmod, 1, 0)]))


def test_a_dead_scheduler_is_refused_before_anything_is_written(planted, monkeypatch, tmp_path):
    pytest.importorskip("distributed")
    monkeypatch.setattr("genehive.runs.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            genehive.compare(planted(), "f-test", scheduler=address, track=False)
    assert not any(tmp_path.iterdir())


def test_a_worker_receives_the_samples_once(cluster, planted):
    training = planted().training()

    def copy_in_use(training):
        time.sleep(0.05)
        return os.getpid(), training.resources.setdefault(os.getpid(), uuid.uuid4())

    with Workers(scheduler=cluster[0]) as workers:
        batches = [
            dict(workers.as_completed([Job("", copy_in_use, training)] * 10)).values()
            for _ in range(2)
        ]
    copies = {*batches[0], *batches[1]}
    assert sorted(pid for pid, _ in copies) == sorted(worker.pid for worker in cluster[1])


def test_results_are_the_same_on_every_engine_even_if_a_worker_is_killed(cluster, planted):
    data, (address, workers) = planted(shift=1), cluster

    def kill_one(message):
        if message.startswith("Comparing: 5 of"):
            workers[0].kill()

    def results(name, **where):
        common = {"max_evaluations": 300, "repeats": 1, "track": False} | where
        tuning = genehive.tune(data, "f-test", trials=9, holdout=0.25, out=f"{name}-tune", **common)
        comparison = genehive.compare(data, "mabc,ga,f-test", seeds=2, out=name, **common)
        timed = tuning.trials, comparison.table
        return *(table.drop(columns="seconds") for table in timed), comparison.panels

    alone = results("alone", jobs=1)
    assert "pruned" in set(alone[0]["state"])
    for other in (results("two", jobs=2), results("dask", scheduler=address, status=kill_one)):
        for expected, found in zip(alone, other, strict=True):
            pd.testing.assert_frame_equal(expected, found, check_exact=True)
    assert workers[0].poll() is not None
