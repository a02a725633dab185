import json
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from filelock import FileLock
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import genehive
from genehive.errors import InputError
from genehive.runs.tracking import Tracker
from genehive.runs.tracking.location import resolve_uri
from genehive.runs.workspace import Workspace
from genehive.validation.outer import FoldResult
from genehive.workflows.comparison import Comparison
from genehive.workflows.tuning import Tuning

FORMAT_1 = Path(__file__).with_name("format_1")

STUDY = """
[tune]
data = "data.csv"
method = "f-test"
trials = 9
holdout = 0.25
repeats = 1

[compare]
data = ["data.csv"]
methods = ["tuned", "f-test", { name = "small", method = "f-test", options.search.size = 2 }]
seeds = 2
"""

# Kills itself at a given moment. Its MLflow writer goes first, so that runs are left open.
KILLED = """
import os, sqlite3, sys, threading, time
import genehive, psutil
def running():
    store = os.path.join(os.environ["GENEHIVE_HOME"], "mlflow.db")
    query = "select 1 from runs where status = 'RUNNING'"
    return os.path.exists(store) and sqlite3.connect(store).execute(query).fetchall()
def kill():
    for process in (*psutil.Process().children(), psutil.Process()):
        process.kill()
def status(message):
    if message.startswith(sys.argv[1]):
        while not running():
            time.sleep(0.05)
        threading.Timer(0.01, kill).start()
genehive.run_study("study.toml", out="broken", jobs=1, status=status)
"""


def compare(*arguments, **options):
    return genehive.compare(*arguments, **{"track": False, "jobs": 1, "out": "out"} | options)


def untimed(table):
    return table.drop(columns="seconds")


def test_a_study_killed_again_and_again_equals_an_unbroken_one(planted):
    data = planted(shift=1)
    data.X.assign(**{"class": data.y}).to_csv("data.csv")
    Path("study.toml").write_text(STUDY)
    for moment in ("Tuning: trial 3", "Tuning: trial 8", "Writing the report", "Comparing: 30"):
        assert subprocess.run([sys.executable, "-c", KILLED, moment]).returncode == -signal.SIGKILL
    client = mlflow.MlflowClient(resolve_uri(None))
    assert client.search_runs(["1"], "status = 'RUNNING'")

    resumed = genehive.run_study("study.toml", out="broken", jobs=1)
    unbroken = genehive.run_study("study.toml", out="unbroken", jobs=1, track=False)
    assert resumed["tune"].record["fits"]["computed"] == 0
    assert resumed["compare"].record["fits"]["stored"] >= 15
    for kind, table in (("tune", "trials"), ("compare", "table")):
        tables = (untimed(getattr(study[kind], table)) for study in (resumed, unbroken))
        pd.testing.assert_frame_equal(*tables, check_exact=True)
    runs = client.search_runs(["1"])
    assert {run.info.status for run in runs} == {"FINISHED"}
    expected = [run["name"] for result in unbroken.values() for run in result.record["runs"]]
    assert sorted(run.info.run_name for run in runs) == sorted(expected)
    assert len(expected) == (1 + 9 + 2) + (1 + 3)


def test_a_rerun_does_only_what_is_missing_and_keeps_other_results(planted):
    first = compare(planted(), "f-test")
    assert first.record["fits"] == {"computed": 11, "stored": 0}
    assert compare(planted(), "f-test").record["fits"] == {"computed": 0, "stored": 11}
    assert not list(Path("out").glob("earlier-*"))
    assert compare(planted(), "f-test,mrmr", seeds=2).record["fits"] == {
        "computed": 33,
        "stored": 11,
    }
    (earlier,) = Path("out").glob("earlier-*")
    pd.testing.assert_frame_equal(Comparison.open(earlier).table, first.table)


def test_nothing_is_reused_after_a_change_of_data_method_seed_or_version(planted, monkeypatch):
    data = planted()

    def reused(data=data, **options):
        return compare(data, "f-test", validate=False, **options).record["fits"]["stored"]

    assert [reused(), reused()] == [0, 1]
    assert not reused(replace(data, X=data.X + 1e-9))
    assert not reused(options={"classifier.C": 2})
    assert not reused(random_state=1)
    monkeypatch.setattr("genehive.runs.code.versions", lambda: {"genehive": "99"})
    assert not reused()


def test_nothing_is_reused_after_a_users_own_code_has_changed(planted):
    def accuracy(flip):
        class Own(LinearDiscriminantAnalysis):
            def predict(self, X):
                return super().predict(X) ^ flip

        Own.__module__ = "__main__"  # as in a notebook
        table = compare(planted(), "f-test", classifier=Own(), repeats=1).table
        return table.loc[0, "held_out.balanced_accuracy"]

    assert accuracy(flip=0) == pytest.approx(1 - accuracy(flip=1))


