import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from genehive.pipeline.classifying import class_scores, fit_classifier
from genehive.pipeline.stages import named_stage

PEERS = {
    "knn": KNeighborsClassifier(),
    "naive-bayes": GaussianNB(),
    "lda": LinearDiscriminantAnalysis(),
    "tree": DecisionTreeClassifier(),
    "logistic": LogisticRegression(),
}


@pytest.mark.parametrize("name", PEERS)
def test_options_have_scikit_learns_names_and_defaults(name):
    theirs = PEERS[name].get_params() | {"C": 1.0}  # which scikit-learn 1.10 deprecates
    assert named_stage("classifier", name).options.items() <= theirs.items()


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize(
    ("X", "y"),
    [([[0.0], [1.0]], [0, 1]), ([[0.1]] * 7, [0, 0, 0, 1, 1, 1, 1]), ([[0.0]] * 3, [0, 1, 2])],
)
def test_tiny_and_flat_training_sets_give_probabilities(name, X, y):
    fitted = fit_classifier(named_stage("classifier", name), np.array(X), np.array(y))
    scores = class_scores(fitted, np.array([[0.0], [0.1], [5.0]]), max(y) + 1)
    np.testing.assert_allclose(scores.sum(axis=1), 1)


@pytest.mark.parametrize("shrinkage", [0.2, 1.0, "auto"])
@pytest.mark.parametrize("classes", [2, 3])
def test_shrunken_lda_on_more_genes_than_samples_equals_scikit_learn(planted, shrinkage, classes):
    data = planted(samples=25, genes=70, classes=classes)
    X, y = data.X.to_numpy() * np.linspace(1, 4, 70), np.arange(25) % classes
    stage = named_stage("classifier", "lda", {"shrinkage": shrinkage})
    ours = fit_classifier(stage, X[:20], y[:20])
    theirs = LinearDiscriminantAnalysis("lsqr", shrinkage).fit(X[:20], y[:20])
    assert not hasattr(ours, "covariance_")
    np.testing.assert_allclose(ours.decision_function(X[20:]), theirs.decision_function(X[20:]))
