"""The whole method, on a cohort of five gene modules."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import genehive
from genehive.components import ViewSpec
from genehive.contracts import Training
from genehive.errors import InputError
from genehive.hooks import hookimpl
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit
from genehive.pipeline.resources import load_resources
from genehive.registry import registry
from genehive_plugins.multiview import distances
from genehive_plugins.multiview.knowledge.folder import intdis
from genehive_plugins.multiview.sample_zscore import SampleZScore

QUICK = {"search.moves": 10, "search.cooling": 0.5, "search.runs": 3, "search.hard_limit": 10}
QUICK |= {"search.soft_limit": 20}


def ready_to_fit(method, dataset, knowledge):
    resources = load_resources(method, list(dataset.X.columns), knowledge)
    return method, dataset.training(resources=resources)


def fitted(modules, options=(), seed=0, **limits):
    dataset, knowledge = modules
    method = compose("umvmo", options=QUICK | dict(options), **limits)
    return fit(*ready_to_fit(method, dataset, knowledge), seed)


def test_the_modules_are_found_and_the_relevant_one_comes_first(modules):
    found = fitted(modules, {"search.moves": 30}, preprocess="none")
    details = json.loads(json.dumps(found.details, allow_nan=False))["umvmo"]
    assert details["genes"] == {"offered": 120, "clustered": 110, "most_clusters": 10}
    assert details["samples"]["before"]["groups"] == [0, 1] * 20
    assert found.panel[0] % 5 == 0
    assert len(set(found.panel % 5)) >= 4
    assert [row["centre"] for row in details["clusters"]] == [f"p{gene}" for gene in found.panel]
    assert sum(row["size"] for row in details["clusters"]) == 110
    assert details["clusters"][0]["terms"][0]["id"] == "GO:M0"
    (chosen,) = [run for run in details["runs"] if run["chosen"]]
    assert chosen["silhouette"] == max(run["silhouette"] for run in details["runs"])
    assert all(marker["frequency"] == 1 for marker in details["markers"])
    for marker in details["markers"] + details["recurrent"]:
        values = modules[0].X[marker["gene"]]
        assert (marker["direction"] == "up") == (values[1::2].mean() > values[::2].mean())
    assert details["markers"] + details["recurrent"]


def test_labels_are_read_only_when_asked_for(modules):
    dataset, knowledge = modules
    other = (dataset.X.p1 > dataset.X.p1.median()).astype(str)
    relabelled, unlabelled = ((replace(dataset, y=y), knowledge) for y in (other, None))
    assert fitted(modules).details == fitted(relabelled).details == fitted(unlabelled).details
    assert fitted(modules).details != fitted(modules, seed=1).details
    assert fitted(relabelled, {"search.supervised": True}, preprocess="none").panel[0] % 5 == 1
    with pytest.raises(InputError, match="supervised needs the class"):
        fitted(unlabelled, {"search.supervised": True})


@pytest.mark.parametrize("cap", [1, 2, 3, 5])
def test_cap_and_forced_and_banned_genes(modules, cap):
    banned = [f"p{probe}" for probe in range(0, 110, 5)]
    panel = fitted(modules, max_genes=cap + 1, include="p119", exclude=banned).panel
    assert panel[0] == 119
    assert 2 <= len(set(panel)) == len(panel) <= cap + 1
    assert (panel % 5).all()


@pytest.mark.parametrize("genes", [1, 2, 3, 4])
def test_very_few_genes_still_give_a_panel(modules, genes):
    dataset, knowledge = modules
    banned = list(dataset.X.columns[genes:])
    assert 1 <= len(fitted(modules, preprocess="log", exclude=banned).panel) <= min(genes, 2)
    with pytest.raises(InputError, match="No gene that varies is known"):
        fitted((dataset, knowledge), exclude=list(dataset.X.columns[:110]))


@pytest.mark.parametrize("limit", [{"max_evaluations": 1}, {"time_limit": 1e-6}])
def test_a_limit_returns_the_front_so_far_and_no_markers(modules, limit):
    found = fitted(modules, **limit)
    assert found.cut_short == next(iter(limit))
    assert len(found.panel) >= 2
    assert found.details["umvmo"]["markers"] == []


@pytest.mark.parametrize("objectives", ["snr", "agreement", "snr,distance"])
def test_any_objectives_will_do(modules, objectives):
    front = fitted(modules, {"search.objectives": objectives}).details["umvmo"]["front"]
    assert list(front[0]) == ["clusters", *objectives.split(",")]


def test_one_view_needs_no_knowledge_and_has_no_agreement(modules):
    details = fitted((modules[0], None), {"search.views": "correlation"}).details["umvmo"]
    assert details["objectives"] == ["snr", "distance"]
    assert details["runs"][0]["passed"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search.views": "corelation"}, "Did you mean correlation"),
        ({"search.views": ""}, "is empty"),
        ({"search.views": "intdis", "search.objectives": "agreement"}, "cannot agree"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        compose("umvmo", options=options)


def test_missing_or_foreign_knowledge_says_what_to_get(modules, tmp_path):
    dataset, knowledge = modules
    for folder in (None, tmp_path):
        with pytest.raises(InputError, match="genehive knowledge --download"):
            fitted((dataset, folder))
    with pytest.raises(InputError, match=r"the data \(such as 'x.*knowledge in .*--probes"):
        fitted((replace(dataset, X=dataset.X.add_prefix("x")), knowledge))


def test_too_many_genes_are_refused_with_a_remedy_that_works(modules, monkeypatch):
    monkeypatch.setattr(distances, "MOST_GENES", 100)
    with pytest.raises(InputError, match=r"at most 100 genes, and there are 110.*prefilter f-test"):
        fitted(modules)
    thinned = fitted(modules, {"prefilter.count": 50}, prefilter="f-test")
    assert thinned.details["umvmo"]["genes"]["offered"] == 50


def test_view_2_is_read_through_a_memory_map(modules):
    training = ready_to_fit(compose("umvmo"), *modules)[1]
    assert training.resources == {"knowledge": modules[1]}
    assert isinstance(intdis(training).matrix.base, np.memmap)


def by_position(training):
    places = np.arange(training.X.shape[1]) / training.X.shape[1]
    places[0] = np.nan
    return abs(places[:, None] - places)


class OwnViews:
    @hookimpl
    def genehive_components(self):
        return [ViewSpec("position", "", by_position), ViewSpec("faulty", "", lambda _: [[2]])]


def test_a_view_of_ones_own(modules):
    registry().add_plugin(OwnViews(), "own")
    try:
        found = fitted(modules, {"search.views": "correlation,intdis,position"})
        assert found.details["umvmo"]["genes"]["clustered"] == 109
        with pytest.raises(ValueError, match="faulty must return a symmetric 120 x 120"):
            fitted(modules, {"search.views": "faulty"})
    finally:
        registry.cache_clear()


def test_sample_zscore():
    X = np.array([[1.0, 2, 6], [0.1, 0.1, 0.1], [2, np.nan, 4], [np.nan] * 3])
    scaled = SampleZScore.fit(Training(X)).transform(X)
    np.testing.assert_allclose(scaled, [(X[0] - 3) / X[0].std(), [0, 0, 0], [-1, np.nan, 1], X[3]])


def test_a_validated_run_predicts_without_the_knowledge(modules, tmp_path):
    dataset, knowledge = modules
    copy = shutil.copytree(knowledge, tmp_path / "knowledge")
    settings = {"options": QUICK, "knowledge": copy, "track": False, "jobs": 1}
    result = genehive.select(dataset, "umvmo", folds=3, repeats=1, out="run", **settings)
    unlabelled = genehive.select(dataset.X, "umvmo", out="unlabelled", **settings)
    shutil.rmtree(copy)
    assert result.record["held_out"]["balanced_accuracy"] > 0.9
    assert unlabelled.record["panel"] == result.record["panel"]
    assert unlabelled.record["held_out"] is None
    assert "term M0" in (result.folder / "report.html").read_text()
    assert genehive.load("run").predict(dataset.X).call.tolist() == dataset.y.tolist()
