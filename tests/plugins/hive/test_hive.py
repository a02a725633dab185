import numpy as np
import pytest

from genehive.contracts import Training
from genehive.errors import InputError
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive_plugins.hive.asinh import Asinh
from genehive_plugins.hive.calibration import calibrate, choose_size


def cohort(samples=60, genes=200, classes=2, signal=5, shift=1.5, seed=0):
    y = np.arange(samples) % classes
    X = np.random.default_rng(seed).normal(size=(samples, genes))
    X[:, :signal] += shift * (y[:, None] == np.arange(min(signal, genes)) % classes)
    return X, y


def hive(X, y, groups=None, **settings):
    return fit(compose("hive", **settings), Training(X, y, groups))


def overconfidence(fitted, X, y):
    stated = fitted.scores(X, y.max() + 1)
    return stated.max(axis=1).mean() - np.mean(stated.argmax(axis=1) == y)


def test_it_finds_five_genes_among_2000_and_stops_near_there():
    fitted = hive(*cohort(100, 2000))
    assert set(fitted.panel[:5]) == set(range(5))
    assert len(fitted.panel) <= 7
    assert [len(genes) for genes in fitted.path] == [*range(1, 11), 12, 15, 20, 25, 30]


def test_one_decisive_gene_is_a_whole_panel():
    assert hive(*cohort(signal=1, shift=9)).panel.tolist() == [0]


def test_a_cap_is_filled_with_the_genes_that_forward_selection_takes_from_all():
    X, y = cohort(genes=450, classes=3, signal=9)
    plain = hive(X, y, max_genes=8, search="forward", options={"fitness.size_penalty": 0})
    assert hive(X, y, max_genes=8).panel.tolist() == plain.panel.tolist()


@pytest.mark.parametrize("shift", [0, 0.9])
def test_stated_confidence_holds_on_new_samples(shift):
    new = cohort(1000, 400, shift=shift, seed=99)
    cohorts = [cohort(80, 400, shift=shift, seed=seed) for seed in range(6)]
    ours = [overconfidence(hive(*each, max_genes=10), *new) for each in cohorts]
    plain = [overconfidence(hive(*each, max_genes=10, search="forward"), *new) for each in cohorts]
    assert abs(np.mean(ours)) < min(0.06, np.mean(plain) / 2)


def test_replicates_of_a_patient_do_not_make_it_sure():
    X, y = cohort(30, signal=0)
    X, y, patients = X.repeat(3, axis=0), y.repeat(3), np.arange(30).repeat(3)
    grouped, mixed = (hive(X, y, groups, max_genes=10) for groups in (patients, None))
    assert grouped.classifier.temperature > 5 * mixed.classifier.temperature


def test_forced_genes_count_and_are_not_chosen_again_in_copy():
    X, y = cohort(signal=3, shift=3)
    X[:, 50] = X[:, 0]
    panel = hive(X, y, max_genes=3, include=["50"], exclude=["1"]).panel.tolist()
    assert panel[:2] == [50, 2]
    assert len(panel) == 3
    assert panel[2] not in (0, 1)


def test_more_forced_genes_than_it_would_consider_are_the_panel():
    fitted = hive(*cohort(), include=["7", "8", "9"], options={"search.size": 2})
    assert fitted.panel.tolist() == [7, 8, 9]


@pytest.mark.parametrize(
    ("samples", "genes", "classes"), [(20, 1, 2), (40, 6, 4), (2, 5, 2), (5, 9, 3), (90, 60, 30)]
)
def test_small_and_many_class_cohorts(samples, genes, classes):
    X, y = cohort(samples, genes, classes, signal=genes, shift=12)
    fitted = hive(X, y)
    assert np.mean(fitted.predict(X) == y) > 0.95
    assert fitted.scores(X, classes).sum(axis=1) == pytest.approx(1)


def test_a_training_set_of_one_class_or_one_group():
    X, y = cohort(shift=6)
    assert not hive(X, 0 * y).predict(X).any()
    assert np.mean(hive(X, y, 0 * y).predict(X) == y) > 0.95


def test_constant_genes_are_left_out():
    X, y = cohort()
    X[:, 3:] = 0.1
    assert set(hive(X, y, max_genes=10).panel) == {0, 1, 2}
    assert hive(X[:, 3:], y).scores(X[:, 3:], 2) == pytest.approx(0.5)


@pytest.mark.parametrize("limit", [{"max_evaluations": 1}, {"time_limit": 1e-9}])
def test_a_limit_leaves_the_best_so_far(limit):
    fitted = hive(*cohort(signal=1, shift=4), max_genes=10, **limit)
    assert (fitted.panel[0], fitted.cut_short) == (0, *limit)
    assert len(fitted.panel) < 10


def test_a_brighter_batch_gets_the_same_probabilities():
    X, y = cohort(genes=600)
    X = 100 * 2**X - 30
    fitted = hive(X, y)
    assert fitted.scores(12 * X, 2) == pytest.approx(fitted.scores(X, 2))


def test_panel_only_reads_no_other_gene():
    X, y = cohort(genes=600)
    fitted = hive(X, y, panel_only=True)
    blanked = np.zeros_like(X)
    blanked[:, fitted.panel] = X[:, fitted.panel]
    assert fitted.scores(blanked, 2) == pytest.approx(fitted.scores(X, 2))


def test_another_classifier_gets_the_same_panel():
    X, y = cohort()
    assert hive(X, y, classifier="svm").panel.tolist() == hive(X, y).panel.tolist()


def test_another_fitness_gets_plain_forward_selection():
    X, y = cohort(genes=20)
    settings = {"fitness": "accuracy", "max_genes": 4}
    plain = hive(X, y, search="forward", **settings)
    assert hive(X, y, **settings).panel.tolist() == plain.panel.tolist()


def test_a_temperature_that_it_would_replace_is_refused():
    with pytest.raises(InputError, match="another search"):
        compose("hive", options={"classifier.temperature": 2})


def test_asinh_bends_intensities_and_leaves_logs():
    X = np.array([[-40.0, 100.5, np.nan], [200.0, 9000.0, 0.0]])
    bent = Asinh.fit(Training(X), bend=1.5).transform(X)
    assert bent == pytest.approx(np.log(X / 300 + np.hypot(X / 300, 1)), nan_ok=True)
    assert Asinh.fit(Training(bent), bend=1.5).transform(bent) is bent


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    log_odds = 2 * rng.normal(2 * y - 1)
    temperature, _ = calibrate(np.c_[0 * y, 10 * log_odds], y)
    assert temperature == pytest.approx(10, rel=0.2)


def test_the_size_is_the_first_within_a_paired_standard_error():
    y, doubt = np.arange(100) % 2, np.repeat([0.1, -0.1], 50)
    best = np.linspace(0.2, 1.8, 100)
    # The paired standard error is 0.01; the unpaired one would be 0.047.
    losses = np.array([best + doubt + 0.005, best + doubt + 0.02, best + doubt + 0.009, best])
    assert choose_size(np.array([2, 5, 8, 10]), losses, y) == 2
    assert choose_size(np.array([5, 6, 8, 10]), losses, y) == 0
