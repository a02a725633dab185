from dataclasses import replace

import numpy as np
import pytest

import genehive

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def withheld(model, X):
    return (model.predict(X)["reason"] != "").mean()


@pytest.mark.parametrize("method", ["hive", "hive-profile", "f-test"])
@pytest.mark.parametrize("counts", [False, True])
def test_few_sound_samples_are_withheld(arrays, train, method, counts):
    model, _ = train(arrays(counts=counts), method)
    new = arrays(500, seed=1, counts=counts).X
    assert withheld(model, new) <= 0.02
    assert withheld(model, new[model.required_genes]) <= 0.02


@pytest.mark.parametrize("method", ["hive", "f-test"])
def test_a_panel_that_fits_noise_does_not_make_new_samples_strange(planted, train, method):
    models = [train(planted(24, 3000, signal=0, seed=seed), method)[0] for seed in range(5)]
    new = planted(200, 3000, signal=0, seed=9).X
    assert np.mean([withheld(model, new) for model in models]) <= 0.02


@pytest.mark.parametrize("size", [1, 3, 8])
def test_a_panel_whose_genes_all_rise_together_is_not_taken_for_another_scale(planted, train, size):
    def rising(samples, seed):
        data = planted(samples, genes=50, signal=0, seed=seed)
        data.X.iloc[1::2, :size] += 5
        return data

    assert withheld(train(rising(60, 0), max_genes=size)[0], rising(400, 1).X) <= 0.02


def test_sparse_samples_of_unequal_depth_are_sound(planted, train):
    def libraries(seed):
        data = planted(100, 2000, signal=0, seed=seed)
        levels = np.random.default_rng(0).lognormal(-5, 4, 2000) * np.exp(0.3 * data.X)
        depths = np.where(data.y == "c0", 1, 4)[:, None]
        counts = np.random.default_rng(seed).poisson(levels * depths)
        return replace(data, X=0 * data.X + 1e6 * counts / counts.sum(axis=1, keepdims=True))

    assert withheld(train(libraries(1), "hive")[0], libraries(2).X) <= 0.03


@pytest.mark.parametrize("method", ["hive", "f-test"])
def test_broken_samples_are_withheld_each_with_its_reason(arrays, train, cohort, method):
    model, X = train(arrays(), method)[0], cohort.X[:6].copy()
    X.iloc[0] = np.random.default_rng(0).permutation(X.iloc[0])
    X.iloc[1] = 0.0
    X.iloc[2] = np.nan
    X.loc["s3", model.panel[0]] = 1e300
    darkest = X.mean().drop(model.panel).nsmallest(150).index[::5]
    X.loc["s4", darkest] = 1e4
    calls = model.predict(X)
    words = ["check the", "same value", "missing", "fits no class", "check the tissue"]
    assert [word in reason for reason, word in zip(calls["reason"][:5], words, strict=True)] == [
        True
    ] * 5
    assert calls["call"].tolist() == [""] * 5 + ["c1"]
    assert calls.iloc[:5, 2:].isna().all(axis=None)
    assert model.predict(X.loc[["s4"], model.panel])["call"].tolist() == ["c0"]


def test_an_untaught_class_is_withheld(arrays, train):
    data = arrays(90, classes=3)
    model, _ = train(data.take_samples((data.y != "c2").to_numpy()), "hive")
    assert withheld(model, data.X.loc[data.y == "c2", model.panel]) > 0.29


@pytest.mark.parametrize("factor", [1 / 12, 12])
def test_brightness_matters_only_to_a_model_that_does_not_take_it_out(arrays, train, model, factor):
    new = arrays(100, seed=1).X
    default, _ = train(arrays(), "hive")
    assert default.predict(factor * new)["call"].equals(default.predict(new)["call"])
    with pytest.warns(UserWarning, match="as a whole.*--adapt"):
        assert withheld(model, factor * new) == 1


@pytest.mark.parametrize("logged", [False, True])
def test_a_panel_alone_on_another_scale_gets_no_wrong_call(arrays, train, logged):
    def measured(cohort, factor=1):
        X = cohort.X.drop(columns=[f"g{column}" for column in (5, 7, 9, 11)]) * factor
        return replace(cohort, X=np.log2(X) if logged else X)

    model, new = train(measured(arrays()), max_genes=8, panel_only=True)[0], arrays(100, seed=1)
    assert model.score(measured(new)).right >= 98
    unchecked = replace(model, predictor=replace(model.predictor, check=None))
    assert unchecked.score(measured(new, 3)).right <= 95
    checked = model.score(measured(new, 3))
    assert checked.right + checked.withheld == 100


def test_lymphomas_get_no_call_from_a_model_of_leukaemia(shared_data, train):
    golub, shipp = (
        genehive.read(shared_data / "expression" / f"{name}.csv.gz")
        for name in ("golub_leukemia", "shipp_lymphoma")
    )
    assert withheld(train(golub, "hive")[0], shipp.X) >= 0.9
