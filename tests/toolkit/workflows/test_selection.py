import json
import multiprocessing
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB

import genehive
from genehive.models.calibration import Calibration


@pytest.fixture(autouse=True)
def _no_report(monkeypatch):
    """The report has its own tests, and takes most of a small run's time."""
    monkeypatch.setattr("genehive.report.selection.write_report", lambda *_, **__: None)


def select(data, method="f-test", **options):
    return genehive.select(data, method, track=False, **options)


def test_the_headline_can_be_recomputed_from_the_folder(planted):
    result = select(planted(classes=3, samples=45), "mabc", max_evaluations=400)
    record = json.loads((result.folder / "result.json").read_text())
    calls = pd.read_csv(result.folder / "predictions.csv", keep_default_na=False)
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
    assert (held_out["accuracy"], held_out["balanced_accuracy"]) == pytest.approx(
        (0.95, 0.5), abs=0.02
    )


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
    assert set(select(planted(), options=weights).predictions["call"]) - {""} == {"c0"}


def null_counts(seed, depths=1.0, genes=600):
    rng = np.random.default_rng(seed)
    means = np.exp(rng.normal(2, 2, genes) + rng.normal(0, 0.2, (60, genes)))
    return pd.DataFrame(rng.poisson(np.reshape(depths, (-1, 1)) * means) * 1.0).add_prefix("g")


ALTERNATING = np.array(["a", "b"] * 30)


def test_an_excluded_gene_cannot_act_through_normalisation():
    counts = null_counts(0)
    with_marker = counts.assign(HBB=np.where(ALTERNATING == "a", 10.0, 1e5) + np.arange(60))
    plain, banned = (
        select(X, "hive", labels=ALTERNATING, max_genes=3, exclude=exclude)
        for X, exclude in ((counts, None), (with_marker, "HBB"))
    )
    assert (banned.held_out, banned.controls) == (plain.held_out, plain.controls)
    assert "HBB" not in banned.model.required_genes
    estimator = genehive.PanelClassifier(max_genes=3, exclude="HBB").fit(with_marker, ALTERNATING)
    assert estimator.genes_ == plain.panel


def test_depth_alone_gives_chance_for_estimated_counts_too():
    scores = []
    for seed in range(6):
        counts = null_counts(seed, np.where(ALTERNATING == "a", 1, 3))
        counts.iloc[:, :360] *= np.random.default_rng(seed).uniform(0.97, 1.03, (60, 360))
        result = select(counts, "hive", labels=ALTERNATING, max_genes=3, repeats=1)
        scores.append(result.held_out["balanced_accuracy"])
    assert np.mean(scores) < 0.65


def test_one_stray_cell_does_not_make_logs_into_counts():
    logs = np.log2(1 + null_counts(0))
    logs.iloc[0, 0] = 7512.0
    assert select(logs, labels=ALTERNATING, validate=False).data["scale"] != "counts"


def test_a_class_within_one_batch_is_not_vouched_for(planted):
    data = planted()
    batches = pd.Series(np.where(data.y == "c1", "B", ["A1"] * 20 + ["A2"] * 20), data.X.index)
    result = select(replace(data, batches=batches))
    assert result.batches is None
    assert result.signal == "confounded"
    assert "batches" in result.verdict[0]


def test_a_class_of_one_patient_is_refused(planted):
    data = planted()
    groups = data.y.where(data.y == "c1", data.X.index.to_series())
    with pytest.raises(genehive.InputError, match="all of one group"):
        select(replace(data, groups=groups))


def test_a_control_that_an_own_classifier_cannot_fit_is_left_out(planted):
    path = "sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis"
    result = select(planted(), classifier=path, max_genes=3)
    assert set(result.controls) == {"top_ranked", "random_panel"}
    with pytest.raises(genehive.InputError, match="cannot be fitted"):
        select(planted(), classifier="sklearn.svm:SVC", options={"classifier.C": -1})


def test_a_symbol_stands_for_its_probe(planted):
    result = select(planted(), annotation={"g7": "ESR1"}, include="ESR1", validate=False)
    assert result.panel[0] == "g7"


def test_the_size_curve_levels_off_at_the_planted_genes(planted):
    result = select(planted(samples=100, genes=2000, signal=5, shift=1.6), "hive")
    curve = {point["size"]: point["balanced_accuracy"] for point in result.size_curve}
    assert curve[1] + 0.08 < curve[5] > max(curve.values()) - 0.04


def test_a_search_reports_its_progress(planted, monkeypatch):
    monkeypatch.setattr("genehive.contracts.budget._PROGRESS_SECONDS", 0)
    lines = []
    select(planted(), "mabc", max_evaluations=100, validate=False, status=lines.append)
    assert sum(line.endswith("candidates") for line in lines) > 5


def test_fits_run_in_spawned_processes_with_an_own_estimator(planted):
    data = planted()
    estimator = genehive.PanelClassifier(classifier=GaussianNB(), max_genes=3)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        fitted = pool.apply(estimator.fit, (data.X, data.y))
    assert fitted.genes_ == estimator.fit(data.X, data.y).genes_


