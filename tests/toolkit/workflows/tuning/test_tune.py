from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import genehive
from genehive.cli import app
from genehive.errors import InputError
from genehive.validation.tuned_samples import recognise

SCORE = "held_out.balanced_accuracy"


def tune(*arguments, **options):
    return genehive.tune(*arguments, **{"track": False, "jobs": 1, "holdout": 0.25} | options)


def untimed(result):
    return result.trials.drop(columns="seconds")


@pytest.fixture(scope="module")
def data(planted):
    return planted(60, 200, signal=4, shift=1.5)


@pytest.fixture(scope="module")
def result(data, tmp_path_factory):
    return tune(data, "f-test", trials=14, out=tmp_path_factory.mktemp("tuning"))


def test_the_defaults_come_first_and_the_best_trial_becomes_the_method(result):
    trials = result.trials
    assert trials.loc[0, ["search.size", "classifier.C"]].tolist() == [10, 1.0]
    best = trials.loc[trials[SCORE].idxmax()]
    assert best["trial"] == result.record["best"]
    method = genehive.compose(result.folder / "method.json")
    assert method.settings()["classifier.C"] == best["classifier.C"]
    assert trials["classifier.C"].nunique() == 14
    figures = {path.stem for path in result.folder.glob("figures/*.svg")}
    assert figures == {"history", "importance", "pareto", "scores"}


def test_pruning_stops_some_trials_early(result, data):
    pruned = result.trials.query("state == 'pruned'")
    assert len(pruned)
    assert pruned["folds"].between(2, 9).all()
    assert set(tune(data, "f-test", trials=8, prune=False).trials["folds"]) == {10}


def test_the_tuning_never_sees_the_samples_of_its_headline(result, data):
    unseen = ~recognise(data, result.method.tuned_on)
    assert unseen.sum() == result.record["samples"]["tested"] == 16
    X = data.X.copy()
    X.loc[unseen] = np.random.default_rng(99).normal(size=(16, 200))
    blinded = tune(replace(data, X=X), "f-test", trials=14)
    pd.testing.assert_frame_equal(untimed(blinded), untimed(result), check_exact=True)
    assert blinded.verdict[0].startswith("No signal")
    assert result.held_out["balanced_accuracy"] > blinded.held_out["balanced_accuracy"]


def test_select_and_compare_test_a_tuned_method_on_unseen_samples_only(result, data):
    file = result.folder / "method.json"
    selected = genehive.select(data, file, track=False)
    assert selected.predictions["sample"].nunique() == 16
    assert selected.held_out["balanced_accuracy"] == result.held_out["balanced_accuracy"]
    compared = genehive.compare(data, [file, "f-test"], track=False)
    defaults = result.record["defaults"]["held_out"]["balanced_accuracy"]
    assert compared.table[SCORE].tolist() == [result.held_out["balanced_accuracy"], defaults]
    assert "only the 16 samples" in repr(compared)


def test_more_trials_go_on_from_the_stored_ones(result, data):
    first = tune(data, "f-test", trials=6)
    more = tune(data, "f-test", trials=14)
    assert more.folder == first.folder
    assert more.record["fits"]["stored"] >= 60
    pd.testing.assert_frame_equal(untimed(more), untimed(result), check_exact=True)


def test_several_objectives_give_a_front_of_method_files(data):
    found = tune(data, "f-test", trials=8, objective="accuracy,size", space={"search.size": "1..9"})
    points = dict(enumerate(zip(found.trials[SCORE], -found.trials["genes"], strict=True)))
    undominated = {
        number
        for number, point in points.items()
        if not any(
            other != point and min(np.subtract(other, point)) >= 0 for other in points.values()
        )
    }
    files = {int(path.stem.removeprefix("trial-")) for path in (found.folder / "front").iterdir()}
    assert files == undominated
    assert points[found.record["best"]] == max(points.values())


def test_fitness_is_tuned_in_the_search_alone_at_a_fixed_budget(data):
    found = tune(data, "mabc", objective="fitness", max_evaluations=100, trials=3, repeats=1)
    assert {name.partition(".")[0] for name in found.record["space"]} == {"search"}
    assert found.record["best"] == found.trials["optimistic.score"].idxmax()
    assert set(found.trials["candidates"]) == {100}


def test_a_failing_trial_is_recorded_and_stops_no_other(data):
    space = {"classifier.kernel": ["linear", "none-such"]}
    found = tune(data, "f-test", classifier="sklearn.svm:SVC", space=space, trials=6, repeats=1)
    states = found.trials.groupby("classifier.kernel")["state"].agg(set).to_dict()
    assert states["none-such"] == {"failed"}
    assert states["rbf"] == {"complete"}
    assert not found.failed


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("f-test", {"objective": "acuracy"}, "Did you mean accuracy"),
        ("f-test", {"objective": "fitness"}, "no single fitness"),
        ("mabc", {"objective": "fitness"}, "Give --max-evaluations"),
        (
            "mabc",
            {"objective": "fitness", "max_evaluations": 9, "space": {"prefilter.share": None}},
            "different scales",
        ),
        ("f-test", {"trials": 0}, "trials must be"),
        ("f-test", {"holdout": 0}, "holdout must be"),
        ("f-test", {"storage": "nonsense"}, "Cannot use the storage"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(data, tmp_path, method, options, message):
    with pytest.raises(InputError, match=message):
        tune(data, method, **options)
    assert not any(tmp_path.iterdir())


def test_the_command():
    arguments = "tune example:srbct --method f-test --trials 3 --repeats 1 --no-track"
    space = ["--space", "classifier=svm,knn", "--space", "search.size=5..20"]
    ran = CliRunner().invoke(app, [*arguments.split(), *space])
    assert ran.exit_code == 0
    assert "5..20" in ran.stdout
    assert "unseen samples" in ran.stdout


@pytest.mark.parametrize("in_tuning", ["g5", None])
def test_excluding_a_gene_does_not_hide_the_samples_that_tuned_a_method(planted, in_tuning):
    data, quick = planted(), {"repeats": 1, "track": False, "jobs": 1}
    tuning = genehive.tune(data, "f-test", trials=1, holdout=0.25, exclude=in_tuning, **quick)
    selected = genehive.select(data, tuning.method, exclude="g5", **quick)
    assert selected.held_out["samples"] == tuning.record["samples"]["tested"] == 10
