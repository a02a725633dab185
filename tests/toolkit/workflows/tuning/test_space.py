import pytest

import genehive
from genehive.components import ScoreSpec
from genehive.errors import InputError
from genehive.options import Option
from genehive.registry import Registry
from genehive.workflows.tuning.space import Space


def ranges(method, wanted=None, **more):
    space = Space(genehive.compose(method), wanted or {}, **more)
    return {dimension.name: dimension.describe() for dimension in space.dimensions}


def test_the_space_is_what_the_components_declare_and_the_user_has_not_set():
    found = ranges("mabc", fixed=["search.limit", "prefilter.share"])
    assert found["search.colony_size"] == "5..50"
    assert found["classifier.C"] == "0.01..10000.0 (log)"
    assert found["search.selection"] == "tournament, roulette, universal"
    assert not {"search.iterations", "search.limit", "prefilter.kruskal.share"} & set(found)


def test_an_outside_plugin_is_tunable(monkeypatch):
    class Plugin:
        @genehive.hookimpl
        def genehive_components(self):
            power = Option("power", float, 1.0, "Exponent", tune=(0.5, 3))
            return [ScoreSpec("spread", "Spread", lambda t, power: t.X.std(0) ** power, (power,))]

    registry = Registry()
    registry.add_installed()
    registry.add_plugin(Plugin(), "outside")
    monkeypatch.setattr("genehive.pipeline.stages.registry", lambda: registry)
    method = genehive.compose("f-test", prefilter="spread")
    assert ranges(method)["prefilter.spread.power"] == "0.5..3.0"


def test_narrowing():
    wanted = {
        "search.limit": None,
        "search.colony_size": "10..20",
        "search.iterations": [5, 9],
        "search.cooling": (0.5, 0.6),
        "classifier.*": None,
        "classifier.C": "1, 10",
    }
    assert ranges("mabc", wanted) == {
        "search.limit": "5..100",
        "search.colony_size": "10..20",
        "search.iterations": "5, 9",
        "search.cooling": "0.5..0.6",
        "classifier.C": "1.0, 10.0",
        "classifier.class_weight": "None, balanced",
    }


def test_options_depend_on_the_stage_that_was_chosen():
    wanted = {"classifier": "svm,knn", "prefilter": ["f-test", "kruskal+mrmr"]}
    space, asked = Space(genehive.compose("f-test"), wanted), []

    def last(dimension):
        asked.append(dimension.name)
        return dimension.values[-1] if dimension.values else dimension.high

    method = space.draw(last)
    assert [stage.name for stage in method.prefilter] == ["kruskal", "mrmr"]
    assert method.classifier.options["n_neighbors"] == 15
    assert "prefilter.kruskal.share" in asked
    assert not {"classifier.svm.C", "prefilter.f-test.share"} & set(asked)


def test_a_users_own_classifier_takes_a_range():
    method = genehive.compose("f-test", classifier="sklearn.linear_model:RidgeClassifier")
    assert ranges(method, {"classifier.alpha": "0.1..2.5"}) == {"classifier.alpha": "0.1..2.5"}


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"search.colony_sise": None}, "Did you mean search.colony_size"),
        ({"search.iterations": None}, "declares no range"),
        ({"search.colony_size": "1..9"}, "at least 2"),
        ({"search.colony_size": "9..3"}, "the lower first"),
        ({"search.selection": "roulette..universal"}, "two numbers"),
        ({"search.selection": []}, "no values"),
        ({"classifier": "svm,kn"}, "Did you mean knn"),
        ({"classifier": ""}, "Name the choices"),
        ({"classifier": "svm,mfsac-ec"}, "chooses its own genes"),
    ],
)
def test_a_bad_space_is_refused(wanted, message):
    with pytest.raises(InputError, match=message):
        ranges("mabc", wanted)
