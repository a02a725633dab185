import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from genehive.contracts import Training
from genehive.errors import InputError
from genehive.pipeline.prefiltering import gene_scores
from genehive.pipeline.stages import named_stage
from genehive_plugins.classifiers.mfsac import BASES, FILTERS, OPTIONS
from genehive_plugins.classifiers.mfsac.clustering import Clusterer
from genehive_plugins.classifiers.mfsac.ensemble import MFSACClassifier
from genehive_plugins.classifiers.mfsac.selection import balanced_bootstrap, find_features
from genehive_plugins.classifiers.mfsac.voters import fit_voter

PAPER = runpy.run_path(str(Path(__file__).with_name("mfsac_transcription.py")))


def assert_same_clusters(X, y, copies, name):
    rows = np.arange(len(y)).repeat(copies)
    expected = PAPER["cluster"](X[rows], PAPER["Filters"](y, rows).by_name()[name])
    found = Clusterer(y, copies.astype(float))(X, name)
    assert PAPER["members_of"](found) == [members for _, members in expected]
    np.testing.assert_allclose(found.scores, [score for score, _ in expected], atol=1e-12)


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("sizes", [(22, 15), (9, 2, 12, 3)])
@pytest.mark.parametrize("most_copies", [1, 3])
def test_clusters_equal_the_transcriptions(name, sizes, most_copies):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), 40)) + 0.5 * rng.normal(size=(len(sizes), 40))[y]
    assert_same_clusters(X, y, rng.integers(1, most_copies + 1, len(y)), name)


def test_relieff_clusters_with_tied_values_and_a_class_of_one():
    rng = np.random.default_rng(1)
    y = np.repeat([0, 1, 2], [12, 1, 9])
    X = rng.integers(3, size=(len(y), 30)).astype(float)
    assert_same_clusters(X, y, rng.integers(1, 3, len(y)), "relieff")


@pytest.mark.parametrize("name", FILTERS)
def test_clusters_equal_the_transcriptions_on_colon(shared_data, name):
    table = pd.read_csv(shared_data / "expression" / "alon_colon.csv.gz", usecols=range(1, 102))
    table = table.sort_values("class")
    y = pd.factorize(table.pop("class"))[0]
    assert_same_clusters(stats.zscore(table.to_numpy()), y, np.ones(len(y), int), name)


@pytest.mark.parametrize("name", FILTERS)
def test_a_lone_gene_scores_in_a_cluster_as_in_the_prefilter(planted, name):
    training = planted(classes=3).training()
    training = training.take_samples(training.y.argsort()).take_genes(np.array([0]))
    options = {"t-test": {"form": "zhou-wang"}, "relieff": {"n_neighbors": 3}}.get(name)
    expected = gene_scores(named_stage("prefilter", name, options), training)
    found = Clusterer(training.y, np.ones(40))(training.X, name)
    np.testing.assert_allclose(found.scores, expected)


def test_features_are_the_signed_means_of_the_best_clusters_of_the_top_genes(planted):
    training = planted(genes=200, shift=1).training()
    X, y = training.X, training.y
    copies = balanced_bootstrap(y, np.random.default_rng(0))
    rows = np.arange(len(y)).repeat(copies)
    score = PAPER["Filters"](y, rows).snr
    top = np.argsort([-score(gene) for gene in X[rows].T])[:60]
    clusters = sorted(PAPER["cluster"](X[rows][:, top], score), reverse=True)
    assert len(clusters) > 2
    means = [np.mean([s * X[:, top[g]] for g, s in members], 0) for _, members in clusters[:2]]
    (found,) = find_features(X, y, copies, top=60, representatives=2, filters=["snr"])
    np.testing.assert_allclose(X[:, found.genes] @ found.weights, np.transpose(means))


