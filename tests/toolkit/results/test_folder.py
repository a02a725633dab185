import json

import pandas as pd
import pytest

from genehive import InputError
from genehive.files import read_csv, write_csv
from genehive.runs.folder import read_record, vacant_folder
from genehive.runs.workspace import Workspace


def test_a_failure_leaves_nothing(tmp_path):
    def fail_midway(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Workspace.hidden(tmp_path / "run", "", "") as workspace:
        workspace.publish({}, fail_midway)
    assert not list(tmp_path.iterdir())


def test_two_runs_that_want_one_folder_both_keep_their_results(tmp_path):
    with Workspace.hidden("run", "", "") as first, Workspace.hidden("run", "", "") as second:
        folders = [each.publish({"number": at}, print) for at, each in enumerate((first, second))]
    assert [json.loads((each / "result.json").read_text())["number"] for each in folders] == [0, 1]
    assert sorted(tmp_path.iterdir()) == folders
    with pytest.raises(InputError, match="already exists"):
        vacant_folder(tmp_path / "run", "")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade genehive"):
        read_record(tmp_path)


def test_names_never_run_as_formulas_and_come_back_whole(tmp_path):
    names = ["=cmd|x", "+A1", "@SUM(1)", "-1", "007", "NA", "a,b"]
    write_csv(pd.DataFrame({"gene": names, "=score": -1.5}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[:5] == ["gene,'=score", "'=cmd|x,-1.5", "'+A1,-1.5", "'@SUM(1),-1.5", "-1,-1.5"]
    assert read_csv(tmp_path / "t.csv", ("gene",))["gene"].tolist() == names
