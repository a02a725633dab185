"""Tries hive on the original test sets and on a confounded cohort, and times it.

The data folder also holds NAME.split.csv (sample, split). Needs abess and mrmr_selection.
"""

import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import arguments, cpu_seconds, load, show
from hive import METHODS, REPEATS, Run, run_method
from hive_peers import mrmr
from mrmr import mrmr_classif
from new_cohorts import STUDIES, original_split
from sklearn.preprocessing import StandardScaler

from genehive import GeneSelector
from genehive.contracts import Training
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit

GOALS = {"Golub": 0.90, "Khan": 0.94, "MLL": 0.90, "Singh": 0.85}
TIMED = ("witten_cervical_mirna_counts", "gems_srbct", "golub_leukemia")


def command(*words):
    subprocess.run(
        [Path(sys.executable).with_name("genehive"), *words], check=True, capture_output=True
    )


def original_splits(folder):
    for study, goal in GOALS.items():
        training, test = original_split(folder, STUDIES[study])
        with TemporaryDirectory() as scratch:
            train, new, run, out = (Path(scratch, n) for n in ("a.csv", "b.csv", "run", "c.csv"))
            pd.concat([training.y.rename("class"), training.X], axis=1).to_csv(train)
            test.X.to_csv(new)
            command("select", train, "--max-genes=10", "--no-validate", "--no-track", "--out", run)
            command("predict", run, new, "--out", out)
            calls = pd.read_csv(out, index_col="sample")["call"]
        right = int((calls == test.y).sum())
        yield {
            "study": study,
            "right": f"{right} of {len(calls)}",
            "withheld": int(calls.isna().sum()),
            "accuracy": right / len(calls),
            "goal": goal,
        }


def speed(folder, name):
    data = load(folder, name)
    X, y = data.X.loc[:, data.X.nunique() > 1], data.y
    standard, theirs = StandardScaler().fit_transform(X), []

    def library():
        theirs[:] = mrmr_classif(X, y, 10, n_jobs=1, show_progress=False)

    ours = cpu_seconds(lambda: GeneSelector(method="hive", max_genes=10).fit(X, y))
    peer = cpu_seconds(library, warm_up=False)
    return {
        "data": name,
        "shape": "{} x {:,}".format(*X.shape),
        "hive, ms": 1000 * ours,
        "mrmr_selection, ms": 1000 * peer,
        "ratio": peer / ours,
        "its genes are those of our mRMR peer": theirs == [*X.columns[mrmr(standard, y, [10])[0]]],
    }


def brightness(folder):
    """Show how much of gems_brain_tumor2 can be called from the arrays' mean intensity."""
    given = load(folder, "gems_brain_tumor2").training()
    means = given.X.mean(axis=1, keepdims=True)
    levelled = replace(given, X=given.X / means * means.mean())

    def error(training, settings):
        record = run_method(training, settings, REPEATS)
        return f"{Run(record['truth'], record['calls'], [], 0).error():.1f}"

    for name in ("hive, 10 genes", "hive, 10 genes, panel only", "f-test", "mrmr"):
        errors = (error(training, METHODS[name][0]) for training in (given, levelled))
        yield dict(zip(("method", "as given", "equal means"), (name, *errors), strict=True))
    alone = error(Training(means, given.y), {"method": "hive"})
    yield {"method": "the mean intensity alone", "as given": alone, "equal means": ""}


def large(classes):
    y = np.arange(1000) % classes
    X = np.random.default_rng(0).normal(size=(1000, 60_000))
    X[:, :30] += 2 * (y[:, None] == np.arange(30) % classes)
    tracemalloc.start()
    started = time.process_time()
    panel = fit(compose("hive"), Training(X, y)).panel
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {
        "classes": classes,
        "seconds": seconds,
        "peak, in copies of the matrix": peak / X.nbytes,
        "planted genes in the panel": f"{np.sum(panel < 30)} of {len(panel)}",
    }


if __name__ == "__main__":
    folder = arguments(__doc__).parse_args().data
    show("Original splits", original_splits(folder))
    show("Balanced error on gems_brain_tumor2, in %", brightness(folder))
    show("One fit at 10 genes", [speed(folder, name) for name in TIMED])
    show("One fit on 1,000 x 60,000", [large(classes) for classes in (2, 30)])
