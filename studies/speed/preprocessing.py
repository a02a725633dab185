"""Time of the preprocessors beside their peers, and of the checks before a selection.

A pass is the time that NumPy takes to copy the matrix.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.impute import SimpleImputer
from studies.common import Study, cpu_seconds

from genehive import Dataset
from genehive.contracts import Training
from genehive.inspection import prepare
from genehive.pipeline.stages import named_stage


def preprocess(name, X):
    stage = named_stage("preprocess", name)
    return stage.spec.load().fit(Training(X), **stage.options).transform(X)


def scipy_quantile(X):
    return np.interp(rankdata(X, axis=1) - 1, np.arange(X.shape[1]), np.sort(X).mean(axis=0))


PEERS = {
    "quantile": ("SciPy rankdata and interp", scipy_quantile),
    "winsorize": ("NumPy quantile, clip", lambda X: X.clip(*np.quantile(X, [0.05, 0.95], axis=0))),
    "impute": ("SimpleImputer", SimpleImputer(strategy="median").fit_transform),
    "log": ("NumPy formula", lambda X: np.log2(1 + np.maximum(X, 0))),
    "log-cpm": ("NumPy formula", lambda X: np.log2(1 + X * (1e6 / X.sum(axis=1, keepdims=True)))),
}


def timings(shape):
    rng = np.random.default_rng(0)
    intensities = rng.lognormal(5, 2, shape) - 20
    special = {
        "log-cpm": np.rint(intensities.clip(0)),
        "impute": np.where(rng.random(shape) < 0.02, np.nan, intensities),
    }
    for name, (peer_name, peer) in PEERS.items():
        X = special.get(name, intensities)
        np.testing.assert_allclose(preprocess(name, X), peer(X), atol=1e-6)
        ours = cpu_seconds(lambda: preprocess(name, X), warm_up=False)  # noqa: B023
        theirs = cpu_seconds(lambda: peer(X), warm_up=False)  # noqa: B023
        yield {
            "samples x genes": f"{shape[0]:,} x {shape[1]:,}",
            "preprocessor": name,
            "ms": 1e3 * ours,
            "peer": peer_name,
            "peer, ms": 1e3 * theirs,
            "ratio": theirs / ours,
        }


def checks(shape):
    X = pd.DataFrame(np.random.default_rng(0).normal(8, 1, shape), copy=False)
    X.index, X.columns = X.index.map("s{}".format), X.columns.map("g{}".format)
    y = pd.Series(np.where(np.arange(len(X)) % 2, "a", "b"), X.index, object)
    ours = cpu_seconds(lambda: prepare(Dataset(X, y)))
    one_pass = cpu_seconds(partial(np.copy, X.to_numpy()))
    return {"samples x genes": "{:,} x {:,}".format(*shape), "s": ours, "passes": ours / one_pass}


def main():
    study = Study(__doc__)
    shapes = study.size([(100, 6000), (300, 20_000)], quick=[(20, 200)])
    study.show("Fit and transform", [row for shape in shapes for row in timings(shape)])
    shapes = study.size([(100, 6000), (800, 50_000), (8000, 4000), (300_000, 5)], quick=shapes)
    study.show("The checks before a selection", map(checks, shapes))


if __name__ == "__main__":
    main()
