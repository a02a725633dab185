from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import genehive
from genehive import InputError


@pytest.fixture(scope="module", params=["counts", "intensity", "log"])
def default(request, train, arrays):
    data = arrays(counts=request.param == "counts")
    return train(replace(data, X=np.log2(data.X)) if request.param == "log" else data, "hive")[0]


@pytest.mark.parametrize("samples", [1, 30])
@pytest.mark.parametrize("start", [34, 12], ids=["Ct", "delta-Ct"])
def test_ct_is_called_when_declared_and_never_upside_down(default, cohort, start, samples):
    cycles = start - np.log2(cohort.X[default.panel][:samples])
    with pytest.warns(UserWarning, match="look like Ct.*--adapt"):
        calls = default.predict(cycles, values="ct")["call"]
    assert (calls == cohort.y[:samples]).mean() >= 0.95
    try:
        calls, _ = default.call_cohort(default.read_cohort(cycles))
    except InputError as refusal:
        assert "--values ct" in str(refusal)  # noqa: PT017
    else:
        assert set(calls["call"]) == {""}


@pytest.mark.parametrize("start", [34, 12], ids=["Ct", "delta-Ct"])
def test_adapting_does_not_take_ct_for_logarithms(default, cohort, start):
    with pytest.raises(InputError, match="--values ct"):
        default.adapt(start - np.log2(cohort.X[default.panel]))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_model_of_ct_takes_ct_with_undetected_wells_in_any_batch(arrays, train, cohort):
    def plates(data):
        X = 36 - np.log2(data.X.iloc[:, :30])
        return X.astype(object).mask(
            (data.y == "c1").to_numpy()[:, None] & (X.columns == "g0"), "Undetermined"
        )

    model, _ = train(genehive.read(plates(arrays()), labels=arrays().y, values="ct"), "hive")
    assert "g0" in model.panel
    calls = model.predict(plates(cohort))
    assert (calls["call"] == cohort.y).mean() >= 0.95
    assert_frame_equal(model.predict(plates(cohort)[1:2]), calls[1:2], check_index_type=False)


@pytest.mark.filterwarnings("error::UserWarning")
def test_logged_proteins_are_not_taken_for_ct(arrays, train, cohort):
    model, _ = train(genehive.read(18 + np.log2(arrays().X), labels=arrays().y), "hive")
    assert (model.predict(18 + np.log2(cohort.X))["call"] == cohort.y).mean() >= 0.95


def test_tpm_is_seen_not_to_be_counts(arrays, train):
    model, _ = train(arrays(counts=True), "hive")
    rates = arrays(30, 1, counts=True).X / np.random.default_rng(0).lognormal(0, 1, 600)
    with pytest.warns(UserWarning, match="the model's were counts.*--adapt"):
        model.predict(1e6 * rates.div(rates.sum(axis=1), axis=0))


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_model_of_unlike_cohorts_takes_either_kind(arrays, train):
    logs = arrays(seed=3)
    logs = genehive.read(np.log2(logs.X).add_prefix("b", axis=0), labels=logs.y.add_prefix("b"))
    model, _ = train(genehive.read([arrays(counts=True), logs]), "hive")
    new = arrays(30, 1, counts=True)
    for X in (new.X, np.log2(new.X + 1)):
        assert (model.predict(X)["call"] == new.y).mean() >= 0.95


def test_where_no_number_shows_the_sign_it_is_asked_for_and_labels_are_heeded(planted, train):
    model, _ = train(planted(60), "hive")
    new = planted(40, seed=1)
    delta = 6 - new.X[model.panel]
    for some in (delta, delta[:1], 6 - new.X):
        with pytest.warns(UserWarning, match=r"do not show whether.*--values ct"):
            calls = model.predict(some)
        assert (calls["call"] == "").all()
        assert calls["reason"].str.contains("upside down").all()
    assert (model.predict(new.X[model.panel])["call"] == new.y).mean() >= 0.85
    with pytest.raises(InputError, match=r"do not show whether.*--values ct"):
        model.adapt(delta)
    assert (model.adapt(delta, values="ct").predict(delta)["call"] == new.y).mean() >= 0.85
    with pytest.raises(InputError, match=r"against the labels.*--values ct"):
        model.adapt(delta, labels=new.y)


def test_two_parts_of_one_standardised_study_are_not_upside_down(arrays, train):
    study = arrays(200)
    logs = np.log2(study.X)
    logs[100:] += np.random.default_rng(0).normal(0, 0.1, 600)
    X = (logs - logs.mean()) / logs.std()
    model, _ = train(genehive.read(X[:100], labels=study.y[:100]), "hive")
    assert (model.adapt(X[100:]).predict(X[100:])["call"] == study.y[100:]).mean() >= 0.95


@pytest.mark.parametrize("samples", [1, 30])
def test_further_genes_show_the_sign_at_the_training_level_too(arrays, train, cohort, samples):
    model, _ = train(genehive.read(np.log2(arrays().X), labels=arrays().y), "hive")
    logs = np.log2(cohort.X)
    with pytest.raises(InputError, match=r"upside down.*--values ct"):
        model.predict((2 * logs[model.panel].mean(axis=None) - logs)[:samples])
