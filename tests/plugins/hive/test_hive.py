import numpy as np
import pytest

from genehive.contracts import Losses, Training
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive_plugins.hive.asinh import Asinh
from genehive_plugins.hive.sizing import choose_size


def cohort(samples=60, genes=200, classes=2, signal=5, shift=1.5, seed=0):
    y = np.arange(samples) % classes
    X = np.random.default_rng(seed).normal(size=(samples, genes))
    X[:, :signal] += shift * (y[:, None] == np.arange(min(signal, genes)) % classes)
    return X + 8, y


def hive(X, y, groups=None, method="hive", cohorts=None, covariates=None, **settings):
    training = Training(X, y, groups, cohorts=cohorts, covariates=covariates)
    return fit(compose(method, **settings), training, checked=False)


def answers(fitted, X, covariates=None):
    return fitted.predict(Training(X, covariates=covariates)).answers


def markers(fitted):
    return set(fitted.panel) - set(fitted.references)


def overconfidence(fitted, X, y):
    stated = answers(fitted, X)
    return stated.scores.max(axis=1).mean() - np.mean(stated.calls == y)


def test_it_finds_five_genes_among_2000_and_stops_near_there():
    fitted = hive(*cohort(100, 2000))
    assert markers(fitted) >= set(range(5))
    assert len(fitted.panel) <= 7
    assert [len(genes) for genes in fitted.path] == [*range(1, 11), 12, 15, 20, 25, 30]


@pytest.mark.parametrize("seed", range(3))
def test_a_cap_is_not_padded_with_noise(seed):
    X, y = cohort(80, 5000, signal=0, seed=seed)
    X[y == 1, :3] += 2
    fitted = hive(X, y, max_genes=20)
    assert markers(fitted) == {0, 1, 2}
    assert len(fitted.references) <= 6
    assert "shorter than the cap" in " ".join(fitted.notes)


def test_a_strong_marker_does_not_make_a_small_assays_other_genes_real():
    X, y = cohort(80, 24, signal=0)
    X[y == 1, 0] += 10
    assert len(hive(X, y, max_genes=20).panel) <= 6


def test_a_cap_is_filled_while_the_genes_are_real():
    assert len(hive(*cohort(genes=450, signal=40), max_genes=20).panel) == 20


@pytest.mark.parametrize(
    "more", [{}, {"max_genes": 20}, {"include": ["9"]}, {"fitness": "accuracy"}]
)
def test_a_size_is_exact(more):
    assert (
        len(hive(*cohort(genes=40, signal=2, shift=6), options={"search.size": 12}, **more).panel)
        == 12
    )


def test_the_profile_method_fills_a_cap_as_plain_forward_selection_does():
    X, y = cohort(genes=450, classes=3, signal=9)
    settings = {"method": "hive-profile", "max_genes": 8}
    plain = hive(X, y, search="forward", options={"fitness.size_penalty": 0}, **settings)
    assert hive(X, y, **settings).panel.tolist() == plain.panel.tolist()


def test_one_decisive_gene_needs_only_a_reference():
    fitted = hive(*cohort(signal=1, shift=9))
    assert markers(fitted) == {0}
    assert len(fitted.references) in (1, 2)
    assert hive(*cohort(signal=1, shift=9), method="hive-profile").panel.tolist() == [0]


def test_where_most_genes_go_up_the_others_are_only_references():
    X, y = cohort(genes=500, signal=0)
    X[y == 1, :400] += 2
    fitted = hive(X, y, max_genes=12)
    assert set(fitted.references) == set(fitted.panel[fitted.panel >= 400]) != set()


def test_weak_markers_among_many_are_not_called_references():
    X, y = cohort(100, 1000, signal=0)
    X += np.outer(y, np.random.default_rng(1).normal(0, 0.3, 1000))
    assert not len(hive(X, y).references)


def test_a_brighter_class_is_not_taken_for_markers():
    X, y = cohort(genes=500, signal=0, seed=1)
    X[y == 1, :3] += 3
    assert markers(hive(X + 4 * y[:, None], y, max_genes=12)) == {0, 1, 2}


@pytest.mark.parametrize("shift", [0, 0.9])
def test_stated_confidence_holds_on_new_samples(shift):
    new = cohort(1000, 400, shift=shift, seed=99)
    cohorts = [cohort(80, 400, shift=shift, seed=seed) for seed in range(6)]
    assert (
        abs(np.mean([overconfidence(hive(*each, max_genes=10), *new) for each in cohorts])) < 0.07
    )


def test_replicates_of_a_patient_do_not_make_it_sure():
    X, y = cohort(30, signal=0)
    X, y, patients = X.repeat(3, axis=0), y.repeat(3), np.arange(30).repeat(3)
    new = cohort(400, signal=0, seed=1)
    grouped, mixed = (overconfidence(hive(X, y, each), *new) for each in (patients, None))
    assert grouped < 0.2 < mixed


