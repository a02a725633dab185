import os
import signal
import subprocess
import sys
from unittest import mock

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

import genehive
from genehive import compose
from genehive.contracts import GAVE_UP, Cutoff, Training
from genehive.pipeline.classifying import fit_rule
from genehive.pipeline.folds import make_folds
from genehive_plugins.classifiers.svm import kernels, pairs
from genehive_plugins.classifiers.svm import scorer as scorer_module
from genehive_plugins.classifiers.svm.linear import LinearSVM
from genehive_plugins.classifiers.svm.pairs import solve_pairs
from genehive_plugins.classifiers.svm.scorer import SvmScorer

# libsvm keeps its kernel in float32, so its own decision values are this rough at a large C.
NEAR_TIE = 5e-3


def libsvm(X, y, folds, **options):
    """Held-out calls, and whether each is clear of a tie in every pair."""
    calls, clear = [], []
    for train, test in folds.splits:
        if len(set(y[train])) == 1:
            calls += [y[train][0]] * len(test)
            clear += [True] * len(test)
            continue
        svc = SVC(tol=1e-8, decision_function_shape="ovo", **options).fit(X[train], y[train])
        calls += svc.predict(X[test]).tolist()
        margins = np.abs(svc.decision_function(X[test])).reshape(len(test), -1)
        clear += (margins.min(axis=1) > NEAR_TIE).tolist()
    return np.array(calls), np.array(clear)


def cohort(seed, samples, genes, classes, levels=None):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.arange(2 * classes) // 2, rng.integers(classes, size=samples)])
    X = rng.random((len(y), genes)) + 0.5 * rng.random((classes, genes))[y]
    return (np.round(X * levels) / levels if levels else X), y


def assert_agrees(X, y, cv, C, **options):
    folds = make_folds(cv, y)
    kernel = "rbf" if "gamma" in options else "linear"
    expected, clear = libsvm(X, y, folds, C=C, kernel=kernel, **options)
    scorer = SvmScorer(X, y, folds, C=C, **{"class_weight": None, **options})
    subset = tuple(range(X.shape[1]))
    calls = scorer.calls(subset)
    np.testing.assert_array_equal(calls[clear], expected[clear])
    # Counting errors takes short cuts that calling does not; costs tell the samples apart.
    costs = np.random.default_rng(0).integers(1, 2**40, len(calls))
    assert scorer.losses([subset], costs) == [costs[calls != scorer.truth].sum()]
    return clear.mean()


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("C", [0.01, 1, 200])
@pytest.mark.parametrize(
    "cv", ["loo", 4, ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0)]
)
def test_calls_equal_libsvms(classes, C, cv):
    X, y = cohort(classes, 24, 5, classes)
    assert assert_agrees(X, y, cv, C) > (0.5 if C >= 1 else -1)


@pytest.mark.parametrize("gamma", ["scale", "auto", 0.05, 30.0])
@pytest.mark.parametrize("cv", ["loo", 4])
def test_gaussian_calls_equal_libsvms(gamma, cv):
    X, y = cohort(1, 30, 4, 3)
    assert assert_agrees(X + np.arange(4), y, cv, 5.0, gamma=gamma) > 0.7


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    samples=st.integers(0, 14),
    genes=st.integers(1, 9),
    classes=st.integers(2, 4),
    levels=st.sampled_from([None, 1, 2]),
    C=st.sampled_from([0.1, 1.0, 30.0]),
    flaw=st.sampled_from(["none", "duplicate rows", "constant gene", "repeated gene"]),
    cv=st.sampled_from(["loo", 2]),
)
def test_degenerate_data(seed, samples, genes, classes, levels, C, flaw, cv):
    X, y = cohort(seed, samples, genes, classes, levels)
    if flaw == "duplicate rows":
        X[::2] = X[0]
    elif flaw != "none":
        X[:, 0] = 3.0 if flaw == "constant gene" else X[:, -1]
    assert_agrees(X, y, cv, C)


