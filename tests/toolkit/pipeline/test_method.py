import json

import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from genehive import InputError, compose
from genehive.registry import registry


@pytest.mark.parametrize("name", [method.name for method in registry().components("method")])
def test_a_method_survives_a_file(name, tmp_path):
    method = compose(name, max_genes=7, include="a,b")
    (tmp_path / "result.json").write_text(json.dumps({"method": method.to_dict()}))
    assert compose(tmp_path / "result.json") == method


def test_a_swapped_stage_starts_from_its_defaults_and_a_kept_one_keeps_the_papers():
    method = compose("mabc", prefilter="f-test,kruskal", options={"search.limit": "9"})
    assert [stage.options["share"] for stage in method.prefilter] == [0.05, 0.065]
    assert (method.search.options["limit"], method.classifier.options["C"]) == (9, 2000)


def test_the_fitness_follows_the_search():
    assert compose("mabc", search="top").fitness is None
    assert compose("mabc", search="nsga2").fitness.name == "error-size"
    assert compose("f-test", search="mabc").fitness.name == "weighted"


def test_an_own_estimator_is_never_changed():
    own = BaggingClassifier(DecisionTreeClassifier())
    method = compose("f-test", classifier=own, options={"classifier.estimator__max_depth": "2"})
    assert method.classifier.build().estimator.max_depth == 2
    assert own.estimator.max_depth is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"search": "top", "fitness": "accuracy"}, "selects by itself"),
        ({"fitness": "error-size"}, "single objective"),
        ({"search": "amosa", "fitness": "accuracy"}, "several objectives"),
        ({"classifier": "mfsac-ec"}, "chooses its own genes"),
        ({"classifier": "sklearn.svm:SVR"}, "not a scikit-learn classifier"),
        ({"classifier": "no.such:Thing"}, "Cannot use"),
        ({"options": {"search.colony_sise": 3}}, "Did you mean colony_size"),
        ({"options": {"colony_size": 3}}, "Did you mean search.colony_size"),
        ({"options": {"prefilter.snr.share": 0.1}}, "it has kruskal"),
        ({"options": {"prefilter.kruskal.share": 3}}, "at most 1; got 3"),
        ({"include": "a,b", "max_genes": 1}, "do not fit"),
        ({"include": "a", "exclude": "a"}, "both included and excluded"),
        ({"options": {"preprocess.minmax.lower": 1}}, "below upper"),
        ({"max_genes": 0}, "at least 1"),
    ],
)
def test_what_cannot_work_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        compose("mabc", **changes)