def test_an_empty_row_takes_its_label_with_it(planted):
    data = planted()
    X = data.X.copy()
    X.iloc[3] = np.nan
    read = genehive.read(X, labels=data.y.to_numpy())
    assert read.y.to_dict() == data.y.drop("s3").to_dict()


def test_two_jobs_are_two_processes_of_one_blas_thread_each(planted, tmp_path):
    class Spy(GaussianNB):
        def fit(self, X, y):
            import os

            from threadpoolctl import threadpool_info

            threads = max(
                each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"
            )
            (tmp_path / f"{os.getpid()}-{threads}.seen").touch()
            return super().fit(X, y)

    select(planted(), classifier=Spy(), jobs=2)
    seen = [path.stem.split("-") for path in tmp_path.glob("*.seen")]
    assert {threads for _, threads in seen} == {"1"}
    assert 2 <= len(seen) <= 3  # this process makes the final fit


def test_probabilities_that_prove_too_sure_are_toned_down(planted):
    cohorts = [planted(samples, 2000, shift=1.3, seed=samples) for samples in (120, 1000)]
    result = select(cohorts[0], classifier="naive-bayes", max_genes=60)
    toned = genehive.load(result.folder)
    plain = replace(toned, predictor=replace(toned.predictor, calibration=Calibration()))
    calls, raw = (model.predict(cohorts[1]) for model in (toned, plain))
    assert calls["call"].equals(raw["call"])
    right = np.mean(calls["call"] == cohorts[1].y)
    claimed, before = (each.filter(like="probability").max(axis=1).mean() for each in (calls, raw))
    assert abs(claimed - right) < 0.1 < before - right
    assert result.held_out["confidence"] == pytest.approx(
        result.held_out["balanced_accuracy"], abs=0.1
    )


def test_one_class_within_a_batch_does_not_condemn_the_others(planted):
    data = planted(samples=120, classes=4, signal=8, shift=4)
    batches = pd.Series(np.where(data.y == "c0", 0, np.arange(120) // 40), data.X.index).astype(str)
    result = select(replace(data, batches=batches))
    assert result.verdict[0].startswith("On new samples")


def test_a_stray_batch_is_not_left_out(planted):
    data = planted()
    batches = pd.Series(["main"] * 38 + ["late"] * 2, data.X.index)
    assert select(replace(data, batches=batches)).batches is None


def test_a_withheld_call_counts_as_wrong(planted):
    data = planted(samples=100, shift=6)
    X = data.X.copy()
    X.iloc[0] = X.iloc[0] + 1e4
    result = select(
        replace(data, X=X), repeats=1, include="g0,g1,g2", max_genes=3, classifier="knn"
    )
    withheld = result.predictions.query("call == ''")
    assert "s0" in set(withheld["sample"])
    assert result.held_out["withheld"] == len(withheld) / 100
    assert result.held_out["accuracy"] == pytest.approx(1 - len(withheld) / 100)


def test_a_file_cannot_have_code_imported_without_trust(planted, tmp_path, monkeypatch):
    source = "import sklearn.naive_bayes as nb\nopen('imported', 'w').close()\n"
    source += "class Own(nb.GaussianNB): pass\n"
    (tmp_path / "theirs.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    files = {
        "method.toml": 'search = "rfe"\nclassifier = "theirs:Own"',
        "result.json": '{"method": {"search": "rfe", "classifier": {"name": "theirs:Own"}}}',
        "study.toml": '[compare]\ndata = "example:srbct"\nmethods = [{classifier = "theirs:Own"}]',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(genehive.InputError, match="--trust theirs:Own"):
            (genehive.run_study if name == "study.toml" else genehive.compose)(name)
    assert not (tmp_path / "imported").exists()
    assert genehive.compose("method.toml", trust="theirs:Own").classifier.name == "theirs:Own"
    (tmp_path / "known.toml").write_text('search = "rfe"\nclassifier = "sklearn.svm:SVC"')
    assert genehive.compose("known.toml").classifier.name == "sklearn.svm:SVC"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_librarys_warning_is_given_once(planted, jobs):
    options = {"classifier": "logistic", "options": {"classifier.max_iter": 1}, "jobs": jobs}
    with pytest.warns(ConvergenceWarning) as caught:
        select(planted(), repeats=1, **options)
    assert [len(str(each.message).splitlines()) for each in caught] == [1]


@pytest.mark.parametrize("order", ["C", "F"])
def test_the_callers_matrix_is_left_as_it_was(order):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = rng.poisson(rng.lognormal(0, 3, 3000), (60, 3000)).astype(float, order=order)
    X[3, 5] = np.nan
    before = X.copy()
    frame = pd.DataFrame(X, columns=[f"G{at}" for at in range(3000)], copy=False)
    shared = genehive.select(frame, labels=y, folds=2, repeats=1, track=False)
    np.testing.assert_array_equal(X, before)
    copied = genehive.select(genehive.read(frame, y), folds=2, repeats=1, track=False)
    pd.testing.assert_frame_equal(shared.predictions, copied.predictions)
