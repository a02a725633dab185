import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils.estimator_checks import check_estimator

from genehive.contracts import Training
from genehive.pipeline.folds import make_folds
from genehive.pipeline.scoring import EstimatorScorer, make_scorer
from genehive.pipeline.stages import named_stage
from genehive_plugins.hive.discriminant import ShrunkenDiscriminant
from genehive_plugins.hive.rule import rule


def cohort(samples, genes):
    rng = np.random.default_rng(0)
    y = np.arange(samples) % 3
    X = rng.normal(size=(samples, genes)) + rng.normal(size=(samples, 1))
    return (X + 0.3 * rng.normal(size=(3, genes))[y]) * rng.uniform(0.5, 2, genes), y


def test_without_priors_it_is_plain_lda():
    X, y = cohort(3000, 4)
    ours = ShrunkenDiscriminant(1e-9, 1e-9).fit(X, y).predict_proba(X)
    assert ours == pytest.approx(LinearDiscriminantAnalysis().fit(X, y).predict_proba(X), abs=1e-3)


@pytest.mark.parametrize("genes", [5, 40], ids=["narrow", "wider than the cohort"])
def test_probabilities_are_those_of_the_shrunken_gaussians(genes, monkeypatch):
    monkeypatch.setattr("genehive_plugins.hive.rule._BLOCK_GENES", 16)
    X, y = cohort(18, genes)
    X[:, 1] = 2.0
    pooled = np.mean([np.cov(X[y == code].T) for code in range(3)], axis=0)
    own = np.diag(pooled)
    scales = np.sqrt((own + np.median(own[own > 0])) / 2)
    r = 15 / 315 * pooled / np.sqrt(np.outer(own, own) + 1e-300)
    np.fill_diagonal(r, 1)
    covariance = r * np.outer(scales, scales)
    logs = [multivariate_normal(X[y == c].mean(axis=0), covariance).logpdf(X) for c in range(3)]
    ours = ShrunkenDiscriminant().fit(X, y).predict_proba(X)
    assert ours == pytest.approx(softmax(np.transpose(logs), axis=1))


def test_a_rare_class_is_not_outvoted():
    X = np.r_[np.tile([-1.0, 1.0], 48), [1.0, 3.0]][:, None]
    model = ShrunkenDiscriminant().fit(X, np.repeat(["common", "rare"], [96, 2]))
    assert model.predict([[0.9], [1.1]]).tolist() == ["common", "rare"]


def test_it_passes_the_estimator_checks():
    results = check_estimator(ShrunkenDiscriminant(), on_skip=None, on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("cv", ["loo", 3])
@pytest.mark.parametrize("awkward", [False, True])
def test_the_compiled_scorer_gives_the_classifiers_answers(cv, awkward, monkeypatch):
    X, y = cohort(20, 30)
    if awkward:
        y[0] = 3
        X[:, 0], X[:, 1], X[:, 2], X[:, 3] = 0.1, y, np.arange(20) == 5, X[:, 4]
        X[:, 5] = 1e4 + 1e3 * X[:, 5].round()
    else:
        monkeypatch.delattr("genehive_plugins.classifiers.checked.fit_classifier")
    options = {"variance_prior": 4, "correlation_prior": 20}
    arguments = named_stage("classifier", "shrunken-lda", options), X, y, make_folds(cv, y)
    compiled, general = make_scorer(*arguments), EstimatorScorer(*arguments)
    subsets = [(0,), (0, 7), (1, 8), (2, 9), (3, 4, 5, 6), tuple(range(3, 30))]
    for subset in subsets:
        assert compiled.decisions(subset) == pytest.approx(general.decisions(subset))
    costs = 2 ** np.arange(20)
    assert compiled.losses(subsets, costs).tolist() == general.losses(subsets, costs).tolist()


@pytest.mark.parametrize("genes", [0, 3])
def test_with_covariates_and_no_priors_it_is_plain_lda_on_both(genes):
    X, y = cohort(3000, genes + 2)
    X[:, -1] = 50 + 20 * X[:, -1]
    fitted = rule(Training(X, y, covariates=X[:, -2:]), variance_prior=1e-9, correlation_prior=1e-9)
    expected = LinearDiscriminantAnalysis().fit(X, y).predict_proba(X)
    assert fitted.scores(X) == pytest.approx(expected, abs=2e-3)


def test_correlations_from_fewer_samples_cost_little(monkeypatch):
    X, y = cohort(1500, 100)
    exact = ShrunkenDiscriminant().fit(X[:900], y[:900]).score(X[900:], y[900:])
    monkeypatch.setattr("genehive_plugins.hive.rule._MOST_PRODUCTS", 8e5)
    assert ShrunkenDiscriminant().fit(X[:900], y[:900]).score(X[900:], y[900:]) > exact - 0.02


def test_adjusting_in_strips_gives_the_same_rule(monkeypatch):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    ages = rng.normal(y, 1)[:, None]
    X = rng.normal(size=(40, 90)) + ages
    X[:, 17] = 3.0
    training = Training(X, y, covariates=ages).with_covariates()
    whole = rule(training, variance_prior=15.0, correlation_prior=300.0)
    monkeypatch.setattr("genehive_plugins.hive.adjustment._STRIP_CELLS", 40 * 7)
    strips = rule(training, variance_prior=15.0, correlation_prior=300.0)
    np.testing.assert_allclose(strips.evidence(training.X), whole.evidence(training.X), atol=1e-9)
