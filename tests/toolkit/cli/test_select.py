import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from genehive.cli import main

COMMAND = [sys.executable, "-m", "genehive"]
CLEAN = "sample,class,g1,g2\n" + "".join(
    f"s{i},{'ab'[i % 2]},{i}.5,{i * i % 7}.1\n" for i in range(8)
)


def test_the_example_end_to_end(tmp_path):
    arguments = "select example:srbct --method mabc --max-evaluations 1500 --out run".split()
    printed = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=True)
    record = json.loads((tmp_path / "run" / "result.json").read_text())
    assert record["held_out"]["balanced_accuracy"] > 0.8
    for expected in ("Held-out balanced", "optimistic", "Stability", "Controls", *record["panel"]):
        assert expected in printed.stdout
    assert record["mlflow_run_id"] in printed.stdout
    assert "Validating" in printed.stderr
    files = {path.name for path in (tmp_path / "run").iterdir()}
    assert files >= {"panel.csv", "predictions.csv", "model", "report.html"}


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["plugins", "mabc"]], ids=str)
def test_listing_imports_nothing_heavy(arguments):
    traced = [sys.executable, "-X", "importtime", "-m", "genehive", *arguments]
    imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"mlflow", "sklearn", "numba", "pandas"}


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("sample,g1,g2\ns1,1.5,2\ns2,3,4.5\ns3,1,7\n", [], "--label-column"),
        (CLEAN.replace(",b,", ",a,"), [], "class"),
        (CLEAN.replace("s0,a", "s0,c"), [], "--classes"),
        (CLEAN.replace("3.5", "high"), [], "high"),
        (CLEAN.replace("3.5", "inf"), [], "infinit"),
        (CLEAN, ["--method", "mabc", "--set", "search.limit=0"], "at least 1"),
        (CLEAN, ["--set", "limit"], "KEY=VALUE"),
        (CLEAN, ["--folds", "1"], "at least 2"),
        (CLEAN, ["--seed", "-1"], "at least 0"),
        (CLEAN, ["--max-gene", "3"], "--max-genes"),
        (CLEAN, ["--include", "g3"], "Unknown gene"),
        (CLEAN, ["--out", "data.csv/run"], "Cannot write"),
        (CLEAN, ["--out", "data.csv"], "already exists"),
        (CLEAN, ["--no-validate", "--permutations", "9"], "Drop --permutations"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, capsys, monkeypatch, text, arguments, cause):
    monkeypatch.setattr("genehive.cli.progress._SECONDS_OF_QUIET_READING", 1000)
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(SystemExit) as stopped:
        main(["select", "data.csv", *arguments])
    (line,) = capsys.readouterr().err.splitlines()
    assert (stopped.value.code, cause in line) == (2, True), line
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
def test_ctrl_c_leaves_no_folder_no_worker_and_no_open_run(tmp_path):
    arguments = "select example:srbct --method f-test --repeats 200 --jobs 2 --out run".split()
    with subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        while "Validating" not in process.stderr.readline():
            assert process.poll() is None
        time.sleep(4)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().strip().endswith("Interrupted.")
    assert process.returncode == 1
    # Finished fits wait in a hidden folder, for the same command to go on from.
    assert {path.name for path in tmp_path.glob("[!.]*")} <= {"genehive-home"}
    for database in tmp_path.rglob("mlflow.db"):
        with closing(sqlite3.connect(database)) as store:
            assert not store.execute("select * from runs where status = 'RUNNING'").fetchall()
