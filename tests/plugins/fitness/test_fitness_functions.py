from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from genehive.contracts import NOT_BETTER, Training
from genehive.pipeline.folds import make_folds
from genehive.pipeline.stages import named_stage

SUBSETS = [(0,), (1, 5), (0, 2, 7)]


def cohort(*counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(1).normal(size=(len(y), 8))
    X[:, :3] += y[:, None] == np.arange(3)
    return Training(X, y)


def build(name, training, classifier="naive-bayes", **options):
    seeded = replace(training, rng=np.random.default_rng(3))
    return named_stage("fitness", name, options).build(
        seeded, named_stage("classifier", classifier)
    )


def splits(training):
    return make_folds(5, training.y, None, np.random.default_rng(3)).splits


def pooled(metric, training, subset, cv):
    calls = cross_val_predict(GaussianNB(), training.X[:, subset], training.y, cv=cv)
    return metric(training.y, calls)


@pytest.mark.parametrize(
    ("name", "metric"),
    [("accuracy", accuracy_score), ("balanced-accuracy", balanced_accuracy_score)],
)
def test_accuracies_equal_scikit_learns(name, metric):
    training = cohort(25, 10, 6)
    expected = [pooled(metric, training, subset, splits(training)) for subset in SUBSETS]
    assert build(name, training).score(SUBSETS) == pytest.approx(expected)


def test_equal_balanced_errors_tie_exactly():
    costs = build("balanced-accuracy", cohort(21, 7)).costs
    assert 3 * costs[0] == costs[-1]


def test_weighted_is_equation_12_and_gives_up_only_on_what_cannot_win():
    training = cohort(12, 9)
    expected = [
        0.85 * pooled(accuracy_score, training, subset, LeaveOneOut())
        + 0.15 * (8 - len(subset)) / 8
        for subset in SUBSETS
    ]
    fitness = build("weighted", training)
    assert fitness.score(SUBSETS) == pytest.approx(expected)
    bar = max(expected) - 1e-9
    for value, exact in zip(fitness.score(SUBSETS, bar), expected, strict=True):
        assert value == pytest.approx(exact) or (value == NOT_BETTER and exact <= bar)


@pytest.mark.parametrize(
    ("classifier", "peer", "counts"),
    [
        ("naive-bayes", GaussianNB(), (25, 11, 7)),
        ("knn", KNeighborsClassifier(), (25, 11, 7)),
        ("knn", KNeighborsClassifier(), (25, 11)),
        ("svm", SVC(kernel="linear", tol=1e-8), (16, 16)),
    ],
)
def test_auc_is_scikit_learns_mean_over_folds(classifier, peer, counts):
    training = cohort(*counts)
    options = {"cv": splits(training), "scoring": "roc_auc" if len(counts) == 2 else "roc_auc_ovr"}
    subsets = SUBSETS[::2]
    expected = [
        cross_val_score(peer, training.X[:, s], training.y, **options).mean() for s in subsets
    ]
    assert build("auc", training, classifier).score(subsets) == pytest.approx(expected)


def test_auc_pools_folds_that_hold_one_class():
    training = cohort(12, 9)
    chances = cross_val_predict(
        GaussianNB(), training.X[:, :2], training.y, cv=LeaveOneOut(), method="predict_proba"
    )
    fitness = build("auc", training, cv="loo")
    assert fitness.score([(0, 1)])[0] == pytest.approx(roc_auc_score(training.y, chances[:, 1]))
    assert fitness.accuracy((0, 1)) == pooled(accuracy_score, training, [0, 1], LeaveOneOut())


@pytest.mark.parametrize("name", ["auc", "balanced-accuracy", "error-size"])
def test_a_class_of_one_sample_is_scored(name):
    assert np.isfinite(build(name, cohort(10, 10, 1)).score(SUBSETS)).all()


@pytest.mark.parametrize(
    ("balanced", "metric"), [(True, balanced_accuracy_score), (False, accuracy_score)]
)
def test_error_size_gives_both_objectives(balanced, metric):
    training = cohort(25, 10, 6)
    expected = [[1 - pooled(metric, training, s, splits(training)), len(s)] for s in SUBSETS]
    values = build("error-size", training, balanced=balanced).score(SUBSETS)
    assert values == pytest.approx(np.array(expected))


@pytest.mark.parametrize(("rule", "size"), [("lowest-error", 9), ("one-se", 4)])
def test_one_panel_is_taken_from_a_front_by_the_stated_rule(rule, size):
    # With 100 samples, an error of 0.1 has a standard error of 0.03.
    front = np.array([[0.3, 1], [0.135, 2], [0.1, 9], [0.125, 4]])
    assert front[build("error-size", cohort(50, 50), rule=rule).choose(front), 1] == size
