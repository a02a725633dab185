"""One measurement of ``whole``. It uses only what every release has, and prints JSON."""

import json
import resource
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd


def matrix(samples, genes, kind, classes=3):
    """Return values and classes. The first 30 genes carry the class. No second matrix is made."""
    rng, y = np.random.default_rng(2027), np.arange(samples) % classes
    X, means = rng.standard_normal((samples, genes)), rng.normal(8, 2, genes)
    X[:, :30] += 0.6 * (y[:, None] == np.arange(30) % classes)
    for row in X:
        row += means + rng.normal(0, 0.2)
        if kind != "log":
            row[:] = rng.poisson(2 ** (row - 3)) if kind == "counts" else 2**row
    return X, y


def frame(X):
    samples, genes = (
        [f"{letter}{at}" for at in range(n)] for letter, n in zip("PG", X.shape, strict=True)
    )
    return pd.DataFrame(X, samples, genes, copy=False)


def bare(X, y):
    from sklearn.feature_selection import SelectKBest
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    steps = make_pipeline(StandardScaler(), SelectKBest(k=20), LogisticRegression())
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    cross_val_score(steps, X, y, cv=folds)


def whole(X, y):
    import genehive

    genehive.select(frame(X), labels=y, max_genes=20, track=False, jobs=1, out=f"run{X.size}")


def peak_bytes():
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main(tool, samples, genes, kind):
    warnings.simplefilter("ignore")
    work = bare if tool == "bare" else whole
    work(*matrix(30, 100, kind))
    before = peak_bytes()
    X, y = matrix(int(samples), int(genes), kind)
    started = time.process_time()
    work(X, y)
    seconds, added = time.process_time() - started, peak_bytes() - before
    report = sum(page.stat().st_size for page in Path().glob(f"run{X.size}/report.html"))
    print(json.dumps({"s": seconds, "peak": added / X.nbytes, "report": report / 1e6}))


if __name__ == "__main__":
    main(*sys.argv[1:])
