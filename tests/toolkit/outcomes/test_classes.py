import numpy as np
import pytest
from scipy.special import betainc
from sklearn.feature_selection import f_classif

from genehive.contracts import Training
from genehive.outcomes.beta import incomplete_beta


@pytest.mark.parametrize("a", [0, 0.5, 1, 4.5, 40, 4000, 150_000])
@pytest.mark.parametrize("b", [0.5, 1, 2.5, 30])
def test_the_incomplete_beta_function_is_scipys(a, b):
    shares = np.concatenate([np.linspace(0, 1, 101), np.geomspace(1e-12, 1, 300)])
    expected = betainc(a, b, 1 - shares) if a else np.nan
    np.testing.assert_allclose(incomplete_beta(a, b, 1 - shares), expected, 1e-8, 1e-250)


def test_associations_give_the_f_test_whichever_way_they_are_asked_for():
    rng, y = np.random.default_rng(0), np.arange(50) % 3
    X = rng.normal(1000, 1, (50, 9000)) + np.outer(y, rng.normal(0, 1, 9000))
    X[:, 0] = 0.1
    training = Training(X, y)
    shares = training.associations()
    assert shares[0] == 0
    [by_rows] = training.outcome.associations(X, y, [np.arange(50)])
    np.testing.assert_allclose(shares, by_rows, atol=2e-12)
    expected = f_classif(X[:, 1:] - 1000, y)[1]
    np.testing.assert_allclose(training.outcome.p_values(shares, y)[1:], expected, rtol=1e-6)
