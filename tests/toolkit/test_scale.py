from dataclasses import replace

import numpy as np
import pytest

from genehive import InputError, compose
from genehive.contracts import Training
from genehive.pipeline.fitting import fit
from genehive.pipeline.preprocessing import preprocessing_plan
from genehive.registry import registry
from genehive.values.kinds import describe_scale

rng = np.random.default_rng(0)
NOISE = rng.normal(size=(30, 200))
COUNTS = rng.poisson(np.exp(3 + 2 * NOISE)).astype(float)


def plan(X, **parts):
    return [stage.name for stage in preprocessing_plan(compose("f-test", **parts), Training(X))]


def depth_alone(seed, samples, genes=600):
    """The second class is sequenced five times deeper, and differs in nothing else."""
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % 2
    depths = np.where(y, 5, 1) * rng.lognormal(0, 0.15, samples)
    means = np.outer(depths, rng.lognormal(1.5, 2, genes)) * rng.gamma(10, 0.1, (samples, genes))
    return Training(rng.poisson(means).astype(float), y)


@pytest.mark.parametrize(
    ("X", "scale"),
    [
        (COUNTS, "counts"),
        (np.where(NOISE > 2, np.nan, COUNTS), "counts"),
        (COUNTS + 10 + np.arange(200), "counts"),
        (COUNTS * 0.731, "counts"),
        (np.rint(500 * NOISE), "linear"),
        (COUNTS.clip(20, 16_000), "linear"),
        (np.exp(NOISE - 1), "linear"),
        (NOISE, "log"),
        (8 + NOISE, "log"),
        (np.log2(1 + np.exp(3 * NOISE)), "log"),
        (np.log2(1 + COUNTS), "log"),
        (2 * np.sign(NOISE), "discrete"),
        (np.full((3, 3), np.nan), "discrete"),
    ],
)
def test_scales_are_told_apart(X, scale):
    assert describe_scale(X) == scale


def test_the_plan_adds_what_the_data_call_for():
    assert plan(NOISE) == ["impute", "zscore"]
    assert plan(COUNTS) == ["log-cpm", "impute", "zscore"]
    assert plan(COUNTS, preprocess="none") == ["log-cpm", "impute"]
    assert plan(COUNTS, preprocess="log,minmax") == ["log-cpm", "impute", "minmax"]
    assert plan(NOISE, preprocess="quantile,minmax,impute") == ["quantile", "impute", "minmax"]


def test_quantile_is_left_out_for_a_panel_or_a_narrow_assay():
    assert plan(NOISE, preprocess="quantile", panel_only=True) == ["impute"]
    narrow = {"preprocess.quantile.min_genes": 201}
    assert plan(NOISE, preprocess="quantile", options=narrow) == ["impute"]


@pytest.mark.parametrize("name", [spec.name for spec in registry().components("method")])
def test_every_method_gets_complete_values_at_one_depth(name):
    X = np.where(NOISE > 2, np.nan, COUNTS)
    X[1] = 7 * X[0]
    training = Training(X)
    for stage in preprocessing_plan(compose(name), training):
        transform = stage.spec.load().fit(training, **stage.options)
        training = replace(training, X=transform.transform(training.X))
    assert np.isfinite(training.X).all()
    np.testing.assert_allclose(training.X[0], training.X[1], atol=1e-9)


@pytest.mark.parametrize("panel_only", [False, True])
@pytest.mark.parametrize("classifier", ["logistic", "naive-bayes"])
def test_a_class_difference_in_depth_alone_gives_chance(classifier, panel_only):
    method = compose("f-test", classifier=classifier, max_genes=10, panel_only=panel_only)
    accuracies = []
    for seed in range(6):
        cohort = depth_alone(seed, 260)
        fitted = fit(method, cohort.take_samples(np.arange(60)))
        accuracies.append(np.mean(fitted.predict(cohort.X[60:]) == cohort.y[60:]))
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.05)
    assert "thinned" in fitted.describe_steps()[0]


