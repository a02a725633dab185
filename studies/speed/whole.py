"""The whole default `select`, beside scikit-learn's bare pipeline.

`select` makes 11 fits with their checks and controls, a model and a report, in one process and
untracked, with a cap of 20 genes. The bare pipeline is StandardScaler, SelectKBest and
LogisticRegression on 2 x 5 folds of the same values. Each runs in a fresh process on one thread,
after a warm-up; the figures are medians of CPU time. Memory is the process's peak, less what it
held before the matrix was made, so the matrix itself counts. It needs Linux.

The example is `genehive select example:srbct --max-genes 8` with an empty home, in wall time.
`--old` is a folder with another release's `toolkit` and `plugins`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from studies.common import Study

ROOT = Path(__file__).parents[2]
SHAPES = [(800, 50_000), (8_000, 4_000)]


def python(source, *arguments):
    """Run Python on one thread with this release, in an empty folder. Return what it prints."""
    with tempfile.TemporaryDirectory() as home:
        path = os.pathsep.join(map(str, [source / "toolkit", source / "plugins", ROOT]))
        env = os.environ | {"PYTHONPATH": path, "GENEHIVE_HOME": home, "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=env, cwd=home, check=True, capture_output=True).stdout


def measured(tools, case, repeats, source=ROOT):
    """The tools take turns, so that a machine that changes pace slows them alike."""
    script = Path(__file__).with_name("whole_worker.py")
    turns = [
        [json.loads(python(source, script, tool, *case)) for tool in tools] for _ in range(repeats)
    ]
    return [pd.DataFrame(runs).median() for runs in zip(*turns, strict=True)]


def first_results(sources, flags, repeats):
    def seconds(source):
        started = time.perf_counter()
        python(source, "-m", "genehive", "select", "example:srbct", "--max-genes=8", *flags)
        return time.perf_counter() - started

    turns = [[seconds(source) for source in sources] for _ in range(1 + repeats)]
    return pd.DataFrame(turns[1:]).median()


def main():
    study = Study(__doc__, old=None, kinds=["log", "intensity", "counts"], repeats=3)
    repeats, rows = study.size(study.repeats, 1), []
    for samples, genes in study.size(SHAPES, [(40, 300)]):
        for kind in study.size(study.kinds, ["counts"]):
            case = samples, genes, kind
            ours, bare = measured(["genehive", "bare"], case, repeats)
            row = {"shape": f"{samples:,} x {genes:,}", "values": kind, "select, s": ours["s"]}
            row |= {"bare, s": bare["s"], "ratio": ours["s"] / bare["s"]}
            row |= {"peak, matrices": ours["peak"], "report, MB": ours["report"]}
            if study.old and kind == "log":
                row["old, s"] = measured(["genehive"], case, 1, study.old.resolve())[0]["s"]
            rows.append(row)
    study.show("The default select", rows)
    rows = []
    for name, flags in study.size({"untracked": ["--no-track"], "tracked": []}, {}).items():
        sources = {"s": ROOT} | ({"old, s": study.old.resolve()} if study.old else {})
        times = first_results(sources.values(), flags, 3 * repeats)
        rows.append({"example": name} | dict(zip(sources, times, strict=True)))
    if rows:
        study.show("The example's first result", rows)


if __name__ == "__main__":
    main()
