import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import ShuffleSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from genehive.contracts import GAVE_UP, Cutoff
from genehive.pipeline.folds import make_folds
from genehive.pipeline.scoring import EstimatorScorer, make_scorer
from genehive.pipeline.stages import named_stage
from genehive_plugins.classifiers import naive_bayes
from genehive_plugins.classifiers.checked import CheckedScorer
from genehive_plugins.classifiers.standard import logistic

CASES = [
    ("knn", {}, KNeighborsClassifier()),
    ("knn", {"n_neighbors": 1}, KNeighborsClassifier(1)),
    ("knn", {"n_neighbors": 12}, KNeighborsClassifier(12)),
    ("knn", {"weights": "distance"}, KNeighborsClassifier(weights="distance")),
    ("naive-bayes", {}, GaussianNB()),
    ("naive-bayes", {"var_smoothing": 0.1}, GaussianNB(var_smoothing=0.1)),
    ("lda", {}, LinearDiscriminantAnalysis()),
    ("lda", {"shrinkage": 0.3}, LinearDiscriminantAnalysis("lsqr", 0.3)),
]
each_case = pytest.mark.parametrize(
    ("name", "options", "peer"), CASES, ids=[f"{name}{options}" for name, options, _ in CASES]
)


def cohort(kind, samples=37, genes=40, classes=3):
    rng = np.random.default_rng(len(kind))
    y = rng.permutation(samples) % classes
    X = rng.normal(size=(samples, genes)) + rng.normal(size=(classes, genes))[y] / 2
    if kind == "levels":
        X = np.clip(X.round(), -1, 1)
    elif kind == "copies":
        X[-10:], X[:, 1] = X[:10], X[:, 0]
    elif kind == "constant":
        X[:, :3] = [0, 0.1, 7]
        X[0, 0], X[:, 3] = 1, y
    elif kind == "unscaled":
        X = (X * 10 ** rng.uniform(-2, 4, genes)) + 10 ** rng.uniform(0, 4, genes)
    elif kind == "rare class":
        y[0], y[1:3] = classes, classes + 1
    return X, y


def scorers(name, options, X, y, cv):
    stage, folds = named_stage("classifier", name, options), make_folds(cv, y)
    compiled = make_scorer(stage, X, y, folds)
    assert isinstance(compiled, CheckedScorer)
    return compiled, EstimatorScorer(stage, X, y, folds)


def walk(steps, genes=40):
    rng, held, subsets = np.random.default_rng(1), {0}, []
    for _ in range(steps):
        gene = rng.choice(list(held)) if len(held) > rng.integers(1, 9) else rng.integers(genes)
        held = held ^ {int(gene)} or {0}
        subsets.append(tuple(sorted(held)))
    return subsets


@each_case
@pytest.mark.parametrize("classes", [2, 4])
def test_leave_one_out_equals_scikit_learn_with_no_help_from_it(
    name, options, peer, classes, monkeypatch
):
    X, y = cohort("plain", classes=classes)
    compiled, _ = scorers(name, options, X, y, "loo")
    monkeypatch.delattr("genehive_plugins.classifiers.checked.fit_classifier")
    for subset in [(4,), (1, 5, 9, 20, 21, 33)]:
        expected = cross_val_predict(
            peer, X[:, subset], y, cv=make_folds("loo", y).splits, method="predict_proba"
        )
        np.testing.assert_allclose(compiled.decisions(subset), expected, atol=1e-8)
        np.testing.assert_array_equal(compiled.calls(subset), expected.argmax(axis=1))


@each_case
@pytest.mark.parametrize("kind", ["levels", "copies", "constant", "unscaled", "rare class"])
def test_awkward_data_and_folds_give_the_estimators_answers(name, options, peer, kind):
    X, y = cohort(kind, samples=83 if kind == "levels" else 37)
    rows = np.arange(len(y))
    splits = [
        *ShuffleSplit(2, test_size=0.3, train_size=0.6, random_state=0).split(X),
        (rows[y != 0], rows[::2]),
        (rows[1:], rows[:1]),
    ]
    compiled, general = scorers(name, options, X, y, splits)
    for subset in [(0,), (2,), (0, 1), (1, 2, 3), (3, 7), (5, 6, 7, 8), tuple(range(18))]:
        np.testing.assert_array_equal(compiled.calls(subset), general.calls(subset))
        np.testing.assert_allclose(compiled.decisions(subset), general.decisions(subset), atol=1e-5)


@each_case
def test_answers_do_not_depend_on_earlier_calls(name, options, peer):
    X, y = cohort("unscaled")
    subsets, costs = walk(600), 2 ** np.arange(len(y))
    forward, backward = (scorers(name, options, X, y, 4)[0] for _ in range(2))
    singly = [backward.losses([subset], costs)[0] for subset in reversed(subsets)]
    assert forward.losses(subsets, costs).tolist() == singly[::-1]
    np.testing.assert_array_equal(forward.decisions(subsets[9]), backward.decisions(subsets[9]))


