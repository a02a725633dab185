"""What holds for every registered search, whoever wrote it."""

import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from genehive import InputError, compose
from genehive.contracts import Objective
from genehive.pipeline import searching
from genehive.pipeline.fitting import fit
from genehive.pipeline.resources import load_resources
from genehive.registry import registry


def names(kind):
    return [spec.name for spec in registry().components(kind) if spec.serves("classes")]


SEARCHES = names("search")
SCORING = [name for name in SEARCHES if registry().get("search", name).fitness]
OFFLINE = {"umvmo": {"search.views": "correlation", "search.runs": 1, "search.moves": 1}}


def method_for(search, options=None, **changes):
    stages = {"search": search, "classifier": "naive-bayes", **changes}
    if registry().get("search", search).fitness not in (None, "weighted"):
        stages["fitness"] = changes.get("fitness") or registry().get("search", search).fitness
    return compose("mabc", **stages, options=OFFLINE.get(search, {}) | (options or {}))


def ready(method, data):
    return data.training(resources=load_resources(method, list(data.X.columns), None))


def run(method, data, seed=0):
    return fit(method, ready(method, data), seed)


@pytest.fixture
def scored(monkeypatch):
    """Every subset that reaches a fitness through an objective."""
    seen = []

    def spying(fitness, *arguments, **keywords):
        score = fitness.score
        fitness.score = lambda subsets, *rest: seen.extend(subsets) or score(subsets, *rest)
        return Objective(fitness, *arguments, **keywords)

    monkeypatch.setattr(searching, "Objective", spying)
    return seen


@pytest.mark.parametrize("classifier", names("classifier"))
@pytest.mark.parametrize("search", SEARCHES)
def test_every_combination_works_or_is_refused_up_front(search, classifier, planted):
    data, fresh = (planted(24, 6, signal=2, shift=6, seed=seed) for seed in (0, 1))
    for fitness in [None, *names("fitness")]:
        try:
            method = method_for(
                search, fitness=fitness, classifier=classifier, max_genes=3, max_evaluations=12
            )
            training = ready(method, data)
        except InputError as refusal:
            assert any(name in str(refusal) for name in (search, fitness, classifier) if name)  # noqa: PT017
            continue
        if fitness is None and method.fitness:
            continue
        if "fitness.cv" in method.settings():
            method = compose(method, options={"fitness.cv": 2})
        fitted = fit(method, training)
        assert 1 <= len(set(fitted.panel)) == len(fitted.panel) <= 3, fitness
        if method.search.spec.needs_labels:
            assert {0, 1} & set(fitted.panel), fitness
            calls = fitted.predict(fresh.training()).answers.calls
            # Both planted genes rise together, so their order alone says nothing.
            blind = classifier == "pair-votes" and set(fitted.panel) <= {0, 1}
            assert blind or np.mean(calls == fresh.training().y) >= 0.8, fitness


@pytest.mark.parametrize("search", SEARCHES)
def test_the_cap_holds_among_3000_genes(search, planted, scored):
    prefilter = {"prefilter.kruskal.share": 1.0} if search in SCORING else {}
    method = method_for(search, options=prefilter, max_genes=10, max_evaluations=4000)
    fitted = run(method, planted(60, 3000))
    assert 1 <= len(fitted.panel) <= 10
    assert all(1 <= len(subset) <= 10 for subset in scored)
    assert all(len(genes) <= 10 for genes in fitted.path)


@pytest.mark.parametrize("search", SCORING)
def test_without_a_cap_searches_start_small(search, planted, scored):
    method = method_for(search, options={"prefilter.kruskal.share": 1.0}, max_evaluations=25)
    run(method, planted(60, 3000))
    assert np.mean([len(subset) for subset in scored]) < 20


@pytest.mark.parametrize("search", SCORING)
def test_three_genes_and_a_heavy_penalty_never_give_an_empty_panel(search, planted):
    method = method_for(search, max_evaluations=60)
    if method.fitness.name in ("weighted", "balanced-accuracy"):
        method = compose(method, fitness="weighted", options={"fitness.weight": 0.01})
    if "fitness.cv" in method.settings():
        method = compose(method, options={"fitness.cv": 2})
    data = planted(8, 3, signal=0)
    assert {len(run(method, data, seed).panel) for seed in range(100)} <= {1, 2, 3}


@pytest.mark.parametrize("search", SCORING)
def test_a_search_among_one_or_two_genes_ends_by_itself(search, planted):
    for genes in (1, 2):
        method = method_for(search)
        if "search.candidates" in method.settings():
            method = compose(method, options={"search.candidates": 2000})
        fitted = run(method, planted(12, genes, signal=1, shift=9))
        assert (fitted.panel.tolist()[0], fitted.cut_short) == (0, None)