def per_million(counts):
    rates = counts / np.random.default_rng(0).lognormal(0.7, 0.7, counts.shape[1])
    return 1e6 * rates / rates.sum(axis=1, keepdims=True)


AS_PUBLISHED = {
    "TPM": per_million,
    "log2(TPM + 1)": lambda counts: np.log2(per_million(counts) + 1),
    "log2(TPM + 0.001)": lambda counts: np.log2(per_million(counts) + 0.001),
    "gaps for zeros": lambda counts: np.log2(np.where(counts, per_million(counts), np.nan)),
    "voom": lambda counts: np.log2(1e6 * (counts + 0.5) / counts.sum(axis=1, keepdims=True)),
    "rounded": lambda counts: np.rint(5e4 * counts / counts.sum(axis=1, keepdims=True)),
    "log2(count + 1)": lambda counts: np.log2(counts + 1).round(3),
}


@pytest.mark.parametrize("form", AS_PUBLISHED)
@pytest.mark.parametrize("name", ["hive", "f-test"])
def test_depth_alone_gives_chance_in_any_form_and_a_marker_still_shows(name, form):
    def accuracy(seed, marker):
        cohort = depth_alone(seed, 260)
        cohort.X[:, cohort.X.mean(axis=0).argsort()[-100]] *= marker**cohort.y
        X = AS_PUBLISHED[form](cohort.X)
        fitted = fit(compose(name), Training(X[:60], cohort.y[:60]))
        return np.mean(fitted.predict(X[60:]) == cohort.y[60:])

    assert np.mean([accuracy(seed, 1) for seed in range(6)]) < 0.62
    assert accuracy(0, 20) > 0.95


@pytest.mark.parametrize("logarithm", [np.log2, np.log, np.log10])
def test_logged_counts_are_preprocessed_as_the_counts(logarithm):
    counts = depth_alone(0, 60)
    logs = replace(counts, X=logarithm(1 + counts.X))
    ours, plain = (fit(compose("f-test"), each).preprocess(each.X) for each in (logs, counts))
    np.testing.assert_array_equal(ours, plain)
    raw = fit(compose("f-test"), logs).preprocess(counts.X)
    np.testing.assert_array_equal(raw, plain)
    assert "log-cpm" not in plan(logs.X[:, :30])
    assert "log-cpm" not in plan(logarithm(1 + per_million(counts.X)))


def test_genes_that_one_class_switches_on_are_not_taken_for_depth():
    tpm, y = per_million(depth_alone(0, 120, 1500).X[::2]), np.arange(60) % 2
    tpm[:, :100] = np.random.default_rng(0).poisson(4, (60, 100)) * tpm[tpm > 0].min() * y[:, None]
    assert "floor" in plan(tpm)
    fitted = fit(compose("f-test"), Training(tpm, y))
    assert fitted.panel.max() < 100
    assert "raised" not in " ".join(fitted.describe_steps())


def test_gaps_that_ignore_brightness_get_no_floor():
    y = np.arange(60) % 2
    ratios = np.random.default_rng(0).normal(size=(60, 600))
    ratios[np.random.default_rng(1).random(ratios.shape) < 0.1 + 0.2 * y[:, None]] = np.nan
    assert "raised" not in " ".join(fit(compose("f-test"), Training(ratios, y)).describe_steps())


def test_a_panel_of_counts_needs_room_for_a_reference_gene():
    with pytest.raises(InputError, match="Raise max_genes to 2"):
        plan(COUNTS, panel_only=True, max_genes=1)


def test_a_held_out_gap_is_filled_although_training_had_none(planted):
    training = planted().training()
    fitted = fit(compose("f-test", classifier="lda"), training)
    assert np.isfinite(fitted.scores(np.full((1, 60), np.nan), 2)).all()
    assert not any("missing" in sentence for sentence in fitted.describe_steps())
