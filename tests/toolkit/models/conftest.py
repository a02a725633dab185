import numpy as np
import pandas as pd
import pytest

from genehive import Dataset, compose
from genehive.models.model import Model
from genehive.pipeline.fitting import fit


@pytest.fixture(scope="session")
def arrays():
    """Make intensities in which every gene has its own level, and g0 to g11 carry the class."""

    def make(samples=60, seed=0, classes=2, counts=False):
        levels = np.random.default_rng(99).normal(5, 1.5, 600)
        rng = np.random.default_rng(seed)
        codes = np.arange(samples) % classes
        logs = levels + rng.normal(0, 0.3, (samples, 600)) + rng.normal(0, 0.1, (samples, 1))
        logs[:, :12] += 1.2 * (codes[:, None] == np.arange(12) % classes)
        values = rng.poisson(np.exp(logs)).astype(float) if counts else np.exp(logs)
        index = pd.Index([f"s{row}" for row in range(samples)], name="sample")
        X = pd.DataFrame(values, index, [f"g{column}" for column in range(600)])
        return Dataset(X, pd.Series([f"c{code}" for code in codes], index, name="class"))

    return make


@pytest.fixture(scope="session")
def train():
    """Return a model, and the fit that it was made from."""

    def make(dataset, method="f-test", **parts):
        composed = compose(method, **{"max_genes": 10, **parts})
        fitted = fit(composed, dataset.training())
        return Model.named(fitted.predictor, fitted.reads, composed.name, dataset), fitted

    return make


@pytest.fixture(scope="session")
def model(train, arrays):
    return train(arrays())[0]


@pytest.fixture
def cohort(arrays):
    return arrays(30, seed=1)
