"""The survival components, against scikit-survival and against planted genes."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from genehive import GeneSelector, InputError, compose
from genehive.contracts import Training
from genehive.estimators import PanelSurvival
from genehive.outcomes import Survival
from genehive.outcomes.cox import RiskSets, fit_cox
from genehive.pipeline.folds import make_folds
from genehive_plugins.survival import cox, penalised

PLANTED = {"g0", "g1", "g2", "g3"}


def plain(y):
    return Surv.from_arrays(y["event"], y["time"])


def training_of(X, y, **fields):
    return Training(np.array(X), y, outcome=Survival(), **fields).with_covariates()


def fitness_of(name, training, **options):
    method = compose(outcome="survival", fitness=name, options=options)
    return method.fitness.build(training, method.classifier)


def test_without_a_ridge_the_weights_are_scikit_survivals(prognostic):
    X, y = prognostic(genes=6)
    theirs = CoxPHSurvivalAnalysis(ties="efron", tol=1e-13).fit(X, plain(y))
    rule = cox.rule(training_of(X, y), ridge=0)
    assert rule.weights == pytest.approx(theirs.coef_, abs=1e-7)
    assert rule.predict(X.to_numpy()).mean() == 0.5


def test_many_genes_get_the_weights_that_newton_would_give(prognostic):
    X, y = prognostic(genes=250)
    X, spreads = X.to_numpy(), X.to_numpy().std(axis=0)
    exact = fit_cox(X / spreads, RiskSets(y), 250.0).weights / spreads
    assert cox.rule(training_of(X, y), ridge=1).weights == pytest.approx(exact, abs=2e-4)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_the_penalised_path_is_coxnets(prognostic, l1_ratio):
    X, y = prognostic()
    y["time"] += np.linspace(0, 1e-3, len(y))  # Coxnet has Breslow's ties
    X, penalties = X.to_numpy(), [0.2, 0.1, 0.07]
    theirs = CoxnetSurvivalAnalysis(l1_ratio=l1_ratio, alphas=penalties, tol=1e-14).fit(X, plain(y))
    ours = np.array(list(penalised.solutions(X, y, 0, penalties, l1_ratio)))
    assert ours == pytest.approx(theirs.coef_.T, abs=1e-3)


@pytest.mark.parametrize(("followed", "cv"), [(2.0, 5), (0.2, 5), (2.0, 11)])
def test_the_compiled_concordance_is_scikit_survivals(prognostic, followed, cv):
    X, y = prognostic(followed=followed)
    options = {"classifier.ridge": 0, "fitness.size_penalty": 0, "fitness.cv": cv}
    fitness = fitness_of("concordance", training_of(X, y), **options)
    folds = make_folds(cv, y["event"] * 1, None, np.random.default_rng(0))
    for subset in [(0,), (1, 2, 50), tuple(range(10)), tuple(range(17))]:
        values, counts = X.to_numpy()[:, subset], np.zeros(3)
        for train, test in folds.splits:
            model = CoxPHSurvivalAnalysis(ties="efron").fit(values[train], plain(y[train]))
            risk = model.predict(values[test])
            counts += concordance_index_censored(y["event"][test], y["time"][test], risk)[1:4]
        assert fitness.score([subset])[0] == pytest.approx(counts @ [1, 0, 0.5] / counts.sum())


def test_the_compiled_concordance_follows_ridge_cohorts_and_covariates(prognostic):
    X, y = prognostic(genes=8)
    y["cohort"], X["g6"] = np.arange(len(y)) % 2, 1.0
    training = training_of(X.iloc[:, 1:], y, covariates=X.to_numpy()[:, :1])
    right = pairs = 0
    for train, test in make_folds(5, y["event"] * 1, None, np.random.default_rng(0)).splits:
        risk = cox.rule(training.take_samples(train), ridge=10).scores(training.X)[:, 1]
        for cohort in (0, 1):
            rows = test[y["cohort"][test] == cohort]
            counts = concordance_index_censored(y["event"][rows], y["time"][rows], risk[rows])
            right, pairs = right + counts[1], pairs + counts[1] + counts[2]
    fitness = fitness_of("concordance", training, **{"fitness.size_penalty": 0})
    assert fitness.score([tuple(range(8))])[0] == pytest.approx(right / pairs)


def test_the_compiled_concordance_bears_copies_and_a_perfect_gene(prognostic):
    X, y = prognostic(genes=8)
    y["time"] = 1 + y["time"].argsort().argsort()
    X["g5"], X["g6"], X["g7"] = X["g0"], -y["time"], 1.0
    options = {"classifier.ridge": 0, "fitness.size_penalty": 0}
    fitness = fitness_of("concordance", training_of(X, y), **options)
    perfect, constant, plain, copied = fitness.score([(6,), (7,), (0, 1), (0, 1, 5, 7)])
    assert (constant, copied) == (0.5, plain)
    assert perfect == 1
    assert fitness.score([(0, 1)])[0] == plain


def test_folds_with_no_finite_optimum_learn_nothing_from_each_other(prognostic):
    X, y = prognostic(samples=40, genes=300)
    options = {"classifier.ridge": 0, "fitness.size_penalty": 0}
    noise = [tuple(range(first, first + 30)) for first in range(30, 270, 10)]
    found = fitness_of("concordance", training_of(X, y), **options).score(noise)
    assert found.mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("levels", [None, np.zeros(150)])
def test_a_sweep_of_additions_equals_scoring_each_panel(prognostic, levels):
    fitness = fitness_of("prognosis", training_of(*prognostic(), levels=levels))
    for base in [(), (3,), (3, 9, 20), (1, 9)]:
        whole = fitness.score([tuple(sorted((*base, gene))) for gene in range(30, 60)])
        assert fitness.additions(base, np.arange(30, 60)) == pytest.approx(whole)


@pytest.mark.parametrize("method", [None, "lasso", "elastic-net", "cox-screen"])
def test_methods_find_the_planted_genes(prognostic, method):
    model = PanelSurvival(method, max_genes=6).fit(*prognostic())
    assert set(model.genes_) >= PLANTED
    assert model.score(*prognostic(seed=1)) > 0.72


@pytest.mark.parametrize("fitness", ["prognosis", "concordance"])
@pytest.mark.parametrize("search", ["mabc", "amosa", "forward"])
def test_searches_work_unchanged(prognostic, search, fitness):
    parts = {"prefilter": "cox-score", "search": search, "max_genes": 6, "max_evaluations": 1500}
    fitness += "-size" * (search == "amosa")
    assert set(PanelSurvival(fitness=fitness, **parts).fit(*prognostic()).genes_) >= PLANTED


def test_the_default_stops_soon_after_the_real_genes(prognostic):
    genes = PanelSurvival().fit(*prognostic(samples=300, genes=500)).genes_
    assert set(genes) >= PLANTED
    assert len(genes) <= 6


def test_the_default_needs_only_its_panel_and_no_level(prognostic):
    model, (new, _) = PanelSurvival().fit(*prognostic()), prognostic(seed=1)
    moved = new + np.linspace(-2, 2, len(new))[:, None]
    moved[new.columns.difference(model.genes_)] = 0.0
    assert model.predict(moved) == pytest.approx(model.predict(new))


@pytest.mark.parametrize("parts", [{"method": "mabc"}, {"classifier": "svm"}, {"search": "rfe"}])
def test_components_that_need_classes_are_refused(prognostic, parts):
    with pytest.raises(InputError, match="not for survival"):
        PanelSurvival(**parts).fit(*prognostic())


def test_the_estimator_follows_scikit_survival(prognostic):
    X, y = prognostic()
    truth = Surv.from_arrays(y["event"], y["time"], "dead", "years")
    model = clone(PanelSurvival(max_genes=4)).fit(X, truth)
    theirs = concordance_index_censored(y["event"], y["time"], model.predict(X))[0]
    assert model.score(X, truth) == pytest.approx(theirs)
    assert cross_val_score(model, X, truth, cv=3).mean() > 0.65
    assert GeneSelector(max_genes=4).fit(X, truth).genes_ == model.genes_


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda y: y["time"], "structured array"),
        (lambda y: np.rec.fromarrays([y["event"], y["time"] - 1]), "negative"),
        (lambda y: Surv.from_arrays(np.arange(len(y)) < 3, y["time"]), "3 events"),
    ],
)
def test_the_estimator_refuses_what_is_no_follow_up(prognostic, spoil, message):
    X, y = prognostic()
    with pytest.raises(InputError, match=message):
        PanelSurvival().fit(X, spoil(y))
