import numpy as np
import pandas as pd
import pytest

from genehive.outcomes import follow_up


@pytest.fixture
def prognostic():
    """Make log values and follow-up. g0 and g1 raise the hazard, and g2 and g3 lower it."""

    def make(samples=150, genes=120, effect=0.7, seed=0, followed=2.0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(samples, genes))
        ends = rng.exponential(np.exp(-effect * X[:, :4] @ [1, 1, -1, -1]))
        leaves = rng.exponential(followed, samples)
        X += 8 + np.random.default_rng(0).normal(size=genes)
        frame = pd.DataFrame(X).add_prefix("g").add_prefix("s", axis=0)
        return frame, follow_up(ends <= leaves, np.minimum(ends, leaves).round(2) + 0.01)

    return make
