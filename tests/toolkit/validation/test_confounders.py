import numpy as np
import pandas as pd
import pytest

import genehive

SAMPLES = 80
Y = np.arange(SAMPLES) % 2
NAMES = np.where(Y, "ill", "well")
MOSTLY = np.where(np.arange(SAMPLES) < 8, 1 - Y, Y)


def noise(genes=200):
    rng = np.random.default_rng(0)
    return rng.normal(8, 1.5, genes) + rng.normal(size=(SAMPLES, genes))


def moved_by(codes):
    """Twenty genes differ between the codes."""
    X = noise()
    X[:, :20] += np.outer(codes, [2, -2] * 10)
    return X


def select(X, method=None, options=None, **sheet):
    X = pd.DataFrame(X).add_prefix("g").add_prefix("s", axis=0)
    labels = pd.DataFrame({"sample": X.index, "class": NAMES, **sheet})
    options = options or {"label_column": "class"}
    return genehive.select(X, method, labels=labels, repeats=1, track=False, **options)


@pytest.mark.parametrize(
    ("side", "column"),
    [
        (MOSTLY, np.where(MOSTLY, "north", "south")),
        (Y, np.where(Y, "north", "south")),
        (MOSTLY, 100 * MOSTLY + np.arange(SAMPLES) / 2),
        (MOSTLY, [f"202{side}-01-{1 + at % 28:02}" for at, side in enumerate(MOSTLY)]),
    ],
)
def test_a_column_that_the_genes_only_follow_confounds_whatever_its_heading(side, column):
    result = select(moved_by(side), zq=column)
    assert result.signal == "confounded"
    assert "the column zq" in result.verdict[0]
    assert not any("expect" in sentence for sentence in result.verdict)


def test_columns_that_go_with_the_class_or_restate_it_do_not_condemn_a_run():
    result = select(
        moved_by(Y),
        zq=MOSTLY,
        stage=np.where(Y, np.arange(SAMPLES) % 3 + 2, 0),
        source_name=np.where(Y, "A", "B"),
        remark=np.char.add(NAMES, " at entry"),
        size=np.where(Y, np.arange(SAMPLES), np.nan),
    )
    assert result.signal == "shown"
    assert not any("heading" in sentence for sentence in result.verdict)


def test_a_declared_covariate_is_no_confounder():
    options = {"label_column": "class", "covariates": ["zq"]}
    assert select(moved_by(MOSTLY), options=options, zq=MOSTLY).signal == "shown"


def test_batches_are_judged_by_leaving_them_out():
    batches = np.arange(SAMPLES) % 6
    assert select(moved_by(Y), batch=batches).signal == "shown"
    effects = np.random.default_rng(1).normal(0, 1, (6, 200))
    assert select(noise() + effects[batches], batch=batches).signal == "confounded"


def test_brightness_confounds_a_method_that_keeps_it_and_is_named_by_one_that_does_not():
    X = noise() + 1.5 * Y[:, None]
    assert select(X, "f-test").confounders["by"] == ["overall brightness"]
    normalised = select(X)
    assert normalised.signal == "not-shown"
    assert "Normalising removed that" in normalised.verdict[-1]


def test_most_genes_being_up_is_not_brightness():
    assert select(noise() + 1.5 * np.outer(Y, np.arange(200) % 5 > 0), "f-test").signal == "shown"


@pytest.mark.parametrize("genes", [50, 450])
def test_depth_shows_no_signal_in_logged_cpm(genes):
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.outer(1 + 9 * Y, rng.lognormal(0.5, 2, genes)))
    assert select(np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True))).signal != "shown"


def test_gaps_that_shift_the_ranks_confound():
    X = noise(600)
    X[np.ix_(Y == 1, X.mean(axis=0).argsort()[-150:])] = np.nan
    result = select(X, "hive-profile")
    assert (result.signal, result.confounders["by"]) == ("confounded", ["the gaps"])


def test_a_marker_that_is_undetermined_in_one_class_is_a_signal():
    X = (np.linspace(18, 32, 12) + noise(12) - noise(12).mean(axis=0)).round(2).astype(object)
    X[Y == 0, -1] = "Undetermined"
    result = select(X)
    assert (result.signal, result.data["values"]) == ("shown", "ct")
    assert "g11" in result.panel


@pytest.mark.parametrize(("column", "signal"), [(Y, "confounded"), (np.arange(80) // 40, "shown")])
def test_survival_is_asked_the_same(column, signal):
    time = np.random.default_rng(0).exponential(np.where(Y, 1, 12))
    options = {"time_column": "t", "event_column": "e"}
    sheet = {"t": time, "e": np.arange(SAMPLES) % 5 > 0, "zq": column, "class": "all"}
    assert select(moved_by(Y), options=options, **sheet).signal == signal


def test_a_column_that_its_heading_excuses_is_still_named():
    result = select(moved_by(MOSTLY), tumor_set=np.where(MOSTLY, "north", "south"))
    assert result.signal == "shown"
    assert any("follow the column tumor_set more closely" in line for line in result.verdict)


def test_another_form_of_a_covariate_is_no_confounder():
    age = 50 + 20 * Y + np.random.default_rng(1).normal(0, 6, SAMPLES).round()
    options = {"label_column": "class", "covariates": ["age"]}
    assert select(noise(), options=options, age=age, born=2020 - age).signal == "shown"
