from dataclasses import replace

import numpy as np
import pytest

import genehive

QUICK = {"folds": 3, "repeats": 1, "jobs": 1, "track": False}


def tune(data, **options):
    space = {"search.size": "1..12"}
    return genehive.tune(data, "f-test", **{"trials": 4, "space": space} | QUICK | options)


@pytest.fixture(scope="module")
def data(planted):
    return planted(60, 200, signal=4, shift=1.3)


@pytest.fixture(scope="module")
def tuning(data, tmp_path_factory):
    return tune(data, out=tmp_path_factory.mktemp("tuning"))


def test_every_sample_tunes_the_method_and_judges_the_tuning(tuning):
    assert tuning.samples == {"tuned_on": 60, "tested": 60}
    assert [len(fold.unseen) for fold in tuning.method.tuned_folds] == [20, 20, 20]


def test_a_folds_samples_have_no_say_in_the_options_that_they_test(data, tuning):
    calls = genehive.select(data, tuning.method, **QUICK).predictions
    X = data.X.copy()
    X.loc[calls.query("fold == 0")["sample"]] = np.random.default_rng(1).normal(size=(20, 200))
    folds = tune(replace(data, X=X)).method.tuned_folds
    assert folds[0].method.settings() == tuning.method.tuned_folds[0].method.settings()


@pytest.mark.parametrize("copy", [lambda X: X, lambda X: 2 * X + 1], ids=["same", "rescaled"])
def test_select_on_the_tuning_data_reports_the_nested_figure(data, tuning, copy):
    file = tuning.folder / "method.json"
    selected = genehive.select(replace(data, X=copy(data.X)), file, track=False)
    assert selected.held_out["samples"] == 60
    assert selected.held_out["balanced_accuracy"] == pytest.approx(
        tuning.held_out["balanced_accuracy"], abs=0.02
    )
    sizes = [fold.method.search.options["size"] for fold in tuning.method.tuned_folds]
    assert [len(each["panel"]) for each in selected.validation["fits"]] == sizes


def test_compare_gives_every_method_the_tunings_folds(data, tuning):
    table = genehive.compare(data, [tuning.method, "f-test"], track=False).table
    expected = [each["held_out"]["balanced_accuracy"] for each in (tuning.tuned, tuning.defaults)]
    assert table["held_out.balanced_accuracy"].tolist() == expected


def test_on_other_samples_the_tuned_options_are_used(planted, tuning):
    selected = genehive.select(planted(60, 200, seed=5), tuning.method, **QUICK)
    sizes = {len(each["panel"]) for each in selected.validation["fits"]}
    assert sizes == {tuning.method.search.options["size"]}


def test_an_option_without_effect_is_not_tuned(data):
    found = tune(data, space=None, preprocess="asinh,zscore", trials=2, holdout=0.25)
    assert "preprocess.asinh.bend" in found.idle
    assert "classifier.C" in found.space
    assert not set(found.idle) & set(found.trials.columns)