def test_forced_genes_count_and_are_not_chosen_again_in_copy():
    X, y = cohort(signal=3, shift=3)
    X[:, 50] = X[:, 0]
    panel = hive(X, y, max_genes=2, include=["50"]).panel.tolist()
    assert panel == [50, 1]


def test_more_forced_genes_than_it_would_consider_are_the_panel():
    fitted = hive(*cohort(), include=["7", "8", "9"], options={"search.size": 2})
    assert fitted.panel.tolist() == [7, 8, 9]


def test_genes_are_chosen_for_what_they_add_to_the_covariates():
    def draw(seed):
        X, y = cohort(200, 600, signal=0, seed=seed)
        age = 2.0 * y + np.random.default_rng(seed + 9).normal(size=len(y))
        X[:, 2:402] += 3 * np.outer(age, np.tile([1, -1], 200))
        X[:, :2] += np.outer(y, [1.2, -1.2])
        return X, y, 50 + 10 * age[:, None]

    X, y, ages = draw(0)
    fitted = hive(X, y, covariates=ages, options={"search.size": 2})
    assert set(fitted.panel) == {0, 1}
    assert not {0, 1} & set(hive(X, y, options={"search.size": 2}).panel)
    X, y, ages = draw(1)
    # The age alone gets 84 % right, the two genes 80 %, and all three 90 %.
    assert np.mean(answers(fitted, X + 3, ages).calls == y) > 0.87


def test_genes_on_which_cohorts_agree_are_preferred():
    X, y = cohort(120, signal=2, shift=2)
    cohorts = np.arange(120) // 60
    X[:60, 2:8] += 7 * np.outer(y[:60], [1, -1] * 3)
    assert set(hive(X, y, cohorts=cohorts, max_genes=2).panel) == {0, 1}
    assert set(hive(X, y, max_genes=2).panel) != {0, 1}


def test_a_cohort_with_more_of_a_class_lends_it_no_genes():
    X, y = cohort(120, signal=2, shift=2)
    cohorts = np.where(np.arange(120) < 24, 1 - y, y)
    X += np.outer(cohorts, np.r_[0, 0, np.random.default_rng(1).normal(0, 4, 198)])
    assert set(hive(X, y, cohorts=cohorts, max_genes=2).panel) == {0, 1}


@pytest.mark.parametrize(
    ("samples", "genes", "classes"), [(20, 1, 2), (40, 6, 4), (2, 5, 2), (5, 9, 3), (90, 60, 30)]
)
def test_small_and_many_class_cohorts(samples, genes, classes):
    X, y = cohort(samples, genes, classes, signal=genes, shift=12)
    stated = answers(hive(X, y), X)
    assert np.mean(stated.calls == y) > 0.95
    assert stated.scores.sum(axis=1) == pytest.approx(1)


def test_a_training_set_of_one_class_or_one_group():
    X, y = cohort(shift=6)
    assert not answers(hive(X, 0 * y), X).calls.any()
    assert np.mean(answers(hive(X, y, 0 * y), X).calls == y) > 0.95


def test_constant_genes_are_left_out():
    X, y = cohort()
    X[:, 3:] = 0.1
    assert set(hive(X, y, max_genes=10).panel) <= {0, 1, 2}
    assert answers(hive(X[:, 3:], y), X[:, 3:]).scores == pytest.approx(0.5)


@pytest.mark.parametrize("limit", [{"max_evaluations": 1}, {"time_limit": 1e-9}])
def test_a_limit_leaves_the_best_so_far(limit):
    X, y = cohort(signal=1, shift=4)
    fitted = hive(X, y, max_genes=10, **limit)
    assert (fitted.panel[0], fitted.cut_short) == (0, *limit)
    assert np.mean(answers(fitted, X).calls == y) > 0.9


def test_another_classifier_gets_the_same_panel():
    X, y = cohort()
    assert hive(X, y, classifier="svm").panel.tolist() == hive(X, y).panel.tolist()


def test_another_fitness_gets_plain_forward_selection():
    X, y = cohort(genes=20)
    settings = {"fitness": "accuracy", "max_genes": 4}
    plain = hive(X, y, search="forward", **settings)
    assert hive(X, y, **settings).panel.tolist() == plain.panel.tolist()


def test_asinh_bends_intensities():
    X = np.array([[-40.0, 100.5, np.nan], [200.0, 9000.0, 0.0]])
    bent = Asinh.fit(Training(X), bend=1.5).transform(X)
    assert bent == pytest.approx(np.log(X / 300 + np.hypot(X / 300, 1)), nan_ok=True)


def test_the_size_is_the_first_within_a_paired_standard_error():
    doubt, best = np.repeat([0.1, -0.1], 50), np.linspace(0.2, 1.8, 100)
    # The paired standard error is 0.01; the unpaired one would be 0.047.
    by_size = np.array([best + doubt + 0.005, best + doubt + 0.02, best + doubt + 0.009, best])
    losses = Losses(by_size, np.full(100, 0.01))
    assert choose_size(np.array([2, 5, 8, 10]), losses) == 2
    assert choose_size(np.array([5, 6, 8, 10]), losses) == 0
