"""The survival statistics, against scikit-survival, lifelines and SciPy."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import logrank_test
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from genehive import outcomes
from genehive.outcomes import WITHHELD, Answers, Survival, follow_up, outcome_from
from genehive.outcomes.cox import RiskSets, fit_cox


@pytest.fixture(params=[(None, 3.0), (1, 3.0), (1, 0.25)], ids=["plain", "ties", "censored"])
def cohort(request):
    digits, followed = request.param
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 4))
    ends, leaves = rng.exponential(np.exp(-X[:, 0] + X[:, 1] / 2)), rng.exponential(followed, 200)
    time = np.minimum(ends, leaves)
    return X, follow_up(ends <= leaves, time.round(digits) + 0.1 if digits else time)


def plain(y):
    return Surv.from_arrays(y["event"], y["time"])


def held_out(risk, rows=None, repeat=0):
    rows = np.arange(len(risk)) if rows is None else rows
    calls = np.where(np.isnan(risk), WITHHELD, risk > 0)[rows]
    return outcomes.Tested(repeat, rows, Answers(calls, np.column_stack([0 * risk, risk])[rows]))


@pytest.mark.parametrize("ridge", [0.0, 5.0])
def test_cox_weights_equal_scikit_survivals(cohort, ridge):
    X, y = cohort
    theirs = CoxPHSurvivalAnalysis(alpha=ridge, ties="efron", tol=1e-13).fit(X, plain(y))
    assert fit_cox(X, RiskSets(y), ridge).weights == pytest.approx(theirs.coef_, abs=1e-7)


def test_cohorts_get_their_own_baselines_as_in_lifelines(cohort):
    X, y = cohort
    y["cohort"] = np.arange(len(y)) % 3
    table = pd.DataFrame(X, columns=list("abcd")).join(pd.DataFrame(y))
    theirs = CoxPHFitter().fit(table, "time", "event", strata="cohort")
    weights, information = fit_cox(X, RiskSets(y))
    assert weights == pytest.approx(theirs.params_.to_numpy(), abs=1e-4)
    assert np.linalg.inv(information) == pytest.approx(theirs.variance_matrix_.to_numpy(), abs=1e-4)


def test_concordance_and_auc_equal_scikit_survivals(cohort):
    X, y = cohort
    risk = X[:, 0].round(1)
    tested, truth = [held_out(risk)], plain(y)
    figures = Survival().figures(y, None, tested)
    harrell = metrics.concordance_index_censored(y["event"], y["time"], risk)[0]
    uno = metrics.concordance_index_ipcw(truth, truth, risk, figures["horizon"])[0]
    times, areas = pd.DataFrame(figures["auc_by_time"]).to_numpy().T
    assert Survival().score(y, tested) == pytest.approx(harrell)
    assert figures["uno_concordance"] == pytest.approx(uno)
    assert areas == pytest.approx(metrics.cumulative_dynamic_auc(truth, truth, risk, times)[0])


def test_risk_groups_equal_lifelines(cohort):
    X, y = cohort
    high, figures = X[:, 0] > 0, Survival().figures(y, None, [held_out(X[:, 0])])
    test = logrank_test(y["time"][high], y["time"][~high], y["event"][high], y["event"][~high])
    assert figures["log_rank"]["statistic"] == pytest.approx(test.test_statistic)
    assert figures["log_rank"]["p_value"] == pytest.approx(test.p_value, rel=1e-6, abs=0)
    table = pd.DataFrame(plain(y)).assign(high=high)
    ratio = CoxPHFitter().fit(table, "time", "event").hazard_ratios_["high"]
    assert figures["hazard_ratio"]["ratio"] == pytest.approx(ratio, rel=1e-3)
    ours = figures["risk_groups"]["high"]
    theirs = KaplanMeierFitter().fit(y["time"][high], y["event"][high])
    assert ours["surviving"] == pytest.approx(theirs.predict(ours["time"]).to_numpy())
    band = theirs.confidence_interval_.loc[ours["time"]].to_numpy().T
    assert np.array([ours["low"], ours["high"]]) == pytest.approx(band)
    assert ours["at_risk"] == [(y["time"][high] >= t).sum() for t in figures["at_risk_times"]]


def test_a_two_valued_genes_association_is_the_log_rank_statistic():
    rng = np.random.default_rng(0)
    high, y = rng.random(80) < 0.5, follow_up(rng.random(80) < 0.6, rng.random(80))
    test = logrank_test(y["time"][high], y["time"][~high], y["event"][high], y["event"][~high])
    scores = Survival().associations(np.column_stack([high, np.full(80, 0.1)]), y, [np.arange(80)])
    assert scores[0] == pytest.approx([test.test_statistic, 0])


def test_a_shift_between_folds_or_cohorts_orders_nobody(cohort):
    _, y = cohort
    late = y["time"] > np.median(y["time"])
    folds = [held_out(-1.0 * late, np.flatnonzero(late == side)) for side in (True, False)]
    assert Survival().score(y, folds) == 0.5
    y["cohort"] = late
    assert Survival().score(y, [held_out(-1.0 * late)]) == 0.5
    shuffled = Survival().shuffled(y, None, np.random.default_rng(0))
    assert sorted(shuffled["time"][late]) == sorted(y["time"][late])


def test_a_withheld_risk_ties_with_everybody():
    y = follow_up([True] * 4, [1, 2, 3, 4])
    assert Survival().score(y, [held_out(np.array([3, 2, np.nan, 0]))]) == 4.5 / 6


def test_shares_of_folds_add_up_to_the_score(cohort):
    X, y = cohort
    folds = [held_out(X[:, 0], rows) for rows in np.array_split(np.arange(len(y)), 7)]
    shares = [Survival().share(y, fold, np.arange(len(y))) for fold in folds]
    assert sum(shares) == pytest.approx(Survival().score(y, folds))


def test_repeats_and_a_patients_second_sample_add_no_evidence(cohort):
    X, y = cohort
    once = Survival().interval(y, None, [held_out(X[:, 1])])
    again = [held_out(X[:, 1], repeat=repeat) for repeat in range(3)]
    assert Survival().interval(y, None, again) == pytest.approx(once)
    twice = np.tile(np.arange(len(y)), 2)
    assert Survival().interval(y[twice], twice, [held_out(X[twice, 1])]) == pytest.approx(once)
    figures = Survival().figures(y[twice], twice, [held_out(X[twice, 1])])
    assert figures["events"] == y["event"].sum()


def test_the_outcome_survives_storage():
    assert outcome_from(Survival("OS").to_dict()) == Survival("OS")
