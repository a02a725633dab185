import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import f_classif, r_regression
from sklearn.metrics import mutual_info_score

from genehive.components import ScoreSpec
from genehive.contracts import Training
from genehive.pipeline.prefiltering import gene_scores, run_prefilters
from genehive.pipeline.stages import named_stage
from genehive_plugins.prefilters import COMPONENTS
from genehive_plugins.prefilters.relieff import relieff_scores
from genehive_plugins.prefilters.summary import Summary

SCORING = [spec.name for spec in COMPONENTS if isinstance(spec, ScoreSpec)]


def scores(name, X, y, **options):
    return gene_scores(named_stage("prefilter", name, options), Training(X, y))


def cohort(classes, genes=30, samples=47):
    rng = np.random.default_rng(classes)
    y = rng.permutation(np.arange(samples) % (classes + 1) % classes)
    X = rng.normal(size=(samples, genes)) * (1 + y[:, None]) + y[:, None] * rng.random(genes)
    return X, y


def by_class(X, y):
    return [X[y == c] for c in np.unique(y)]


def levels(X):
    z = stats.zscore(X)
    return (z > 0.5).astype(int) - (z < -0.5)


@pytest.mark.parametrize("classes", [2, 4])
def test_f_is_scikit_learns_across_blocks(classes):
    X, y = cohort(classes, genes=5000)
    np.testing.assert_allclose(scores("f-test", X, y), f_classif(X, y)[0], atol=1e-10)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("digits", [0, 1, 12])
def test_kruskal_is_scipys_with_and_without_ties(classes, digits):
    X, y = cohort(classes, genes=1200)
    X = X.round(digits)
    # One gene's largest value is the next one's smallest: that is no tie.
    X[:, 1] += X[:, 0].max() - X[:, 1].min()
    expected = stats.kruskal(*by_class(X, y)).statistic
    np.testing.assert_allclose(scores("kruskal", X, y), expected, atol=1e-9)


@pytest.mark.parametrize(("name", "test"), [("kruskal", stats.kruskal), ("f-test", stats.f_oneway)])
def test_alpha_keeps_what_scipy_finds_significant(name, test):
    X, y = cohort(3, genes=200)
    kept = run_prefilters([named_stage("prefilter", name, {"alpha": 0.05})], Training(X, y))
    assert sorted(kept) == np.flatnonzero(test(*by_class(X, y)).pvalue <= 0.05).tolist()


@pytest.mark.parametrize("classes", [2, 4])
def test_welch_is_scipys_for_the_class_that_stands_out(classes):
    X, y = cohort(classes)
    each = [stats.ttest_ind(X[y == c], X[y != c], equal_var=False)[0] for c in range(classes)]
    np.testing.assert_allclose(scores("t-test", X, y), np.abs(each).max(axis=0))


def test_zhou_wang_t_by_a_worked_example():
    # The class means are 1, 4 and 10, the mean is 5, and the pooled variance is 6 / 3.
    X, y = np.array([[0.0], [2], [3], [5], [9], [11]]), np.array([0, 0, 1, 1, 2, 2])
    expected = 5 / np.sqrt((1 / 2 + 1 / 6) * 2)
    assert scores("t-test", X, y, form="zhou-wang") == pytest.approx([expected])


@pytest.mark.parametrize("classes", [2, 4])
def test_snr_weighs_each_class_against_the_rest(classes):
    X, y = cohort(classes)
    sides = [(X[y == c], X[y != c]) for c in range(classes)]
    each = [abs(a.mean(0) - b.mean(0)) / (a.std(0, ddof=1) + b.std(0, ddof=1)) for a, b in sides]
    np.testing.assert_allclose(scores("snr", X, y), np.average(each, 0, np.bincount(y)))


@pytest.mark.parametrize("classes", [2, 4])
def test_pearson_is_scikit_learns(classes):
    X, y = cohort(classes)
    each = [r_regression(X, y == c) for c in range(classes)]
    np.testing.assert_allclose(scores("pearson", X, y), np.abs(each).max(axis=0))


