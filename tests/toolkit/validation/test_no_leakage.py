from dataclasses import replace

import numpy as np
import pytest

from genehive import compose
from genehive.contracts import Training
from genehive.outcomes import Classes
from genehive.pipeline.fitting import fit
from genehive.pipeline.folds import make_folds
from genehive.registry import registry
from genehive.validation.estimate import held_out_score
from genehive.validation.outer import run_fold
from genehive.validation.permutation import run_shuffle
from genehive.validation.plan import Plan, batch_folds

METHODS = [
    each.name
    for each in registry().components("method")
    if each.name != "umvmo" and each.outcome == "classes"
]


def quick(name):
    options = {"classifier.bootstraps": 1} if name == "mfsac-ec" else {}
    return compose(name, max_evaluations=200, max_genes=6, options=options)


@pytest.mark.parametrize("name", METHODS)
def test_a_held_out_sample_has_no_say_in_its_folds_fit(planted, name):
    training = planted(shift=1.0).training()
    fold = Plan().split(training, 0)[0]
    X, y = training.X.copy(), training.y.copy()
    X[fold.test[0]], y[fold.test] = 1e4, 1 - y[fold.test]
    before = run_fold(quick(name), training, fold)
    after = run_fold(quick(name), replace(training, X=X, y=y), fold)
    np.testing.assert_array_equal(before.panel, after.panel)
    np.testing.assert_allclose(before.answers.scores[1:], after.answers.scores[1:])
    for control, draws in before.controls.items():
        for own, other in zip(draws, after.controls[control], strict=True):
            np.testing.assert_array_equal(own.calls[1:], other.calls[1:])


@pytest.mark.parametrize("name", METHODS)
def test_shuffled_labels_give_chance(planted, name):
    training, plan = planted(genes=100).training(), Plan(folds=2, repeats=1)
    scores = [
        run_shuffle(quick(name), training, plan=plan, tuned=[], seed=seed)["score"]
        for seed in range(20)
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)


def test_the_searchs_own_score_is_far_above_chance_on_noise(planted):
    noise = planted(genes=1000, signal=0).training()
    assert fit(compose("mabc", max_evaluations=3000), noise).search.accuracy > 0.9


@pytest.mark.parametrize("plan", [Plan(), Plan("loo"), Plan(repeats=3, test_size=1 / 3)], ids=str)
def test_no_patient_spans_a_split(plan):
    patients = np.repeat(np.arange(30), 3)
    training = Training(np.zeros((90, 1)), patients % 2, patients)
    outer = [(fold.train, fold.test) for fold in plan.split(training, 0)]
    inner = [split for cv in ("loo", 4) for split in make_folds(cv, training.y, patients).splits]
    batches = [(f.train, f.test) for f in batch_folds(training, np.arange(90) // 20, 0)]
    for train, test in outer + inner + batches:
        assert not set(patients[train]) & set(patients[test])
    if plan.test_size:
        assert [np.bincount(training.y[test]).tolist() for _, test in outer] == [[15, 15]] * 3


def test_a_patients_near_identical_samples_do_not_vouch_for_each_other():
    scores = []
    for seed in range(20):
        rng, patients = np.random.default_rng(seed), np.repeat(np.arange(30), 3)
        X = rng.normal(size=(30, 80))[patients] + rng.normal(0, 0.01, (90, 80))
        training = Training(X, patients % 2, patients)
        folds = Plan(3, 1).split(training, seed)
        results = [run_fold(compose("f-test"), training, f, controls=False) for f in folds]
        scores.append(held_out_score(results, training))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.05)


def test_shuffling_respects_groups():
    groups, y = np.repeat(np.arange(8), 2), np.array([0, 1] * 4 + [0] * 4 + [1] * 4)
    shuffles = np.array(
        [Classes().shuffled(y, groups, np.random.default_rng(s)) for s in range(30)]
    )
    pairs = shuffles.reshape(30, 8, 2)
    assert (pairs[:, :4].sum(axis=2) == 1).all()
    assert (pairs[:, 4:, 0] == pairs[:, 4:, 1]).all()
    assert (shuffles.sum(axis=1) == 8).all()
    assert (shuffles.std(axis=0) > 0).all()
