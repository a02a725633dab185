from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from genehive import InputError, compose, read
from genehive.contracts import Training
from genehive.inspection import prepare
from genehive.models.steps import apply_steps
from genehive.pipeline.fitting import fit
from genehive.pipeline.preprocessing import preprocessing_plan
from genehive.registry import registry
from genehive.values import Values

rng = np.random.default_rng(0)
NOISE = rng.normal(size=(30, 200))
COUNTS = rng.poisson(np.exp(3 + 2 * NOISE)).astype(float)


def plan(X, **parts):
    stages = preprocessing_plan(compose("f-test", **parts), Training(X))[0]
    return [stage.name for stage in stages if stage.name not in ("detected", "floor")]


def accuracy_on(fitted, X, y):
    """Of the calls that are made: withholding one is no way to be at chance."""
    calls = fitted.predict(Training(X)).answers.calls
    return np.mean((calls == y)[calls >= 0])


def depth_alone(seed, samples, genes=600):
    """The second class is sequenced five times deeper, and differs in nothing else."""
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % 2
    depths = np.where(y, 5, 1) * rng.lognormal(0, 0.15, samples)
    means = np.outer(depths, rng.lognormal(1.5, 2, genes)) * rng.gamma(10, 0.1, (samples, genes))
    return Training(rng.poisson(means).astype(float), y)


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


@pytest.mark.parametrize(
    "name", [spec.name for spec in registry().components("method") if spec.outcome == "classes"]
)
def test_every_method_gets_complete_values_at_one_depth(name):
    X = np.where(NOISE > 2, np.nan, COUNTS)
    X[1] = 7 * X[0]
    training = Training(X)
    for stage in preprocessing_plan(compose(name), training)[0]:
        transform = stage.spec.load().fit(training, **stage.options)
        training = replace(training, X=transform.transform(training.X))
    assert np.isfinite(training.X).all()
    # Rounding may break a tie, where a method ranks the genes.
    assert np.mean(np.isclose(training.X[0], training.X[1])) > (0.5 if name == "ktsp" else 0.999)


@pytest.mark.parametrize("panel_only", [False, True])
@pytest.mark.parametrize("classifier", ["logistic", "naive-bayes"])
def test_a_class_difference_in_depth_alone_gives_chance(classifier, panel_only):
    method = compose("f-test", classifier=classifier, max_genes=10, panel_only=panel_only)
    accuracies = []
    for seed in range(6):
        cohort = depth_alone(seed, 260)
        fitted = fit(method, cohort.take_samples(np.arange(60)))
        accuracies.append(accuracy_on(fitted, cohort.X[60:], cohort.y[60:]))
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.05)
    assert "thinned" in " ".join(fitted.notes)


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
@pytest.mark.parametrize("genes", [300, 600])
def test_depth_alone_gives_chance_in_any_form_and_a_marker_still_shows(genes, form):
    def accuracy(seed, marker):
        cohort = depth_alone(seed, 260, genes)
        cohort.X[:, cohort.X.mean(axis=0).argsort()[-genes // 6]] *= marker**cohort.y
        published = pd.DataFrame(AS_PUBLISHED[form](cohort.X))
        X = prepare(read(published.add_prefix("g").add_prefix("s", axis=0)))[0].X.to_numpy()
        fitted = fit(compose("f-test"), Training(X[:60], cohort.y[:60]))
        return accuracy_on(fitted, X[60:], cohort.y[60:])

    assert np.mean([accuracy(seed, 1) for seed in range(6)]) < 0.62
    assert accuracy(0, 20) > 0.95


@pytest.mark.parametrize("logarithm", [np.log2, np.log, np.log10])
def test_logged_counts_are_preprocessed_as_the_counts(logarithm):
    counts = depth_alone(0, 60)
    logs = Training(logarithm(1 + counts.X), counts.y)
    ours, plain = (
        apply_steps(fit(compose("f-test"), each).steps, each.X) for each in (logs, counts)
    )
    np.testing.assert_array_equal(ours, plain)
    assert "log-cpm" in plan(logs.X[:, :30])
    assert "log-cpm" not in plan(logarithm(1 + per_million(counts.X)))


def test_genes_that_one_class_switches_on_are_not_taken_for_depth():
    tpm, y = per_million(depth_alone(0, 120, 1500).X[::2]), np.arange(60) % 2
    tpm[:, :100] = np.random.default_rng(0).poisson(4, (60, 100)) * tpm[tpm > 0].min() * y[:, None]
    fitted = fit(compose("f-test"), Training(tpm, y))
    assert fitted.panel.max() < 100
    assert "raised" not in " ".join(fitted.notes)


def test_gaps_that_ignore_brightness_get_no_floor():
    y = np.arange(60) % 2
    ratios = np.random.default_rng(0).normal(size=(60, 600))
    ratios[np.random.default_rng(1).random(ratios.shape) < 0.1 + 0.2 * y[:, None]] = np.nan
    assert "raised" not in " ".join(fit(compose("f-test"), Training(ratios, y)).notes)


def test_a_panel_of_counts_needs_room_for_a_reference_gene():
    with pytest.raises(InputError, match="Raise max_genes"):
        plan(COUNTS, panel_only=True, max_genes=1)


def test_a_held_out_gap_is_filled_although_training_had_none(planted):
    training = planted().training()
    fitted = fit(compose("f-test", classifier="lda"), training)
    assert np.isfinite(apply_steps(fitted.steps, np.full((1, 60), np.nan))).all()
    assert not any("missing" in sentence for sentence in fitted.notes)


def test_a_marker_among_three_counts_is_not_taken_for_depth():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    steady = rng.poisson(np.where(y[:, None], [4000, 200, 300], [100, 200, 300])).astype(float)
    assert "log-cpm" not in plan(steady)
    assert "log-cpm" in plan(rng.poisson(np.outer(1 + 9 * y, [100, 200, 300])).astype(float))


@pytest.mark.parametrize("name", ["hive", "f-test"])
def test_ct_gives_the_panel_and_calls_of_its_logarithms(planted, name):
    logs = planted().training()
    cycles = replace(logs, X=25 - logs.X, values=Values("ct"))
    upright = replace(logs, X=15 + logs.X, values=Values("log"))
    ours, plain = (fit(compose(name), each) for each in (cycles, upright))
    assert ours.panel.tolist() == plain.panel.tolist()
    np.testing.assert_allclose(
        apply_steps(ours.steps, cycles.X), apply_steps(plain.steps, upright.X), atol=1e-9
    )


@pytest.mark.parametrize("name", ["hive", "f-test"])
@pytest.mark.parametrize("nothing", [0.0, np.nan])
def test_rarely_detected_genes_are_not_chosen_and_an_on_off_marker_is(name, nothing):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.normal(8, 1, (60, 2000))
    X[:, 100:][rng.random((60, 1900)) > 0.1] = nothing
    assert fit(compose(name, max_genes=10), Training(X, y)).panel.max() < 100
    X[y == 0, 7] = 0
    assert 7 in fit(compose(name, max_genes=10), Training(X, y)).panel
