from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import genehive
from genehive import InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

UNITS = {
    "intensity": lambda X: 40 * X,
    "log": lambda X: 0.6 * np.log2(X + 1),
    "ct": lambda X: 36 - np.log2(X + 1),
}


def elsewhere(data, unit="intensity", offsets=1.0):
    """The same patients, measured by probes that each have an efficiency of their own."""
    X = data.X * np.exp(np.random.default_rng(7).normal(0, offsets, data.X.shape[1]))
    return genehive.read(UNITS[unit](X), labels=data.y, values="ct" if unit == "ct" else None)


def unlabelled(data, keep=None):
    data = data if keep is None else data.take_samples(np.asarray(keep))
    return replace(data, y=None)


@pytest.fixture(scope="module")
def default(train, arrays):
    return train(arrays(), "hive")[0]


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize("method", ["hive", "hive-profile", "f-test", "ktsp"])
def test_every_kind_of_model_adapts_to_every_unit(arrays, train, method, counts, unit):
    model, _ = train(arrays(counts=counts), method)
    reference, later = (elsewhere(arrays(60, seed, counts=counts), unit) for seed in (1, 2))
    model.adapt(unlabelled(reference)).save("there")
    # What the values are need not be said again.
    calls = genehive.load("there").predict(later.X)
    assert (calls["call"] == later.y).mean() >= 0.93


def test_a_frozen_model_calls_a_sample_alike_in_any_batch(default, arrays):
    adapted = default.adapt(unlabelled(elsewhere(arrays(40, 1), "log")))
    X = elsewhere(arrays(6, 2), "log").X
    alone = pd.concat([adapted.predict(X.iloc[[row]][adapted.panel]) for row in range(6)])
    assert_frame_equal(alone, adapted.predict(X), check_exact=True, check_index_type=False)


def test_a_fully_labelled_reference_gets_the_training_means(arrays, train):
    training = replace(arrays(), X=np.log2(arrays().X))
    model, reference = train(training)[0], elsewhere(arrays(40, 1), "log")
    reference = reference.take_samples((np.arange(40) % 2 == 0) | (np.arange(40) < 10))
    predictor = model.adapt(reference).predictor
    moved = predictor.normalised(reference.X[list(model.genes)].to_numpy())
    expected = [0.8, 0.2] @ training.X[model.panel].groupby(training.y).mean().to_numpy()
    np.testing.assert_allclose(moved.mean(axis=0), expected)


@pytest.mark.parametrize("method", ["hive", "f-test"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("others", [0, 4])
@pytest.mark.parametrize("offsets", [0, 0.5, 1])
def test_a_lopsided_reference_gives_right_calls_or_a_refusal(
    arrays, train, method, classes, others, offsets
):
    model, _ = train(arrays(classes=classes), method)
    there = elsewhere(arrays(36 * classes, 1, classes), offsets=offsets)
    main = (there.y == "c1").to_numpy()
    try:
        adapted = model.adapt(unlabelled(there, main | (np.cumsum(~main) <= others)))
    except InputError as refusal:
        assert offsets and "Label about five" in str(refusal)  # noqa: PT017, PT018
    else:
        assert (adapted.predict(there.X[main])["call"] == "c1").mean() >= 0.9


def test_shares_follow_the_reference_and_not_the_training_study(arrays, train):
    training = arrays(120)
    model, _ = train(training.take_samples((training.y == "c0") | (np.arange(120) < 16)), "hive")
    there = elsewhere(arrays(80, 1), "log", offsets=3)
    # A noisier platform blurs the classes, so that the cohort's shape says little.
    noise = np.random.default_rng(3).normal(0, 1.2, there.X.shape)
    adapted = model.adapt(there.X + noise, values="log")
    assert adapted.predictor.adaptation.shares[0] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("labelled", [["s1", "s3", "s5", "s0", "s2"], []])
def test_labels_settle_a_reference_that_cannot_speak_for_itself(default, arrays, labelled):
    there = elsewhere(arrays(80, 1), "log", offsets=3)
    kept = (there.y == "c1") | there.y.index.isin(labelled)
    labels = there.y[labelled] if labelled else there.y[kept]
    adapted = default.adapt(there.X[kept], labels=labels)
    assert (adapted.predict(there.X)["call"] == there.y).mean() >= 0.95


def test_too_small_a_reference_is_refused_and_broken_samples_do_not_count(default, arrays):
    there = elsewhere(arrays(12, 1))
    with pytest.raises(InputError, match=r"9 usable samples .* at least 10"):
        default.adapt(there.X.mul([0] * 3 + [1] * 9, axis=0))
    few = default.adapt(there.take_samples(np.arange(12) < 6))
    assert few.score(there).accuracy == 1


def test_one_wild_sample_does_not_spoil_the_map(arrays, train):
    model, _ = train(replace(arrays(), X=np.log2(arrays().X)))
    there = elsewhere(arrays(40, 1), "log")
    X = there.X.copy()
    X.loc["s0", model.panel[:3]] = 9999
    calls = model.adapt(X, values="log").predict(there.X)
    assert (calls["call"] == there.y).all()


@pytest.mark.parametrize("method", ["hive-profile", "f-test"])
def test_a_whole_profile_model_adapts_to_an_assay_of_its_panel(arrays, train, method):
    model, _ = train(arrays(counts=True), method)
    there = elsewhere(arrays(40, 1, counts=True), "ct")
    adapted = model.adapt(there.X[model.panel], values="ct")
    assert adapted.required_genes == model.panel
    assert (adapted.predict(there.X[model.panel])["call"] == there.y).mean() >= 0.95
