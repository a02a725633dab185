import numpy as np
import pytest
from scipy import stats

from genehive.validation.statistics import corrected_t_test, friedman, holm


def test_without_overlap_the_test_is_the_paired_t_test():
    differences = np.random.default_rng(0).normal(0.3, 1, 12)
    found, plain = corrected_t_test(differences, 0), stats.ttest_1samp(differences, 0)
    assert found["p_value"] == pytest.approx(plain.pvalue)
    assert found["interval"] == pytest.approx(list(plain.confidence_interval()))


def test_the_correction_on_a_worked_example():
    # Mean 0.03 and variance 0.00025, so t = 0.03 / sqrt(0.00025 * (1/5 + 1/4)) = 2.8284.
    found = corrected_t_test(np.array([0.01, 0.02, 0.03, 0.04, 0.05]), 1 / 4)
    assert found["p_value"] == pytest.approx(2 * stats.t.sf(2.8284, 4), rel=1e-4)


def test_equal_methods_and_a_single_fold_show_nothing():
    assert corrected_t_test(np.zeros(10), 0.25)["p_value"] == 1
    assert corrected_t_test(np.array([0.4]), 0.25)["p_value"] == 1


def test_holm_on_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_friedman_agrees_with_scipy_despite_ties():
    scores = np.random.default_rng(1).integers(0, 5, (14, 4)) + np.arange(4) // 2
    found = friedman(scores / 10)
    assert found["p_value"] == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert found["mean_ranks"] == pytest.approx(5 - stats.rankdata(scores, axis=1).mean(axis=0))
    # Demšar's example: four methods on fourteen data sets.
    assert found["critical_difference"] == pytest.approx(1.25, abs=0.005)
