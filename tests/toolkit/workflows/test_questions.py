"""Covariates, cohorts and signatures, from the data to the verdict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genehive

QUICK = {"repeats": 1, "jobs": 1, "track": False}


def with_age(data, seed=0):
    age = 60 + 14 * (data.y == "c1") + np.random.default_rng(seed).normal(0, 10, len(data.X))
    return data.X, pd.DataFrame(
        {"class": data.y, "age": age, "site": ["x", "x", "y", "y"] * (len(age) // 4)}
    )


@pytest.mark.parametrize("method", ["hive", "f-test", "ga"])
def test_useful_genes_add_to_the_covariates(planted, method):
    X, sheet = with_age(planted(120, 200, shift=2))
    result = genehive.select(
        X, method, labels=sheet, covariates="age,site", max_genes=4, max_evaluations=1500, **QUICK
    )
    assert len(result.panel) <= 4
    assert result.controls["clinical"] == pytest.approx(0.76, abs=0.08)
    assert any(line.startswith("The genes add to the covariates") for line in result.verdict)


def test_useless_genes_leave_the_model_about_as_good_as_the_covariates(planted):
    losses = []
    for seed in range(5):
        X, sheet = with_age(planted(160, 1000, signal=0, seed=seed), seed)
        result = genehive.select(X, labels=sheet, covariates="age", max_genes=10, **QUICK)
        losses.append(result.controls["clinical"] - result.held_out["balanced_accuracy"])
        assert any("not shown to add" in line for line in result.verdict)
    assert np.mean(losses) < 0.03


@pytest.fixture(scope="module")
def cohorts(planted):
    levels = np.random.default_rng(7).normal(8, 1.5, 150)
    made = [planted(40, 150, signal=6, seed=seed) for seed in range(3)]
    return [replace(each, X=each.X + levels + at, name=f"lab{at}") for at, each in enumerate(made)]


def test_each_cohort_is_called_by_the_others(cohorts):
    result = genehive.select(cohorts, max_genes=6, **QUICK)
    rows = result.cohorts["by_cohort"]
    assert list(rows) == ["lab0", "lab1", "lab2"]
    for (_, calls), row in zip(result.predictions.groupby("fold"), rows.values(), strict=True):
        assert row["samples"] == len(calls) == 40
        right = (calls["class"] == calls["call"]).groupby(calls["class"]).mean().mean()
        assert row["balanced_accuracy"] == pytest.approx(right)
        assert min(right, row["adapted"]) > 0.8
    assert "another laboratory" in result.verdict[0]
    compared = genehive.compare(cohorts, "hive,f-test", pool=True, max_genes=6, **QUICK)
    assert compared.table["held_out.balanced_accuracy"][0] == result.held_out["balanced_accuracy"]
    assert (
        genehive.tune(cohorts, trials=2, max_genes=6, **QUICK).tuned["cohorts"]["by_cohort"].keys()
        == rows.keys()
    )


def test_cohorts_of_one_class_each_cannot_be_validated(cohorts):
    pure = [
        each.take_samples((each.y == f"c{at}").to_numpy()) for at, each in enumerate(cohorts[:2])
    ]
    with pytest.raises(genehive.InputError, match="goes with the cohort"):
        genehive.select(pure, **QUICK)


def test_a_signature_is_validated_as_it_is_and_compared_on_the_same_folds(planted):
    Path("published.txt").write_text("g0\nG1\ng40\n")
    result = genehive.select(planted(), signature="published.txt", **QUICK)
    assert {tuple(each["panel"]) for each in result.validation["fits"]} == {("g0", "g1", "g40")}
    table = genehive.compare(planted(), "hive", signature=Path("published.txt"), **QUICK).table
    assert table["method"].tolist() == ["hive", "published"]
    assert table["held_out.balanced_accuracy"][1] == result.held_out["balanced_accuracy"] > 0.8
    Path("other.txt").write_text("g0\nESR1\nPGR\n")
    with pytest.raises(genehive.InputError, match="ESR1, PGR"):
        genehive.select(planted(), signature="other.txt", **QUICK)


@pytest.mark.parametrize("method", ["f-test", "mrmr", "pam", "lasso", "elastic-net"])
def test_genes_that_only_repeat_a_covariate_are_passed_over(method):
    rng = np.random.default_rng(0)
    age, own = rng.normal(size=(2, 200))
    X = pd.DataFrame(rng.normal(8, 1, (200, 40))).add_prefix("g").add_prefix("s", axis=0)
    X.iloc[:, :5] += 3 * age[:, None]
    X["g9"] += 3 * own
    sheet = pd.DataFrame({"class": np.where(2 * age + own > 0, "b", "a"), "age": age}, X.index)
    result = genehive.select(X, method, labels=sheet, covariates="age", max_genes=1, **QUICK)
    assert result.panel == ["g9"]
    assert result.held_out["balanced_accuracy"] > result.controls["clinical"] + 0.03 > 0.8


def test_a_vote_of_pairs_refuses_covariates(planted):
    X, sheet = with_age(planted())
    with pytest.raises(genehive.InputError, match="no place for covariates"):
        genehive.select(X, "ktsp", labels=sheet, covariates="age", **QUICK)


def test_an_unvalidated_run_has_the_columns_of_its_outcome(planted):
    X = planted().X
    sheet = pd.DataFrame({"months": np.exp(X["g0"]), "dead": np.arange(40) % 4 > 0})
    asked = {"labels": sheet, "time_column": "months", "event_column": "dead"}
    empty, full = (genehive.select(X, validate=each, **asked, **QUICK) for each in (False, True))
    assert list(empty.predictions) == list(full.predictions)
