import json

import pandas as pd
import pytest

from genehive import InputError
from genehive.files import read_csv, write_csv
from genehive.runs.folder import NewFolder, read_record


def test_a_failure_leaves_nothing(tmp_path):
    def fail_midway():
        with NewFolder(tmp_path / "run", "").filling() as folder:
            (folder / "half").touch()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert not list(tmp_path.iterdir())


def test_two_runs_that_want_one_folder_both_keep_their_results(tmp_path):
    rivals = [NewFolder(tmp_path / "run", ""), NewFolder(tmp_path / "run", "")]
    for number, rival in enumerate(rivals):
        with rival.filling() as folder:
            (folder / "number").write_text(str(number))
    assert [(rival.path / "number").read_text() for rival in rivals] == ["0", "1"]
    with pytest.raises(InputError, match="already exists"):
        NewFolder(tmp_path / "run", "")


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="Upgrade genehive"):
        read_record(tmp_path)


def test_names_never_run_as_formulas_and_come_back_whole(tmp_path):
    names = ["=cmd|x", "+A1", "@SUM(1)", "-1", "007", "NA", "a,b"]
    write_csv(pd.DataFrame({"gene": names, "=score": -1.5}), tmp_path / "t.csv")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[:5] == ["gene,'=score", "'=cmd|x,-1.5", "'+A1,-1.5", "'@SUM(1),-1.5", "-1,-1.5"]
    assert read_csv(tmp_path / "t.csv", ("gene",))["gene"].tolist() == names