@pytest.mark.parametrize("levels", [None, 1, 2])
@pytest.mark.parametrize("seed", range(8))
def test_duality_gap_is_closed_even_where_the_solution_is_not_unique(seed, levels):
    X, y = cohort(seed, 60, 4, 2, levels)
    C, signs = 2000.0, 1 - 2 * y
    (duals,), (bias,) = solve_pairs(X @ X.T, y, np.full(2, C), rank=4)
    weights = duals @ X
    primal = weights @ weights / 2 + C * np.maximum(1 - signs * (X @ weights + bias), 0).sum()
    assert (signs * duals).min() + 1e-9 >= 0 and (signs * duals).max() <= C + 1e-9  # noqa: PT018
    assert duals.sum() == pytest.approx(0, abs=1e-6)
    assert signs @ duals - weights @ weights / 2 == pytest.approx(primal, rel=1e-7)


@pytest.mark.parametrize("seed", range(20))
def test_a_huge_c_on_unscaled_intensities_reaches_the_least_hinge_loss(seed):
    X, y = cohort(seed, 70, 5, 2)
    X, signs, n = X * [20_000, 5000, 800, 100, 3000], 2 * y - 1, len(y)
    rows = np.column_stack([-signs[:, None] * X, -signs, -np.eye(n)])
    bounds = [(None, None)] * 6 + [(0, None)] * n
    least = linprog(np.r_[np.zeros(6), np.ones(n)], rows, -np.ones(n), bounds=bounds).fun
    margins = LinearSVM(C=10_000).fit(X, y).decision_function(X)
    assert np.maximum(1 - signs * margins, 0).sum() == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("class_weight", ["balanced", {0: 5.0, 1: 0.3, 2: 1.0}])
def test_class_weights_come_from_all_the_samples(class_weight):
    X, y = cohort(3, 30, 3, 3)
    fixed = dict(enumerate(compute_class_weight(class_weight, classes=np.arange(3), y=y)))
    folds = make_folds("loo", y)
    expected, clear = libsvm(X, y, folds, kernel="linear", C=3, class_weight=fixed)
    calls = SvmScorer(X, y, folds, C=3, class_weight=class_weight).calls((0, 1, 2))
    np.testing.assert_array_equal(calls[clear], expected[clear])


def test_a_class_of_one_sample_is_missing_from_its_own_fold():
    X, y = cohort(4, 12, 3, 2)
    y[0] = 2
    assert_agrees(X, y, "loo", 10.0)
    assert_agrees(X[:4], np.array([0, 1, 1, 1]), "loo", 10.0)


@pytest.mark.parametrize("levels", [None, 1])
def test_history_and_early_exit_change_no_answer(levels):
    X, y = cohort(5, 40, 25, 3, levels)
    folds, rng, costs = make_folds("loo", y), np.random.default_rng(0), np.ones(len(y), np.int64)
    subsets = [tuple(sorted(rng.choice(25, rng.integers(1, 9), replace=False))) for _ in range(300)]

    def scorer():
        return SvmScorer(X, y, folds, C=2000, class_weight=None)

    exact = np.concatenate([scorer().losses([subset], costs) for subset in subsets])
    np.testing.assert_array_equal(scorer().losses(subsets[::-1], costs)[::-1], exact)
    beat = -float(np.median(exact))
    hurried = scorer().losses(subsets, costs, Cutoff(np.zeros(300), 1.0, beat, False))
    np.testing.assert_array_equal(hurried, np.where(-exact > beat, exact, GAVE_UP))


def some_subsets(count):
    rng = np.random.default_rng(0)
    return [tuple(sorted(rng.choice(25, rng.integers(1, 13), replace=False))) for _ in range(count)]


@pytest.mark.parametrize("gamma", [0.0, 0.3, "scale"])
@pytest.mark.parametrize("C", [0.3, 3, 2000])
@pytest.mark.parametrize("classes", [2, 5])
def test_votes_proved_from_bounds_are_those_of_solving_every_fold(classes, C, gamma):
    X, y = cohort(9, 30, 25, classes)
    X = np.exp(3 * X) / 20  # long tails, so that one sample can move gamma="scale" a long way
    scorer = SvmScorer(X, y, make_folds("loo", y), C=C, class_weight=None, gamma=gamma)
    subsets, costs = some_subsets(150), np.random.default_rng(0).integers(1, 2**40, len(y))
    expected = [costs[scorer.calls(subset) != scorer.truth].sum() for subset in subsets]
    np.testing.assert_array_equal(scorer.losses(subsets, costs), expected)


