"""Survival from a sample sheet to a report, and on to new patients."""

import json

import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import logrank_test
from sksurv.metrics import concordance_index_censored

import genehive
from genehive import InputError
from genehive.contracts import Training
from genehive.outcomes import Survival
from genehive.validation.estimate import held_out_score
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan


def cohort(X, y, read=(), **columns):
    sheet = pd.DataFrame({"time": y["time"], "event": 1 * y["event"], **columns}, X.index)
    return genehive.read(X, labels=sheet, time_column="time", event_column="event", **dict(read))


def select(data, **options):
    return genehive.select(data, track=False, jobs=1, **{"repeats": 1} | options)


def harrell(table):
    return concordance_index_censored(table["event"] > 0, table["time"], table["risk"])[0]


def test_a_runs_figures_follow_from_its_predictions(prognostic, tmp_path):
    select(cohort(*prognostic()), out=tmp_path / "run")
    held_out = json.loads((tmp_path / "run/result.json").read_text())["held_out"]
    table = pd.read_csv(tmp_path / "run/predictions.csv")
    folds = [fold for _, fold in table.groupby("fold")]
    expected = np.average(
        list(map(harrell, folds)), weights=[fold["event"].sum() for fold in folds]
    )
    assert held_out["concordance"] == pytest.approx(expected)
    assert 0.6 < held_out["interval"][0] < expected < held_out["interval"][1]
    high, low = (table[table["risk_group"] == name] for name in ("high", "low"))
    test = logrank_test(high["time"], low["time"], high["event"], low["event"])
    assert held_out["log_rank"]["statistic"] == pytest.approx(test.test_statistic)
    assert "Number at risk" in (tmp_path / "run/figures/kaplan-meier.svg").read_text()


def test_a_saved_model_ranks_new_patients_from_its_panel_alone(prognostic, tmp_path):
    result = select(cohort(*prognostic()), validate=False, out=tmp_path / "run")
    model, (X, y) = genehive.load(tmp_path / "run"), prognostic(seed=1)
    risks = model.predict(X[result.panel])
    assert list(risks) == ["risk", "risk_group", "reason"]
    assert harrell(risks.assign(time=y["time"], event=y["event"]).dropna()) > 0.72
    test = model.score(cohort(X, y)).figures["log_rank"]
    assert test["corrected_p_value"] == test["p_value"] < 1e-6


def test_adapting_restores_the_cut_off_in_another_laboratory(prognostic):
    model = select(cohort(*prognostic()), validate=False).model
    X = prognostic(seed=1)[0]
    X[["g0", "g1"]] += 2
    assert (model.predict(X)["risk_group"] == "low").mean() < 0.2
    assert 0.35 < (model.adapt(X).predict(X)["risk_group"] == "low").mean() < 0.65


def test_shuffled_outcomes_give_one_half(prognostic):
    (X, y), method, scores = prognostic(samples=80), genehive.compose(outcome="survival"), []
    for seed in range(20):
        data = Training(
            X.to_numpy(), np.random.default_rng(seed).permutation(y), outcome=Survival()
        )
        folds = [run_fold(method, data, fold, controls=False) for fold in Plan(3, 1).split(data, 0)]
        scores.append(held_out_score(folds, data))
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


def test_a_patients_samples_do_not_predict_each_other(prognostic):
    X, y = prognostic(samples=50, effect=0)
    y["time"] += np.linspace(0, 0.005, 50)
    patients = np.repeat(np.arange(50), 3)
    X = X.iloc[patients].set_axis([f"s{row}" for row in range(150)])
    X += np.random.default_rng(0).normal(0, 0.3, X.shape)
    result = select(cohort(X, y[patients], {"group_column": "patient"}, patient=patients))
    assert result.held_out["interval"][0] < 0.5
    assert result.held_out["events"] == y["event"].sum()


def test_genes_are_chosen_for_what_they_add_to_the_covariates(prognostic):
    X, y = prognostic(samples=250)
    result = select(cohort(X, y, {"covariates": ["age"]}, age=(60 + 5 * X["g0"]).round()))
    assert {"g1", "g2", "g3"} <= set(result.panel[:4])
    assert "g0" not in result.panel[:3]
    assert 0.55 < result.controls["clinical"] < result.held_out["concordance"] - 0.05


def test_a_cohorts_own_prognosis_is_no_signal(prognostic):
    (X, y), (other, later) = prognostic(effect=0), prognostic(effect=0, seed=1)
    other.iloc[:, :20] += 2
    later["time"] *= 4
    result = select([cohort(X, y), cohort(other.add_prefix("b", axis=0), later)])
    assert result.held_out["concordance"] == pytest.approx(0.5, abs=0.07)


def test_sequencing_depth_that_follows_the_outcome_is_no_signal(prognostic):
    X, y = prognostic(effect=0, genes=600)
    depths = np.where(y["time"] < np.median(y["time"]), 0.1, 0.5)[:, None]
    counts = pd.DataFrame(np.random.default_rng(0).poisson(2**X * depths), X.index, X.columns)
    assert select(cohort(counts, y)).held_out["concordance"] < 0.6


def test_methods_are_compared_by_their_usual_names(prognostic, tmp_path):
    options = {"folds": 2, "repeats": 1, "max_genes": 4, "track": False, "jobs": 1}
    genehive.compare(cohort(*prognostic()), ["hive", "lasso"], out=tmp_path / "c", **options)
    table = pd.read_csv(tmp_path / "c/table.csv")
    assert table["method"].tolist() == ["hive-survival", "cox-lasso"]
    assert (table["held_out.concordance"] > 0.6).all()


def test_leaving_one_out_is_refused_since_it_leaves_no_pair(prognostic):
    with pytest.raises(InputError, match="pairs of patients"):
        select(cohort(*prognostic()), folds="loo")


def test_the_methods_say_that_a_withheld_risk_counts_as_a_guess(prognostic):
    X, y = prognostic()
    X.iloc[0] = np.nan
    X.iloc[0, -1] = 8.0
    page = (select(cohort(X, y)).folder / "report.html").read_text(encoding="utf-8")
    assert "of the predictions, each of which counted as a guess." in page
