from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestCentroid

from genehive import PanelClassifier
from genehive.contracts import Training
from genehive.errors import InputError
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive_plugins.comparators.estimators import PenalisedLogistic, ShrunkenCentroids

METHODS = ["ktsp", "pam", "lasso", "elastic-net"]


def cohort(samples=60, genes=80, classes=2, shift=1.5, seed=0):
    y = np.arange(samples) % classes
    X = np.random.default_rng(seed).normal(size=(samples, genes))
    X[:, :12] += shift * (y[:, None] == np.arange(12) % classes)
    return X, y


def fitted(method, X, y, **settings):
    return fit(compose(method, **settings), Training(X, y), checked=False)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", METHODS)
def test_each_finds_the_markers_within_a_cap_and_reads_only_them(method, classes):
    found, (new, y) = (
        fitted(method, *cohort(classes=classes, shift=2.5), max_genes=12),
        cohort(300, classes=classes, shift=2.5, seed=1),
    )
    assert set(found.reads) == set(found.panel)
    assert 2 <= len(found.panel) <= 12
    assert np.mean(found.panel < 12) >= 0.5
    assert np.mean(found.predict(Training(new)).answers.calls == y) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_a_size_is_exact_and_counts_included_genes(method):
    found = fitted(method, *cohort(), include=["70", "71"], options={"search.size": 30})
    assert len(set(found.panel)) == 30
    assert found.panel[:2].tolist() == [70, 71]


def test_ktsp_is_a_majority_of_the_best_disjoint_pairs():
    (X, y), new = cohort(41, 20, shift=1), cohort(200, 20, shift=1, seed=1)[0]
    ranks = X.argsort(axis=1).argsort(axis=1)

    def merit(pair):
        wins, gaps = X[:, pair[0]] > X[:, pair[1]], ranks[:, pair[0]] - ranks[:, pair[1]]
        return tuple(round(each[y == 1].mean() - each[y == 0].mean(), 9) for each in (wins, gaps))

    pairs = []
    for pair in sorted(permutations(range(20), 2), key=merit, reverse=True):
        if len(pairs) < 5 and not set(pair) & set(np.ravel(pairs)):
            pairs.append(pair)
    found = fitted("ktsp", X, y, options={"search.size": 10})
    votes = np.sum([new[:, high] > new[:, low] for high, low in pairs], axis=0)
    assert found.panel.tolist() == np.ravel(pairs).tolist()
    assert found.predict(Training(np.exp(3 * new))).answers.calls.tolist() == (votes >= 3).tolist()


def test_ktsp_needs_room_for_a_pair():
    with pytest.raises(InputError, match="two genes"):
        fitted("ktsp", *cohort(), max_genes=1)


def test_shrunken_centroids_are_those_of_scikit_learn():
    X, y = cohort(61, classes=3)
    theirs = NearestCentroid(shrink_threshold=0.8).fit(X, y)
    scales = theirs.within_class_std_dev_ + np.median(theirs.within_class_std_dev_)
    distances = np.square((X[:, None] - theirs.centroids_) / scales).sum(axis=2)
    odds = np.bincount(y) * np.exp(-distances / 2)
    ours = ShrunkenCentroids(threshold=0.8).fit(X, y).predict_proba(X)
    assert ours == pytest.approx(odds / odds.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(("classes", "l1_ratio"), [(2, 1.0), (2, 0.5), (3, 0.5)])
def test_working_sets_give_the_solution_on_all_genes(classes, l1_ratio):
    X, y = cohort(61, classes=classes)
    settings = {"l1_ratio": l1_ratio, "solver": "saga", "tol": 1e-7, "max_iter": 5000}
    theirs = LogisticRegression(C=1 / (61 * 0.06), class_weight="balanced", **settings).fit(X, y)
    ours = PenalisedLogistic(0.06, l1_ratio).fit(X, y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X), abs=0.02)


def test_the_elastic_net_keeps_correlated_genes_that_the_lasso_drops():
    X, y = cohort(shift=0)
    X[:, :8] = (X[:, 0] + 3 * y)[:, None] + 0.05 * X[:, 8:16]
    kept = [
        np.sum(PanelClassifier(name, max_genes=8).fit(X, y).fit_.panel < 8) for name in METHODS[2:]
    ]
    assert kept[0] < kept[1]
