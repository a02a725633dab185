"""Forward selection, recursive elimination, and the searches that only cut a ranking."""

import numpy as np
import pytest
from sklearn.feature_selection import RFE, SequentialFeatureSelector, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from genehive import InputError, compose
from genehive.pipeline.fitting import fit


def table(scores):
    return lambda subset: scores.get(subset, 0.0)


def bare(search, **changes):
    return compose("f-test", **{"preprocess": "", "prefilter": "", "search": search, **changes})


def test_forward_adds_the_genes_that_scikit_learn_adds(planted):
    # Sixteen samples keep scikit-learn's means exact, so ties fall the same way.
    training = planted(16, 5, shift=1, seed=2).training()
    method = bare("forward", fitness="accuracy", classifier="naive-bayes", max_genes=3)
    path = fit(compose(method, options={"fitness.cv": "loo"}), training).path
    peer = SequentialFeatureSelector(GaussianNB(), n_features_to_select=3, cv=LeaveOneOut())
    assert sorted(path[2]) == peer.fit(training.X, training.y).get_support(indices=True).tolist()


PLATEAU = {(2,): 0.5, (0, 2): 0.5, (0, 2, 3): 1.0, (0, 1, 2, 3): 1.0}


@pytest.mark.parametrize(
    ("stop", "panel", "rounds"),
    [("size", [2, 0, 3], 5), ("perfect", [2, 0, 3], 3), ("no-gain", [2], 2)],
)
def test_forward_crosses_plateaus_and_keeps_the_shortest_best(
    stop, panel, rounds, task_for, search
):
    found = search("forward", task_for(table(PLATEAU), 5, unit=True), stop=stop, size=None)
    assert (found.genes, len(found.path)) == (panel, rounds)
    assert found.path[:2] == [[2], [2, 0]]


def test_floating_drops_a_gene_that_later_ones_make_redundant(task_for, search):
    scores = {(0,): 5, (0, 1): 6, (0, 1, 2): 7, (1, 2): 8, (1, 2, 3): 9}
    assert search("forward", task_for(table(scores), 5), size=3).genes == [0, 1, 2]
    found = search("forward", task_for(table(scores), 5), size=3, floating=True)
    assert found.path == [[0], [1, 2], [1, 2, 3]]


@pytest.mark.parametrize("floating", [False, True])
def test_with_swaps_no_single_replacement_is_better(floating, task_for, search):
    pairs = np.random.default_rng(5).normal(0.2, size=(15, 15))

    def score(genes):
        return pairs[np.ix_(sorted(genes), sorted(genes))].sum()

    def improvable(genes):
        rivals = ({*genes, new} - {old} for old in genes for new in set(range(15)) - set(genes))
        return any(score(rival) > score(genes) for rival in rivals)

    assert improvable(search("forward", task_for(score, 15), size=5).path[-1])
    found = search("forward", task_for(score, 15), size=5, swaps=True, floating=floating)
    assert not improvable(found.path[-1])
    assert score(found.genes) == max(map(score, found.path))


def test_forward_cut_short_keeps_the_best_of_an_unfinished_round(task_for, search):
    found = search("forward", task_for(table({(4,): 1, (1, 4): 2, (3, 4): 3}), 5, most=7))
    assert (list(found.genes), found.path) == ([1, 4], [[4]])


def test_forward_adds_nothing_to_forced_genes_that_need_no_help(planted):
    method = bare("forward", classifier="knn", include="g0", max_genes=3)
    assert fit(method, planted(shift=20).training()).panel.tolist() == [0]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("classifier", "peer"),
    [("svm", SVC(kernel="linear", tol=1e-8)), ("logistic", LogisticRegression())],
)
def test_rfe_ranks_as_scikit_learn_does(classifier, peer, classes, planted):
    training = planted(30, 25, classes, shift=1).training()
    ranking = np.argsort(RFE(peer, n_features_to_select=1).fit(training.X, training.y).ranking_)
    fitted = fit(bare("rfe", classifier=classifier, options={"search.step": 0}), training)
    assert fitted.panel.tolist() == ranking[:10].tolist()
    assert [genes.tolist() for genes in fitted.path[:3]] == [
        ranking[:n].tolist() for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("classes", [2, 5])
def test_rfe_in_large_steps_ranks_as_fitting_afresh_does(classes, planted):
    training = planted(40, 5000, classes, shift=1).training()
    X, svc = training.X, SVC(kernel="linear", tol=1e-10)
    ranking, left = np.arange(5000), 5000
    while left > 1:
        genes = np.sort(ranking[:left])
        weights = np.square(svc.fit(X[:, genes], training.y).coef_).sum(axis=0)
        ranking[:left] = genes[np.argsort(-weights)]
        fewer = left - max(1, int(0.3 * left))
        left = 10 if fewer < 10 < left else fewer
    fitted = fit(bare("rfe", classifier="svm", options={"search.step": 0.3}), training)
    assert fitted.panel.tolist() == ranking[:10].tolist()


def test_rfe_keeps_no_trace_of_a_dropped_gene_that_dwarfs_the_rest(planted):
    data = planted(30, 25, shift=1)
    method = bare("rfe", classifier="svm", options={"search.step": 0})
    expected = fit(method, data.training()).panel.tolist()
    data.X["huge"] = 1e8 * np.random.default_rng(0).normal(size=30)
    assert fit(method, data.training()).panel.tolist() == expected


def test_rfe_borrows_a_linear_svms_weights_and_weighs_genes_beside_forced_ones(planted):
    data = planted(60, 40, signal=2, shift=3)
    data.X["g2"] = data.X["g0"]
    by_svm, by_knn = (
        fit(bare("rfe", classifier=name, include="g2", max_genes=2), data.training()).panel.tolist()
        for name in ("svm", "knn")
    )
    assert by_svm == by_knn == [2, 1]


def test_rfe_out_of_budget_ranks_by_its_latest_weights(planted):
    training = planted().training()
    fitted = fit(bare("rfe", max_genes=4, max_evaluations=1), training)
    weights = SVC(kernel="linear", tol=1e-8).fit(training.X, training.y).coef_[0]
    assert fitted.panel.tolist() == np.argsort(-abs(weights))[:4].tolist()
    assert fitted.cut_short == "max_evaluations"


def test_top_takes_the_head_of_the_ranking(planted):
    training = planted(genes=600).training()
    ranking = np.argsort(-f_classif(training.X, training.y)[0]).tolist()
    fitted = fit(compose("f-test", options={"search.size": 4}), training)
    assert fitted.panel.tolist() == ranking[:4]
    assert [genes.tolist() for genes in fitted.path] == [ranking[:size] for size in range(1, 9)]


def test_none_evaluates_exactly_the_given_panel(planted):
    training = planted().training()
    assert fit(bare("none", include="g9, g4", max_genes=5), training).panel.tolist() == [9, 4]
    assert len(fit(bare("none"), training).panel) == 60


@pytest.mark.parametrize(
    ("name", "changes"),
    [("top", {}), ("top", {"prefilter": "none"}), ("none", {"max_genes": 5})],
)
def test_cutting_genes_that_nothing_has_ranked_is_refused(name, changes):
    with pytest.raises(InputError, match="--prefilter f-test"):
        bare(name, **changes)