@pytest.mark.parametrize("max_genes", [2, 3, 5])
@pytest.mark.parametrize("search", SEARCHES)
def test_forced_genes_count_toward_the_cap_and_banned_ones_stay_out(search, max_genes, planted):
    method = method_for(
        search, include="g40,g41", exclude="g0", max_genes=max_genes, max_evaluations=300
    )
    fitted = run(method, planted())
    for genes in (fitted.panel, *fitted.path):
        assert {40, 41} <= set(genes)
        assert 0 not in genes
        assert len(set(genes)) == len(genes) <= max_genes
    if search in SCORING and max_genes > 2:
        assert {1, 2} & set(fitted.panel)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("limit", ["include", "exclude"])
def test_an_unknown_gene_is_refused(search, limit, planted):
    with pytest.raises(InputError, match="Unknown gene 'G7x'"):
        run(method_for(search, **{limit: "G7x"}), planted())


@pytest.mark.parametrize("most", [1, 7, 33])
@pytest.mark.parametrize("search", SCORING)
def test_the_evaluation_limit_is_exact(search, most, planted):
    fitted = run(method_for(search, max_evaluations=most), planted())
    assert (fitted.search.candidates, fitted.cut_short) == (most, "max_evaluations")
    assert len(fitted.panel)


@pytest.mark.parametrize("search", [*SCORING, "rfe"])
def test_a_time_limit_returns_the_best_so_far(search, planted):
    fitted = run(method_for(search, time_limit=1e-9), planted())
    assert fitted.cut_short == "time_limit"
    assert len(fitted.panel)


@pytest.mark.parametrize("search", SCORING)
def test_the_cache_and_early_exits_decide_nothing(search, planted, monkeypatch):
    method, data = method_for(search, max_evaluations=1500), planted(genes=400, shift=0.8)
    usual = run(method, data)

    def plain(*arguments, **keywords):
        return Objective(*arguments, **keywords, cache=False, early_exit=False)

    monkeypatch.setattr(searching, "Objective", plain)
    slow = run(method, data)
    assert (slow.panel.tolist(), slow.search.trace) == (usual.panel.tolist(), usual.search.trace)


def outcomes(data, seed, mapping=map):
    def outcome(search):
        fitted = run(method_for(search, max_evaluations=400), data, seed)
        return [fitted.panel.tolist(), list(map(list, fitted.search.trace))]

    return list(mapping(outcome, SCORING))


def test_seeds_repeat_and_leave_global_random_state_alone(planted):
    data = planted(genes=400, shift=0.8)
    first = outcomes(data, 5)
    random.seed(1)
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    with ThreadPoolExecutor(4) as threads:
        assert outcomes(data, 5, threads.map) == first
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002
    for search, one, other in zip(SCORING, first, outcomes(data, 6), strict=True):
        assert one != other or search in ("forward", "nested-forward"), search


def test_a_seed_repeats_in_a_new_process(planted):
    data = planted(genes=400, shift=0.8)
    np.savez("cohort.npz", X=data.X.to_numpy(), y=data.training().y)
    methods = [method_for(search, max_evaluations=400).to_dict() for search in SCORING]
    script = f"""
import json, numpy
from genehive import compose
from genehive.contracts import Training
from genehive.pipeline.fitting import fit
fits = [fit(compose(each), Training(**numpy.load("cohort.npz")), 5) for each in {methods}]
print(json.dumps([[each.panel.tolist(), each.search.trace] for each in fits]))
"""
    environment = os.environ | {"PYTHONHASHSEED": "77"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert json.loads(printed) == outcomes(data, 5)


@pytest.mark.parametrize("search", [*SCORING, "rfe", "top"])
def test_planted_genes_are_found_among_2000(search, planted):
    data = planted(150, 2000, classes=5, signal=5, shift=3)
    options = {"prefilter.kruskal.count": 12 if search == "random" else 60}
    fitted = run(method_for(search, options=options, max_genes=5, max_evaluations=6000), data)
    assert len({0, 1, 2, 3, 4} & set(fitted.panel)) >= 4


@pytest.mark.parametrize("search", [*SCORING, "rfe"])
def test_constant_genes_give_a_panel(search, planted):
    data = planted(12, 8)
    fitted = run(
        method_for(search, classifier="knn", max_evaluations=30), replace(data, X=data.X * 0)
    )
    assert len(fitted.panel)


@pytest.mark.parametrize("search", ["top", "rfe", "none"])
def test_covariates_take_no_place_in_a_panel(search, planted):
    method, training = compose("f-test", search=search), planted(genes=300).training()
    covariates = np.random.default_rng(0).normal(size=(len(training.X), 2))
    with_them = fit(method, replace(training, covariates=covariates))
    assert len(with_them.panel) == len(fit(method, training).panel)