def test_a_bootstrap_is_balanced_and_loses_no_class():
    y, rng = np.repeat([0, 1, 2], [95, 5, 1]), np.random.default_rng(0)
    draws = np.array([balanced_bootstrap(y, rng) for _ in range(50)])
    assert all(len(set(np.bincount(y, copies))) == 1 for copies in draws)
    assert (draws[:, :95] > 0).mean() == pytest.approx(1 - 1 / np.e, abs=0.02)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("base", BASES)
def test_voters_call_as_scikit_learn_does(base, classes):
    rng = np.random.default_rng(0)
    y = np.arange(40) % classes
    X, new = 3 * rng.normal(size=(40, 3)) + y[:, None], 3 * rng.normal(size=(300, 3))
    rows = np.arange(40).repeat(balanced_bootstrap(y, rng))
    peer = {
        "knn": KNeighborsClassifier(5),
        "naive-bayes": GaussianNB(),
        "svm-rbf": SVC(),
        "tree": DecisionTreeClassifier(random_state=0),
    }[base].fit(X[rows], y[rows])
    voter = fit_voter(base, X[rows], y[rows], n_neighbors=5, random_state=np.random.RandomState(0))
    np.testing.assert_array_equal(voter.predict(new), peer.predict(new))


@pytest.mark.parametrize("base", BASES)
def test_the_ensemble_calls_new_samples_from_its_own_columns_alone(planted, base):
    data, new = (planted(60, 300, classes=3, signal=9, seed=seed) for seed in (0, 1))
    fitted = MFSACClassifier(base=base, bootstraps=3, top=15, random_state=0).fit(data.X, data.y)
    shares = fitted.predict_proba(new.X)
    assert fitted.score(new.X, new.y) > 0.9
    np.testing.assert_allclose(21 * shares, (21 * shares).round())
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    columns = fitted.columns_[::-1]
    assert len(columns) < 150
    narrow = fitted.on_columns(columns)
    np.testing.assert_array_equal(narrow.predict_proba(new.X.iloc[:, columns]), shares)
    np.testing.assert_array_equal(fitted.predict_proba(new.X[:1]), shares[:1])
    with pytest.raises(ValueError, match="every one"):
        fitted.on_columns(columns[1:])


def test_genes_rank_by_how_many_voters_read_them(planted):
    training = planted(genes=300, signal=4).training()
    fitted = MFSACClassifier(top=20, random_state=0).fit(training.X, training.y)
    reads = sum(member.weights.any(axis=1) for member in fitted.to_rule().members)
    assert len(fitted.voters_) == 70
    assert sorted(fitted.columns_) == np.flatnonzero(reads).tolist()
    assert fitted.frequencies_.tolist() == reads[fitted.columns_].tolist()
    assert fitted.frequencies_.tolist() == sorted(fitted.frequencies_, reverse=True)
    assert set(fitted.columns_[:4]) == {0, 1, 2, 3}


def test_the_prefilter_gives_the_classifiers_ranking(planted):
    training = planted().training()
    fitted = MFSACClassifier(top=10, random_state=0).fit(training.X, training.y)
    rng = np.random.default_rng(np.random.RandomState(0).randint(2**31 - 1))
    stage = named_stage("prefilter", "mfsac", {"top": 10})
    ranking = np.argsort(-gene_scores(stage, Training(training.X, training.y, rng=rng)))
    assert ranking[: len(fitted.columns_)].tolist() == fitted.columns_.tolist()


@pytest.mark.parametrize("base", BASES)
def test_constant_genes_give_a_call_and_no_warning(base):
    X, y = np.ones((6, 4)), [0, 1] * 3
    assert set(MFSACClassifier(base=base, bootstraps=1).fit(X, y).predict(X)) <= {0, 1}


def test_the_estimator_has_the_records_defaults_and_rules():
    defaults = {option.name: option.default for option in OPTIONS}
    assert MFSACClassifier().get_params() == {**defaults, "random_state": None}
    with pytest.raises(InputError, match="base must be one of"):
        MFSACClassifier(base="forest").fit([[0], [1]], [0, 1])


def test_scikit_learns_estimator_checks():
    check_estimator(MFSACClassifier(bootstraps=2), on_skip=None)