@pytest.mark.parametrize("classes", [2, 4])
def test_chi2_and_information_are_those_of_the_three_levels(classes):
    X, y = cohort(classes)
    X[:, 0] = X[:, 0] > np.median(X[:, 0])  # no sample at the middle level
    tables = [stats.contingency.crosstab(y, gene).count for gene in levels(X).T]
    chi2 = [stats.chi2_contingency(table, correction=False).statistic for table in tables]
    bits = [mutual_info_score(y, gene) / np.log(2) for gene in levels(X).T]
    np.testing.assert_allclose(scores("chi2", X, y), chi2, atol=1e-12)
    np.testing.assert_allclose(scores("mutual-info", X, y), bits, atol=1e-12)


@pytest.mark.parametrize("classes", [2, 4])
def test_relieff_follows_kononenkos_pseudo_code(classes):
    X, y = cohort(classes, genes=1200)
    scaled, shares = X / np.ptp(X, axis=0), np.bincount(y) / len(y)
    expected = np.zeros(X.shape[1])
    for target, own in enumerate(y):
        gaps = abs(scaled - scaled[target])
        for c in range(classes):
            nearest = [row for row in gaps.sum(1).argsort() if y[row] == c and row != target][:10]
            worth = -1 if c == own else shares[c] / (1 - shares[own])
            expected += worth * gaps[nearest].mean(axis=0) / len(y)
    np.testing.assert_allclose(scores("relieff", X, y), expected, atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3])
def test_relieff_is_skrebates(classes):
    skrebate = pytest.importorskip("skrebate")
    X, y = cohort(2, genes=12, samples=36)[0], np.arange(36) % classes
    expected = skrebate.ReliefF(n_neighbors=5).fit(X, y).feature_importances_
    np.testing.assert_allclose(scores("relieff", X, y, n_neighbors=5), expected, atol=1e-9)


def test_relieff_on_some_rows_ignores_the_others():
    X, y = cohort(3, genes=700)
    rows = np.arange(46, 0, -2)
    found = relieff_scores(X, rows, y[rows], np.ones(len(rows)), 10)
    np.testing.assert_array_equal(found, scores("relieff", X[rows], y[rows]))


def test_relieff_finds_a_pair_that_no_single_gene_shows():
    X = np.random.default_rng(0).uniform(-1, 1, (200, 12))
    y = (X[:, 3] * X[:, 7] > 0).astype(int)
    assert set(scores("relieff", X, y).argsort()[-2:]) == {3, 7}


def test_copies_count_as_repeated_rows():
    X, y = cohort(3, genes=5000)
    copies = np.random.default_rng(0).integers(4, size=len(y))
    copies[0], X[1:, 7] = 0, 0.1  # a gene that is constant where it counts
    weighted = Summary(X, y, copies.astype(float))
    repeated = Summary(X.repeat(copies, axis=0), y.repeat(copies))
    for ours, theirs in zip(weighted.moments, repeated.moments, strict=True):
        np.testing.assert_allclose(ours, theirs)
    np.testing.assert_array_equal(weighted.levels[1], repeated.levels[1])


@pytest.mark.parametrize("name", SCORING)
def test_a_perfect_gene_is_first_and_a_constant_one_scores_nothing(name):
    X, y = cohort(2)
    X[:, 4], X[:, 9] = 0.1, 0.3 + 0.7 * y
    found = scores(name, X, y)
    assert np.isfinite(found).all()
    assert found.argmax() == 9
    assert name == "mfsac" or found[4] == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("name", [name for name in SCORING if name != "mfsac"])
def test_scores_ignore_units_and_a_large_offset(name):
    X, y = cohort(3)
    np.testing.assert_allclose(scores(name, 1e8 - 50 * X, y), scores(name, X, y), atol=1e-6)


@pytest.mark.parametrize("name", [spec.name for spec in COMPONENTS])
@pytest.mark.parametrize("y", [[0], [0, 0, 0], [0, 1], [0, 1, 2], [0, 0, 0, 1]])
@pytest.mark.parametrize(("genes", "spread"), [(1, 1), (5, 1), (5, 0)])
def test_every_prefilter_keeps_a_gene_of_the_smallest_folds(name, y, genes, spread):
    X = spread * np.random.default_rng(0).normal(size=(len(y), genes))
    X.flags.writeable = False
    kept = run_prefilters([named_stage("prefilter", name)], Training(X, np.array(y)))
    assert 1 <= len(kept) == len(set(kept))