@pytest.mark.parametrize("cv", ["loo", 4])
def test_each_fold_has_its_own_gamma_whatever_was_scored_before(cv):
    X, y = cohort(10, 30, 25, 2)
    X[0] *= 4
    folds = make_folds(cv, y)
    scorer = SvmScorer(X, y, folds, C=2, class_weight=None, gamma="scale")
    for subset in some_subsets(4):
        Z, svc = X[:, subset], SVC(C=2, tol=1e-8)
        expected = [svc.fit(Z[a], y[a]).decision_function(Z[b]) for a, b in folds.splits]
        np.testing.assert_allclose(scorer.decisions(subset)[:, 1], np.hstack(expected), atol=1e-4)


@pytest.mark.parametrize("gamma", [0.0, "scale"])
@pytest.mark.parametrize("cv", ["loo", 3])
def test_a_kernel_that_pauses_at_every_step_gives_the_same_answers(cv, gamma, monkeypatch):
    X, y = cohort(11, 20, 25, 3)
    subsets, costs = some_subsets(8), np.arange(1, len(y) + 1)

    def answers():
        scorer = SvmScorer(X, y, make_folds(cv, y), C=50, class_weight=None, gamma=gamma)
        return np.r_[
            scorer.losses(subsets, costs),
            scorer.losses(subsets, costs, Cutoff(np.zeros(8), 1.0, -np.inf, True)),
            scorer.decisions(subsets[0]).ravel(),
            LinearSVM(C=50).fit(X, y).coef_.ravel(),
        ]

    expected = answers()
    for module in (scorer_module, pairs):
        monkeypatch.setattr(module, "EFFORT_OF_A_CALL", 0)
    np.testing.assert_array_equal(answers(), expected)


@pytest.mark.parametrize("pauses", [3, 20, 45, 80])
def test_a_scorer_is_still_good_after_an_interruption(pauses, monkeypatch):
    X, y = cohort(12, 20, 25, 3)
    subsets, costs = some_subsets(8), np.arange(1, len(y) + 1)
    scorer = SvmScorer(X, y, make_folds("loo", y), C=50, class_weight=None, gamma="scale")
    expected = scorer.losses(subsets, costs)
    effects = [mock.DEFAULT] * pauses + [KeyboardInterrupt]
    with monkeypatch.context() as patch:
        patch.setattr(scorer_module, "EFFORT_OF_A_CALL", 0)
        stopping = mock.Mock(wraps=kernels.cross_validate, side_effect=effects)
        patch.setattr(kernels, "cross_validate", stopping)
        with pytest.raises(KeyboardInterrupt):
            scorer.losses(subsets, costs)
    np.testing.assert_array_equal(scorer.losses(subsets, costs), expected)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize("classes", [2, 4])
def test_a_walk_of_single_genes_gives_the_decisions_of_fresh_scorers(classes):
    X, y = cohort(5, 45, 25, classes)
    rng, genes = np.random.default_rng(0), {0, 1, 2}

    def scorer():
        return SvmScorer(X, y, make_folds("loo", y), C=100, class_weight=None)

    walker = scorer()
    for _ in range(60):
        genes = genes ^ set(rng.integers(25, size=rng.choice([1, 1, 1, 4])).tolist()) or {0}
        subset = tuple(sorted(genes))
        np.testing.assert_allclose(walker.decisions(subset), scorer().decisions(subset), atol=1e-6)


def test_a_panels_rule_is_libsvms_even_for_absent_classes():
    X, y = cohort(3, 40, 6, 4)
    stage, seen = compose("mabc", options={"classifier.C": 2}).classifier, y != 1
    theirs = SVC(kernel="linear", C=2, tol=1e-9).fit(X[seen], y[seen])
    rule = fit_rule(stage, Training(X, y).take_samples(np.flatnonzero(seen)))
    np.testing.assert_array_equal(rule.predict(X), theirs.predict(X))
    np.testing.assert_allclose(rule.scores(X), theirs.decision_function(X), atol=1e-3)
    alone = fit_rule(stage, Training(X, y).take_samples(np.flatnonzero(~seen)))
    assert (alone.predict(X) == 1).all()


