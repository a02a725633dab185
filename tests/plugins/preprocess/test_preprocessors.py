import numpy as np
import pytest
from scipy import stats

from genehive import InputError
from genehive.contracts import Training
from genehive.pipeline.stages import named_stage
from genehive.registry import registry
from genehive_plugins.preprocess.per_gene import gene_quantiles
from genehive_plugins.preprocess.thinning import thin_reads

NAMES = [spec.name for spec in registry().components("preprocess")]
GAP = np.nan


def fitted(name, X, y=None, **options):
    stage = named_stage("preprocess", name, options)
    return stage.spec.load().fit(Training(np.asarray(X, float), y), **stage.options)


def reads(depths, genes=300, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(np.outer(depths, rng.lognormal(2, 2, genes))).astype(float)


@pytest.mark.parametrize("name", NAMES)
def test_each_sample_is_transformed_alone_and_the_input_is_kept(name):
    X = reads([1, 5] * 10)
    X.flags.writeable = False
    transform = fitted(name, X[:14], np.arange(14) % 2)
    alone = np.vstack([transform.transform(row[None]) for row in X])
    np.testing.assert_array_equal(transform.transform(X), alone)
    assert np.isfinite(alone).all()


@pytest.mark.filterwarnings("ignore:All-NaN")
def test_gene_quantiles_equal_numpys():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 500))
    X[rng.random(X.shape) < 0.1] = GAP
    X[:, 3] = GAP
    shares = [0, 0.05, 0.5, 1]
    np.testing.assert_allclose(gene_quantiles(X, shares), np.nanquantile(X, shares, axis=0))


def test_impute_uses_the_training_median():
    impute = fitted("impute", [[1, GAP, GAP], [2, 5, GAP], [9, 7, GAP]])
    assert impute.transform(np.array([[GAP, GAP, GAP], [4, 4, 4]])).tolist() == [
        [2, 6, 0],
        [4, 4, 4],
    ]
    assert impute.describe().startswith("4 missing values")


def test_winsorize_clips_to_training_quantiles():
    winsorize = fitted("winsorize", np.arange(11)[:, None], share=0.1)
    assert winsorize.transform(np.array([[-50.0], [4], [50]])).ravel().tolist() == [1, 4, 9]


@pytest.mark.parametrize(
    ("training", "options", "expected"),
    [
        ([-20, 0.5, 4000], {}, [0, 1, np.log2(9)]),
        ([0.25, 0.5, 4000], {}, [-2, 0, 3]),
        ([-20, 0.5, 4000], {"floor": 2}, [1, 1, 3]),
        ([-2, 0.5, 12], {}, [-5, 1, 8]),
    ],
)
def test_log_suits_the_data(training, options, expected):
    log = fitted("log", [training], **options)
    np.testing.assert_allclose(log.transform(np.array([[-5.0, 1, 8]]))[0], expected)


def test_quantile_is_the_reference_at_each_mean_rank():
    X, new = reads(np.ones(9)), reads([3, 0.1], seed=1)
    reference = np.sort(X).mean(axis=0)
    expected = np.interp(stats.rankdata(new, axis=1) - 1, np.arange(300), reference)
    np.testing.assert_allclose(fitted("quantile", X).transform(new), expected)


def test_quantile_stretches_samples_with_gaps():
    quantile = fitted("quantile", [[0, 10, 20, 30, 40], [0, GAP, 20, GAP, 40], [GAP] * 5])
    np.testing.assert_array_equal(
        quantile.transform(np.array([[7, GAP, 5, 6, GAP], [GAP, 1, GAP, GAP, GAP], [GAP] * 5])),
        [[40, GAP, 0, 20, GAP], [GAP, 20, GAP, GAP, GAP], [GAP] * 5],
    )


def test_log_cpm_follows_its_formula():
    X = reads([1, 2, 3, 4])
    expected = np.log2(1 + 1e6 * X / X.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(fitted("log-cpm", X).transform(X), expected)


def test_a_gap_in_a_major_gene_does_not_move_the_others():
    log_cpm = fitted("log-cpm", [[900, 60, 40], [1800, 120, 80]])
    whole, gappy = log_cpm.transform(np.array([[90, 6, 4], [GAP, 6, 4]]))
    np.testing.assert_allclose(gappy[1:], whole[1:])


def test_log_cpm_refuses_negative_values_and_unknown_references():
    with pytest.raises(InputError, match="for counts"):
        fitted("log-cpm", [[1, -3]])
    with pytest.raises(InputError, match="reference gene 'ACTB'"):
        fitted("log-cpm", [[1, 3]], reference="ACTB")


def test_reads_are_thinned_only_where_depth_differs_between_classes():
    y = np.arange(20) % 2
    confounded = reads([1, 4] * 10)
    assert fitted("log-cpm", confounded, y).common_depth < confounded.sum(axis=1)[::2].max()
    assert fitted("log-cpm", reads([1, 1, 4, 4] * 5), y).common_depth is None
    assert fitted("log-cpm", confounded, y, thin=False).common_depth is None
    assert fitted("log-cpm", confounded * 0.137, y).common_depth is None


@pytest.mark.parametrize(("count", "chance"), [(1, 0.3), (12, 0.25), (40, 0.9), (5000, 0.2)])
def test_thinning_is_binomial(count, chance):
    counts = np.full((1, 20_000), float(count))
    thin_reads(counts, np.array([1e6]), 1e6 * chance, np.arange(counts.size))
    values = np.unique(counts)
    observed = np.searchsorted(np.sort(counts[0]), values, "right") / counts.size
    assert np.abs(observed - stats.binom.cdf(values, count, chance)).max() < 0.015
