import numpy as np
import pytest

from genehive import arrays, compose
from genehive.contracts import Training
from genehive.models import steps
from genehive.pipeline.fitting import fit_rows
from genehive.registry import registry


@pytest.mark.parametrize("rows", [None, np.arange(3, 30)])
@pytest.mark.parametrize("name", [spec.name for spec in registry().components("preprocess")])
def test_blocks_change_no_value_and_leave_the_callers_matrix_alone(monkeypatch, name, rows):
    rng = np.random.default_rng(0)
    X = rng.lognormal(5, 1, (30, 50))
    X[20, 7] = np.nan
    X.flags.writeable = False
    method = compose("f-test", preprocess=[name, "zscore"])
    training = Training(X, np.arange(30) % 2)
    whole = fit_rows(method, training, rows, 0, checked=False)[1].whole.X
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 200)
    fitted, samples = fit_rows(method, training, rows, 0, checked=False)
    np.testing.assert_array_equal(samples.whole.X, whole)
    np.testing.assert_array_equal(steps.apply_steps(fitted.steps, X)[-len(whole) :], whole)
