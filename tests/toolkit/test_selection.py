import json
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score

import genehive


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    """The report has its own tests, and takes most of a small run's time."""
    monkeypatch.setattr("genehive.selection.write_report", lambda *_: None)


def select(data, method="f-test", **options):
    return genehive.select(data, method, track=False, **options)


def test_the_headline_can_be_recomputed_from_the_folder(planted):
    result = select(planted(classes=3, samples=45), "mabc", max_evaluations=400)
    record = json.loads((result.folder / "result.json").read_text())
    calls = pd.read_csv(result.folder / "predictions.csv")
    by_repeat = [balanced_accuracy_score(c["class"], c["call"]) for _, c in calls.groupby("repeat")]
    low, high = record["held_out"]["interval"]
    assert low < record["held_out"]["balanced_accuracy"] == pytest.approx(np.mean(by_repeat))
    assert np.mean(by_repeat) <= high
    assert calls["sample"].value_counts().tolist() == [2] * 45
    assert record["search"]["candidates"] == 400
    assert set(record["controls"]) == {"top_ranked", "random_panel", "all_genes"}
    chosen = [fit["panel"] for fit in record["validation"]["fits"]]
    assert result.genes["fold_frequency"].tolist() == [
        np.mean([gene in panel for panel in chosen]) for gene in record["panel"]
    ]
    assert "optimistic" in repr(result)
    assert "Cut short" in repr(result)
    assert repr(genehive.Result.open(result.folder)) == repr(result)


def test_a_run_repeats_from_its_record_with_any_number_of_workers(planted):
    data, state = planted(shift=1.0), (random.getstate(), np.random.get_state()[1].copy())  # noqa: NPY002
    first = select(data, "ga", max_evaluations=300, random_state=7, jobs=1)
    again = select(data, first.folder / "result.json", random_state=first.seed, jobs=2)
    assert (first.panel, first.held_out) == (again.panel, again.held_out)
    pd.testing.assert_frame_equal(first.predictions, again.predictions)
    assert state[0] == random.getstate()
    np.testing.assert_array_equal(state[1], np.random.get_state()[1])  # noqa: NPY002


def test_noise_is_called_noise(planted):
    assert select(planted(signal=0)).verdict[0].startswith("No signal was shown")


def test_the_verdict_names_the_controls_that_were_not_beaten(planted):
    verdict = " ".join(select(planted(samples=60, genes=300), max_genes=3).verdict)
    assert "does better than a random panel" in verdict
    assert "no better than the top-ranked genes" in verdict


def test_guessing_the_majority_scores_a_half(planted):
    data = planted(samples=100)
    data = replace(data, y=pd.Series(["common"] * 95 + ["rare"] * 5, data.X.index))
    held_out = select(data, classifier=DummyClassifier()).held_out
    assert (held_out["accuracy"], held_out["balanced_accuracy"]) == pytest.approx((0.95, 0.5))


def test_permutations_give_a_p_value(planted):
    options = {"permutations": 19, "folds": 2, "repeats": 1}
    assert select(planted(), **options).permutation["p_value"] == 1 / 20
    assert select(planted(signal=0), **options).permutation["p_value"] > 0.05


def test_each_batch_is_left_out(planted):
    data = planted()
    batches = pd.Series(["early"] * 20 + ["late"] * 20, data.X.index)
    X = data.X.copy()
    X.iloc[20:, :3] = 2.5 - X.iloc[20:, :3]
    result = select(replace(data, X=X, batches=batches), max_genes=3)
    assert set(result.batches["by_batch"]) == {"early", "late"}
    assert result.batches["balanced_accuracy"] < 0.2


@pytest.mark.parametrize("options", [{"folds": "loo"}, {"test_size": 1 / 3, "repeats": 5}, {}])
def test_a_class_of_two_samples_is_enough(planted, options):
    data = planted(samples=14)
    data = replace(data, y=pd.Series(["a", "b"] * 6 + ["c"] * 2, data.X.index))
    held_out = select(data, "mabc", max_evaluations=50, **options).held_out
    assert held_out["per_class"]["c"]["sensitivity"] is not None


def test_class_weights_go_by_name(planted):
    weights = {"classifier.class_weight": {"c1": 1e-4}}
    assert set(select(planted(), options=weights).predictions["call"]) == {"c0"}
