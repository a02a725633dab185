import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as reference

from genehive.outcomes import metrics
from genehive.outcomes.interval import (
    accuracy_interval,
    difference_interval,
    effective_samples,
    wilson_interval,
)
from genehive.validation.stability import nogueira_stability


@pytest.mark.parametrize("classes", [2, 5])
def test_measures_equal_scikit_learns(classes):
    rng = np.random.default_rng(classes)
    truth = rng.integers(classes, size=90)
    scores = rng.integers(1, 4, (90, classes)) + np.eye(classes)[truth]
    scores /= scores.sum(axis=1, keepdims=True)
    calls = scores.argmax(axis=1)
    confusion = metrics.confusion_matrix(truth, calls, classes)
    stated = scores[:, 1] if classes == 2 else scores
    weights = 1 / np.bincount(truth)[truth]
    np.testing.assert_array_equal(confusion[:-1, :-1], reference.confusion_matrix(truth, calls))
    ours = [
        metrics.balanced_accuracy(truth, calls),
        metrics.matthews(confusion),
        metrics.auc(truth, scores),
        metrics.brier(truth, scores, weights),
    ]
    assert ours == pytest.approx(
        [
            reference.balanced_accuracy_score(truth, calls),
            reference.matthews_corrcoef(truth, calls),
            reference.roc_auc_score(truth, stated, multi_class="ovr"),
            reference.brier_score_loss(truth, stated, sample_weight=weights),
        ]
    )


def test_class_rates_of_a_worked_table():
    assert metrics.class_rates(np.array([[8, 2, 0], [5, 15, 0], [0, 0, 0]]), 0) == pytest.approx(
        {"sensitivity": 0.8, "specificity": 0.75, "ppv": 8 / 13, "npv": 15 / 17, "fpr": 0.25}
    )
    assert metrics.class_rates(np.array([[0, 2, 0], [0, 3, 0], [0, 0, 0]]), 0)["ppv"] is None


def test_stability_of_a_worked_example():
    panels = [np.array(panel) for panel in ([0, 1], [0, 2], [0, 1])]
    # Two of five genes have variance 1/3, and a panel holds 2/5 of the genes.
    assert nogueira_stability(panels, 5) == pytest.approx(1 - (2 / 15) / (0.4 * 0.6))
    assert nogueira_stability(panels[::2], 5) == 1
    assert nogueira_stability(panels[::2], 2) is None


@pytest.mark.parametrize("right", [0, 17, 40])
def test_the_interval_is_wilsons(right):
    expected = binomtest(right, 40).proportion_ci(method="wilson")
    assert wilson_interval(right / 40, 40) == pytest.approx((expected.low, expected.high))


def test_evidence_counts_patients_and_the_small_class():
    assert effective_samples(np.arange(60) // 30, np.arange(60) // 3) == pytest.approx(20)
    rare = np.repeat([0, 1], [95, 5])
    assert effective_samples(rare, np.arange(100)) == pytest.approx(4 / (1 / 95 + 1 / 5))


def test_a_withheld_call_is_wrong_for_either_class():
    confusion = metrics.confusion_matrix(np.array([0, 0, 1, 1]), np.array([0, -1, 1, -1]), 2)
    rates = metrics.class_rates(confusion, 0)
    assert rates == {"sensitivity": 0.5, "specificity": 0.5, "ppv": 1, "npv": 1, "fpr": 0}


def test_the_intervals_of_worked_examples():
    truth, units = np.arange(80) % 2, np.arange(80)
    # Eighty samples count as forty, and Wilson's interval of 30 in 40 is 0.598 to 0.858.
    assert accuracy_interval(0.75, truth, units) == pytest.approx((0.598, 0.858), abs=1e-3)
    # A gain of 1 in a quarter of them has a variance of 3/16 over forty samples.
    reach = 1.96 * np.sqrt(3 / 16 / 40)
    found = difference_interval(1.0 * (units < 20), truth, units)
    assert found == pytest.approx((0.25 - reach, 0.25 + reach), abs=1e-4)
