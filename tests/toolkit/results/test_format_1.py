"""Users have run folders like this one. If a test fails, mend the code and not the files."""

from pathlib import Path

import pytest

import genehive
from genehive.runs.folder import read_record
from genehive.runs.tracking.runs import run_of

FORMAT_1 = Path(__file__).with_name("format-1")


def test_the_folder_opens_whole():
    result = genehive.Result.open(FORMAT_1 / "run")
    assert (
        result.panel
        == result.genes["gene"].tolist()
        == ["g0", "g1", "g2", "g9", "g14", "g20", "g13"]
    )
    assert result.held_out["balanced_accuracy"] == pytest.approx(0.555556)
    assert len(result.predictions) == 36
    assert "Held-out balanced accuracy" in repr(result)
    assert result.model.predict(FORMAT_1 / "new.csv")["call"].tolist() == ["a", "b", "c"]


def test_its_method_can_be_run_again_and_the_run_tracked():
    assert genehive.compose(FORMAT_1 / "run" / "result.json").max_evaluations == 300
    assert run_of(read_record(FORMAT_1 / "run")).params["seed"] in (0, "0")