@pytest.mark.parametrize("race", [False, True])
def test_giving_up_hides_only_subsets_that_lose(race):
    X, y = cohort("levels")
    compiled, general = scorers("knn", {}, X, y, 3)
    subsets, costs = walk(25), np.ones(len(y), np.int64)
    exact = general.losses(subsets, costs)
    np.testing.assert_array_equal(compiled.losses(subsets, costs), exact)
    beat = -float(np.median(exact))
    losses = compiled.losses(subsets, costs, Cutoff(np.zeros(len(subsets)), 1.0, beat, race))
    assert GAVE_UP in losses
    for loss, true in zip(losses, exact, strict=True):
        assert loss == true or (loss == GAVE_UP and -true <= beat)
        beat = max(beat, -true) if race else beat


def test_naive_bayes_is_right_when_genes_evict_each_other_and_products_could_overflow(monkeypatch):
    monkeypatch.setattr(naive_bayes, "_TABLE_BYTES", 8000)
    X, y = cohort("plain", genes=150)
    X[:, 0] *= 1e4
    compiled, general = scorers("naive-bayes", {}, X, y, 3)
    subset = tuple(range(150))
    np.testing.assert_allclose(compiled.decisions(subset), general.decisions(subset), atol=1e-8)


def test_lda_follows_scikit_learn_where_it_drops_a_direction_between_means():
    X, y = cohort("plain")
    X[:, 0] = 1e-5 * X[:, 0] + (y == 0)
    compiled, general = scorers("lda", {}, X, y, 3)
    np.testing.assert_array_equal(compiled.calls((0, 1, 2)), general.calls((0, 1, 2)))


WEIGHTS = [None, "balanced", {0: 3.0, 1: 0.7}]


@pytest.mark.parametrize("class_weight", WEIGHTS, ids=str)
@pytest.mark.parametrize("C", [0.05, 1, 2000])
@pytest.mark.parametrize(("classes", "cv"), [(2, "loo"), (2, 3), (4, "loo"), (4, 3)])
def test_logistic_equals_the_converged_fit_with_no_help(classes, cv, C, class_weight, monkeypatch):
    X, y = cohort("copies", classes=classes)
    compiled, _ = scorers("logistic", {"C": C, "class_weight": class_weight}, X, y, cv)
    monkeypatch.delattr("genehive_plugins.classifiers.checked.fit_classifier")
    peer = logistic(C=C, class_weight=class_weight, solver="newton-cholesky", tol=1e-10)
    folds = make_folds(cv, y)
    for subset in [(4,), (0, 1, 5, 9, 20, 21, 33, 34, 35, 36)]:
        expected = cross_val_predict(peer, X[:, subset], y, cv=folds.splits, method="predict_proba")
        np.testing.assert_allclose(compiled.decisions(subset), expected[folds.tested], atol=1e-5)
        np.testing.assert_array_equal(compiled.calls(subset), expected[folds.tested].argmax(axis=1))


@pytest.mark.parametrize("kind", ["plain", "levels", "unscaled"])
@pytest.mark.parametrize("classes", [2, 5])
def test_logistic_stops_early_only_where_going_on_changes_no_call(kind, classes):
    X, y = cohort(kind, classes=classes)
    compiled, _ = scorers("logistic", {"C": 100}, X, y, "loo")
    for subset in walk(60):
        np.testing.assert_array_equal(compiled.calls(subset), compiled.decisions(subset).argmax(1))


def test_logistic_leaves_lost_classes_ties_and_wide_subsets_to_scikit_learn():
    X, y = cohort("constant", samples=36, genes=200)
    rows = np.arange(len(y))
    cases = [([(rows[y != 0], rows)], (5, 6)), ([(rows, rows)], (2,)), (2, tuple(range(200)))]
    for cv, subset in cases:
        compiled, general = scorers("logistic", {}, X, y, cv)
        np.testing.assert_array_equal(compiled.decisions(subset), general.decisions(subset))
    short = named_stage("classifier", "logistic", {"max_iter": 5})
    assert isinstance(make_scorer(short, X, y, make_folds(2, y)), EstimatorScorer)


@pytest.mark.parametrize(
    "kind", ["plain", "levels", "copies", "constant", "unscaled", "rare class"]
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "entropy", "max_depth": 3},
        {"min_samples_leaf": 4},
        {"class_weight": "balanced", "min_samples_leaf": 2},
        {"class_weight": {0: 3.0, 1: 0.7}, "criterion": "log_loss"},
    ],
    ids=str,
)
def test_the_tree_gives_the_estimators_answers(kind, options):
    X, y = cohort(kind)
    X[:, 4] = 1 + 1.2e-7 * (X[:, 4] + y).round()
    rows = np.arange(len(y))
    splits = [(rows[rows % 12 != fold], rows[fold::12]) for fold in range(12)]
    compiled, general = scorers("tree", options, X, y, [*splits, (rows[y == 0], rows[:3])])
    for subset in [(0,), (2,), (4,), (0, 1), (3, 4, 7), tuple(range(5, 18))]:
        np.testing.assert_array_equal(compiled.calls(subset), general.calls(subset))
        np.testing.assert_allclose(compiled.decisions(subset), general.decisions(subset))
