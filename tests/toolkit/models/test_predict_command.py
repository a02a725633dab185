import errno
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genehive
from genehive.cli import main


@pytest.fixture
def predict(model, cohort, capsys):
    model.save("run/model")
    cohort.X.join(cohort.y).to_csv("new.csv")

    def run(*arguments, command="predict"):
        with pytest.raises(SystemExit) as stop:
            main([command, *arguments])
        return stop.value.code, *capsys.readouterr()

    return run


def test_calls_go_to_a_file_and_a_labelled_cohort_is_scored(predict, cohort):
    status, out, _ = predict("run", "new.csv", "--out", "results/calls.csv")
    calls = pd.read_csv("results/calls.csv")
    assert status == 0
    assert list(calls) == ["sample", "call", "reason", "score_c0", "score_c1"]
    assert calls["call"].tolist() == cohort.y.tolist()
    assert "Balanced accuracy 100.0%" in out


def test_without_out_only_the_table_goes_to_standard_output(predict, cohort):
    cohort.X.mul([0] + [1] * 29, axis=0).T.to_csv("tall.tsv", sep="\t")
    _, out, err = predict("run", "tall.tsv")
    assert pd.read_csv(StringIO(out))["call"].isna().tolist() == [True] + [False] * 29
    assert "Called 29 of 30 samples.\nWithheld 1: " in err


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("samples", [1, 30])
def test_a_file_of_the_panel_alone_reads_either_way_round(predict, model, cohort, samples, turned):
    X = cohort.X[model.panel][:samples].rename_axis(None)
    (X.T if turned else X).to_csv("panel.csv")
    _, out, _ = predict("run", "panel.csv")
    assert pd.read_csv(StringIO(out))["call"].tolist() == cohort.y[:samples].tolist()


@pytest.mark.parametrize("labels", [["c0"] * 4, ["c0", "c1", "", ""], ["muscle"] * 4])
def test_every_sample_is_called_whatever_its_label(predict, cohort, labels):
    cohort.X[:4].assign(**{"class": labels}).to_csv("few.csv")
    status, out, _ = predict("run", "few.csv")
    assert status == 0
    assert pd.read_csv(StringIO(out))["call"].tolist() == ["c0", "c1", "c0", "c1"]


def test_names_stay_text(predict, model, cohort):
    cohort.X[:2].assign(**{model.panel[0]: np.nan}).set_axis(["=1+1", "a\x1b[2Jb"]).to_csv(
        "odd.csv"
    )
    _, out, _ = predict("run", "odd.csv", "--out", "calls.csv")
    assert "\n'=1+1,c0" in Path("calls.csv").read_text()
    assert "=1+1, a" in out
    assert "\x1b" not in out


def test_only_earlier_calls_are_written_over(predict):
    before = Path("new.csv").read_bytes()
    status, _, err = predict("run", "new.csv", "--out", "new.csv")
    assert (status, Path("new.csv").read_bytes()) == (2, before)
    assert "does not hold calls" in err
    assert [predict("run", "new.csv", "--out", "calls.csv")[0] for _ in range(2)] == [0, 0]


def test_a_full_disk_leaves_the_earlier_calls(predict, monkeypatch):
    predict("run", "new.csv", "--out", "calls.csv")
    before, write = Path("calls.csv").read_bytes(), Path.write_text

    def fill_the_disk(path, text, **options):
        write(path, text[:40], **options)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    status, _, err = predict("run", "new.csv", "--out", "calls.csv")
    assert (status, Path("calls.csv").read_bytes()) == (1, before)
    assert "No space" in err
    assert not list(Path().glob(".genehive-*"))


def test_another_unit_is_named_first_and_adapting_mends_it(predict, cohort):
    np.log2(cohort.X).join(cohort.y).to_csv("logs.csv")
    first = predict("run", "logs.csv", "--out", "calls.csv")[1].splitlines()[0]
    assert "logarithms" in first
    assert "--adapt" in first
    out = predict("run", "logs.csv", "--adapt", "--out", "calls.csv")[1]
    assert out.startswith("Adapted to 30 samples, using no labels.")
    assert "30 right of 30" in out
    assert "optimistic" not in out


def test_an_adapted_run_calls_single_samples_and_has_no_estimate(predict, cohort):
    np.log2(cohort.X[:20]).join(cohort.y).to_csv("reference.csv")
    np.log2(cohort.X[25:26]).to_csv("one.csv")
    status, out, _ = predict("run", "reference.csv", "--out", "there", command="adapt")
    assert status == 0
    assert "optimistic: 20 of these" in out
    assert not Path("there/result.json").exists()
    assert predict("there", "one.csv")[1].splitlines()[1].startswith("s25,c1,,")
    assert predict("run", "reference.csv", "--out", "there", command="adapt")[0] == 2
    assert predict("run", "one.csv", "--out", "never", command="adapt")[0] == 2
    assert not Path("never").exists()


def test_a_survival_model_gives_risks_which_adapting_keeps(predict, arrays):
    def followed(seed):
        X = np.log2(arrays(100, seed=seed).X)
        times = np.random.default_rng(seed).exponential(np.exp(2 * (X["g0"].mean() - X["g0"])))
        return X.assign(time=times, event=(np.arange(100) % 5 > 0).astype(int))

    columns = {"time_column": "time", "event_column": "event"}
    genehive.select(followed(0), max_genes=4, validate=False, track=False, out="cox", **columns)
    followed(1).to_csv("later.csv")
    for extra in ((), ("--adapt",)):
        status, out, _ = predict("cox", "later.csv", "--out", "risks.csv", *extra)
        risks = pd.read_csv("risks.csv", index_col=0)
        assert (status, list(risks)) == (0, ["risk", "risk_group", "reason"])
        assert risks["risk"].corr(followed(1)["time"], "spearman") < -0.6
        assert "Concordance" in out


def test_gaps_in_every_row_are_filled_in_the_folds_and_counted(arrays):
    data = arrays()
    gaps = np.random.default_rng(0).random(data.X.shape) < 0.02
    assert gaps.any(axis=1).all()
    result = genehive.select(data.X.mask(gaps), "f-test", labels=data.y, jobs=1, track=False)
    assert result.held_out["balanced_accuracy"] > 0.9
    assert f"{gaps.sum():,} missing values" in repr(result)


def test_mlflow_gives_the_same_calls(arrays, cohort, tmp_path):
    import mlflow

    uri = f"sqlite:///{tmp_path}/mlflow.db"
    result = genehive.select(arrays(), "f-test", validate=False, tracking_uri=uri)
    copy = mlflow.artifacts.download_artifacts(
        run_id=result.mlflow_run_id, artifact_path="model", tracking_uri=uri
    )
    served = mlflow.pyfunc.load_model(copy).predict(cohort.X)
    pd.testing.assert_frame_equal(served, genehive.load(result.folder).predict(cohort.X))


def test_several_files_of_one_sample_each_are_called_together(predict, cohort):
    files = [f"{name}.tsv" for name in cohort.X.index[:3]]
    for file, (_, values) in zip(files, cohort.X.iterrows(), strict=False):
        values.to_csv(file, sep="\t", header=False)
    status, out, _ = predict("run", *files)
    assert status == 0
    assert pd.read_csv(StringIO(out))["call"].tolist() == cohort.y[:3].tolist()
