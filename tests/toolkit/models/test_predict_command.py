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

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["predict", *arguments])
        return stop.value.code, *capsys.readouterr()

    return run


def test_calls_go_to_a_file_and_a_labelled_cohort_is_scored(predict, cohort):
    status, out, _ = predict("run", "new.csv", "--out", "results/calls.csv")
    calls = pd.read_csv("results/calls.csv")
    assert status == 0
    assert list(calls) == ["sample", "call", "reason", "score_c0", "score_c1"]
    assert calls["call"].tolist() == cohort.y.tolist()
    assert "Balanced accuracy 1.00" in out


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


def test_names_stay_text(predict, cohort):
    (12 * cohort.X[:2]).set_axis(["=1+1", "a\x1b[2Jb"]).to_csv("odd.csv")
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