def test_nothing_is_reused_after_a_helper_module_has_changed(planted, tmp_path, monkeypatch):
    Path("own_rule.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nimport own_helper\n"
        "class Own(GaussianNB): pass\n"
    )
    Path("own_helper.py").write_text("WEIGHT = 1\n")
    monkeypatch.syspath_prepend(tmp_path)

    def reused():
        return compare(planted(), "f-test", classifier="own_rule:Own", validate=False).fits[
            "stored"
        ]

    assert [reused(), reused()] == [0, 1]
    Path("own_helper.py").write_text("WEIGHT = 2\n")
    assert not reused()


def test_a_full_disk_loses_no_finished_fit(planted, monkeypatch):
    def no_room(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as disk:

        def fill_up(message):
            if message.startswith("Comparing: 4 of"):
                disk.setattr(Path, "write_text", no_room)

        with pytest.raises(OSError, match="No space left"):
            compare(planted(), "f-test", status=fill_up)
    assert compare(planted(), "f-test").fits == {"computed": 7, "stored": 4}


def test_an_interrupted_permutation_test_goes_on_where_it_stopped(planted):
    fitted = Path("fitted")

    class Counting(LinearDiscriminantAnalysis):
        def fit(self, X, y):
            with fitted.open("a") as file:
                file.write(".")
            return super().fit(X, y)

    def stop(message):
        if message.startswith("Shuffling labels: 9 of"):
            raise KeyboardInterrupt

    def run(**more):
        fitted.write_text("")
        options = {"folds": 2, "repeats": 1, "permutations": 10, "jobs": 1, "track": False}
        return genehive.select(planted(), "f-test", classifier=Counting(), **options, **more)

    whole, every_fit = run(out="whole"), len(fitted.read_text())
    with pytest.raises(KeyboardInterrupt):
        run(out="run", status=stop)
    assert not Path("run").exists()
    assert run(out="run").permutation == whole.permutation
    assert len(fitted.read_text()) < every_fit / 4
    assert not list(Path().glob(".genehive*"))


def test_truncated_files_cost_only_themselves(planted):
    whole = compare(planted(shift=1), "f-test")
    units = sorted(Path("out/state/units").iterdir())
    for file, length in ((units[0], 40), (units[1], 0), (Path("out/result.json"), 99)):
        file.write_bytes(file.read_bytes()[:length])
    mended = compare(planted(shift=1), "f-test")
    assert mended.record["fits"] == {"computed": 2, "stored": 9}
    pd.testing.assert_frame_equal(untimed(mended.table), untimed(whole.table))


def test_a_folder_that_is_foreign_or_in_use_is_left_alone(planted):
    Path("mine").mkdir()
    Path("mine/table.csv").write_text("precious")
    for out in ("mine", "mine/table.csv"):
        with pytest.raises(InputError, match="holds no study"):
            compare(planted(), "f-test", out=out)
    with pytest.raises(InputError, match="Cannot write"):
        compare(planted(), "f-test", out="mine/table.csv/inside")
    first = compare(planted(), "f-test", validate=False, out=None)
    with FileLock(first.folder / "state" / "lock"):
        with pytest.raises(InputError, match="Another command"):
            compare(planted(), "f-test", out=first.folder)
        assert compare(planted(), "f-test", validate=False, out=None).folder != first.folder


def test_format_1_still_opens(planted):
    shutil.copytree(FORMAT_1, "old")
    comparison, tuning = Comparison.open("old/compare"), Tuning.open("old/tune")
    assert comparison.table["genes"].tolist() == [2, 3]
    assert "f-test-tuned" in repr(tuning)
    assert tuning.method.tuned_on
    workspace = Workspace("old/compare", "")
    keys = [file.stem for file in Path("old/compare/state/units").iterdir()]
    sizes = [len(FoldResult.from_dict(None, workspace.load(key)).panel) for key in keys]
    assert sorted(sizes) == [2, 2, 2, 3, 3, 3]
    with Tracker() as tracker:
        assert tracker.log_run("old/compare")
    assert not compare(planted(), "f-test", validate=False, out="old/compare").failed


def test_a_newer_format_is_refused(planted):
    shutil.copytree(FORMAT_1 / "compare", "out")
    (marker,) = Path("out/state").glob("format-1.*")
    marker.rename(marker.with_stem("format-2"))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        compare(planted(), "f-test")
    Path("out/result.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Comparison.open("out")
