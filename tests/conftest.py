import os
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genehive.dataset import Dataset

BESIDE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "data"
REAL_DATA = Path(os.environ.get("GENEHIVE_TEST_DATA", BESIDE_CHECKOUT)).absolute()

# A suite started in the background ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Keep runs and the tracking store out of the checkout and the user's home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GENEHIVE_HOME", str(tmp_path / "genehive-home"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data sets are absent; GENEHIVE_TEST_DATA names their folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def planted():
    """Make a cohort of noise in which only the first `signal` genes, g0 and on, carry the class."""

    def make(samples=40, genes=60, classes=2, signal=3, shift=2.5, seed=0):
        rng = np.random.default_rng(seed)
        codes = np.arange(samples) % classes
        values = rng.normal(size=(samples, genes))
        values[:, :signal] += shift * (codes[:, None] == np.arange(signal) % classes)
        index = pd.Index([f"s{row}" for row in range(samples)], name="sample")
        X = pd.DataFrame(values, index, [f"g{column}" for column in range(genes)])
        return Dataset(X, pd.Series([f"c{code}" for code in codes], index, name="class"))

    return make
