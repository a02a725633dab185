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
from statistics import median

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


def measured(tool, case, repeats, source=ROOT):
    script = Path(__file__).with_name("whole_worker.py")
    runs = [json.loads(python(source, script, tool, *case)) for _ in range(repeats)]
    return {name: median(run[name] for run in runs) for name in runs[0]}


def first_result(source, flags, repeats):
    times = []
    for _ in range(1 + repeats):
        started = time.perf_counter()
        python(source, "-m", "genehive", "select", "example:srbct", "--max-genes=8", *flags)
        times.append(time.perf_counter() - started)
    return median(times[1:])


def main():
    study = Study(__doc__, old=None, kinds=["log", "intensity", "counts"], repeats=3)
    repeats, rows = study.size(study.repeats, 1), []
    for samples, genes in study.size(SHAPES, [(40, 300)]):
        for kind in study.size(study.kinds, ["counts"]):
            case = samples, genes, kind
            ours, bare = measured("genehive", case, repeats), measured("bare", case, repeats)
            row = {"shape": f"{samples:,} x {genes:,}", "values": kind, "select, s": ours["s"]}
            row |= {"bare, s": bare["s"], "ratio": ours["s"] / bare["s"]}
            row |= {"peak, matrices": ours["peak"], "report, MB": ours["report"]}
            if study.old and kind == "log":
                row["old, s"] = measured("genehive", case, 1, study.old.resolve())["s"]
            rows.append(row)
    study.show("The default select", rows)
    rows = []
    for name, flags in study.size({"untracked": ["--no-track"], "tracked": []}, {}).items():
        rows.append({"example": name, "s": first_result(ROOT, flags, repeats)})
        if study.old:
            rows[-1]["old, s"] = first_result(study.old.resolve(), flags, repeats)
    if rows:
        study.show("The example's first result", rows)


if __name__ == "__main__":
    main()