def test_ctrl_c_in_the_middle_of_a_search(tmp_path):
    arguments = (
        "select example:srbct --method mabc --set search.iterations=1000000 "
        "--no-validate --no-track --jobs 1 --out run"
    )
    # The line comes from inside the search, once its kernel is compiled and running.
    program = """
import itertools, signal
from genehive.cli import main
from genehive_plugins.classifiers.svm.scorer import SvmScorer

def losses(*arguments, real=SvmScorer.losses, calls=itertools.count()):
    if next(calls) == 100:
        print("searching", flush=True)
    return real(*arguments)

SvmScorer.losses = losses
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
    command, pipe = [sys.executable, "-c", program, *arguments.split()], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert "searching\n" in iter(process.stdout.readline, ""), process.stderr.read()
            process.send_signal(signal.SIGINT)
            _, messages = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, messages.splitlines()[-1]) == (1, "Interrupted.")
    assert {path.name for path in tmp_path.iterdir()} <= {"genehive-home"}


def test_a_scorer_works_as_joblib_hands_it_to_a_worker(tmp_path):
    X, y = cohort(13, 20, 25, 3)
    scorer = SvmScorer(X, y, make_folds("loo", y), C=5, class_weight=None)
    joblib.dump(scorer, tmp_path / "scorer")
    expected = scorer.calls((1, 2, 3))
    del scorer
    read_only = joblib.load(tmp_path / "scorer", mmap_mode="r")
    np.testing.assert_array_equal(read_only.calls((1, 2, 3)), expected)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_classifier_matches_svc(classes):
    X, y = cohort(6, 40, 60, classes)
    labels = np.array(list("dcba"))[y]
    ours = LinearSVM(C=2, class_weight="balanced").fit(X, labels)
    theirs = SVC(kernel="linear", C=2, class_weight="balanced", tol=1e-8).fit(X, labels)
    new = cohort(7, 30, 60, classes)[0]
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(
        ours.decision_function(new), theirs.decision_function(new), atol=1e-3
    )
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("name", ["gems_srbct", "gems_9_tumors", "alon_colon"])
def test_real_data(shared_data, name):
    training = genehive.read(shared_data / "expression" / f"{name}.csv.gz").training()
    X = training.X[:, 100:112]
    assert assert_agrees((X - X.min(axis=0)) / np.ptp(X, axis=0), training.y, "loo", 2000) > 0.7


class TestSubsetScorer:
    X, y = cohort(8, 30, 6, 3)

    def test_accuracy_with_named_classes(self):
        score = genehive.subset_scorer(self.X, np.array(["b", "c", "a"])[self.y], C=5)
        expected = [
            np.mean(
                libsvm(
                    self.X[:, s], (self.y + 1) % 3, make_folds("loo", self.y), kernel="linear", C=5
                )[0]
                == (self.y + 1) % 3
            )
            for s in ([3, 1, 0], [2, 4, 5])
        ]
        np.testing.assert_array_equal(score([[3, 1, 0], np.array([2, 4, 5])]), expected)

    def test_cv_as_a_number_a_splitter_a_list_or_a_generator(self):
        splits = StratifiedKFold(3).split(self.X, self.y)
        forms = (3, StratifiedKFold(3), list(StratifiedKFold(3).split(self.X, self.y)), splits)
        scores = {genehive.subset_scorer(self.X, self.y, cv=cv)([[0, 1, 2]])[0] for cv in forms}
        assert len(scores) == 1

    def test_another_classifier_takes_the_general_path(self):
        svc = SVC(kernel="linear", tol=1e-8)
        general = genehive.subset_scorer(self.X, self.y, svc, LeaveOneOut(), C=7)
        assert general([[0, 2, 5]]) == genehive.subset_scorer(self.X, self.y, C=7)([[0, 2, 5]])

    @pytest.mark.parametrize("subsets", [[[6]], [[-1]], [[]], [[1, 1]], [[0.5]], [0, 1], [[True]]])
    def test_bad_subsets_are_refused(self, subsets):
        with pytest.raises(genehive.InputError, match="distinct column numbers"):
            genehive.subset_scorer(self.X, self.y)(subsets)
