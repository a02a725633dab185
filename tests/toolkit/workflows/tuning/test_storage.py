"""Against a real PostgreSQL, which the tests start on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import optuna
import pandas as pd
import pytest

import genehive
from genehive.errors import InputError
from genehive.workflows.tuning import Tuning
from genehive.workflows.tuning.sampling import Trial


@pytest.fixture(scope="module")
def postgres():
    pytest.importorskip("psycopg")
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        run = partial(subprocess.run, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)
        run([programs / "initdb", "-D", "data", "-U", "tester", "--auth=trust", "--no-sync"])
        listening = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run([programs / "pg_ctl", "start", "-D", "data", "-l", "log", "-o", listening])
        try:
            yield f"postgresql://tester@127.0.0.1:{port}/postgres"
        finally:
            run([programs / "pg_ctl", "stop", "-D", "data", "-m", "immediate"])


def test_two_workers_share_the_trials(postgres, planted):
    data = planted(shift=1)
    data.X.assign(**{"class": data.y}).to_csv("data.csv")
    arguments = "tune data.csv --method f-test --trials 24 --holdout 0.25 --no-track --jobs 1"
    arguments += f" --storage {postgres}"
    command = [Path(sys.executable).with_name("genehive"), *arguments.split(), "--out"]
    workers = [subprocess.Popen([*command, out], stdout=subprocess.DEVNULL) for out in "ab"]
    assert [worker.wait() for worker in workers] == [0, 0]
    url = postgres.replace("postgresql", "postgresql+psycopg")
    trials = optuna.load_study(study_name=None, storage=url).trials
    assert len(trials) in (24, 25)  # both may reach for the last one
    assert all(trial.state.is_finished() for trial in trials)
    assert len({trial.params["classifier.C"] for trial in trials}) == len(trials)
    assert len({trial.user_attrs["worker"] for trial in trials}) == 2
    first, second = (Tuning.open(out).trials[:24] for out in "ab")
    assert first["classifier.C"].tolist() == second["classifier.C"].tolist()


def test_abandoned_trials_are_finished_as_if_nothing_had_happened(postgres, planted, monkeypatch):
    tune = partial(
        genehive.tune,
        planted(shift=1, seed=1),
        "f-test",
        trials=12,
        holdout=0.25,
        track=False,
        jobs=1,
    )
    unbroken = tune(out="unbroken").trials.drop(columns="seconds")
    assert "pruned" in set(unbroken["state"])
    # Nothing tidies up after an interrupt, so the database is left as a kill leaves it.
    for step, number, call in (("fix", 0, 2), ("pick", 4, 3), ("lags", 6, 2), ("finish", 11, 1)):
        calls = []

        def interrupted(trial, *given, real=getattr(Trial, step), at=(number, call), calls=calls):  # noqa: B008
            calls.append(trial.number)
            if (trial.number, calls.count(trial.number)) == at:
                raise KeyboardInterrupt
            return real(trial, *given)

        with monkeypatch.context() as patch:
            patch.setattr(Trial, step, interrupted)
            with pytest.raises(KeyboardInterrupt):
                tune(storage=postgres, out="broken")
    rescued = tune(storage=postgres, out="another-worker").trials.drop(columns="seconds")
    pd.testing.assert_frame_equal(rescued, unbroken, check_exact=True, check_like=True)


def test_a_missing_database_is_refused_without_showing_the_password(postgres, planted):
    url = postgres.replace("tester", "tester:secret").removesuffix("postgres") + "absent"
    with pytest.raises(InputError, match="does not exist") as refusal:
        genehive.tune(planted(), "f-test", storage=url, track=False)
    assert "secret" not in str(refusal.value)


def test_a_database_that_mlflow_uses_is_refused(postgres, planted):
    with pytest.importorskip("psycopg").connect(postgres, autocommit=True) as connection:
        connection.execute("CREATE DATABASE runs")
    url = postgres.removesuffix("postgres") + "runs"
    tracking_uri = url.replace("postgresql", "postgresql+psycopg")
    selected = genehive.select(planted(), "f-test", validate=False, tracking_uri=tracking_uri)
    assert selected.mlflow_run_id, selected.tracking
    with pytest.raises(InputError, match="is MLflow's database"):
        genehive.tune(planted(), "f-test", storage=url, track=False)


def test_one_database_for_trials_and_tracking_is_refused_before_any_write(planted, tmp_path):
    both = f"sqlite:///{tmp_path}/both.db"
    with pytest.raises(genehive.InputError, match="MLflow's database"):
        genehive.tune(planted(), "f-test", storage=both, tracking_uri=both)
    assert not any(tmp_path.iterdir())
