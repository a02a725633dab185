"""Every study's quick mode runs and writes a table, so that none can rot."""

import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
STUDIES = sorted(
    f"studies.{path.parent.name}.{path.stem}"
    for path in ROOT.glob("studies/*/*.py")
    if "Study(__doc__" in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("study", STUDIES)
def test_the_quick_mode_writes_a_table(study, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.delitem(sys.modules, study, raising=False)  # another study may have imported it
    monkeypatch.setattr(sys, "argv", [study, "--quick", "--out", str(tmp_path / "table.md")])
    runpy.run_module(study, run_name="__main__", alter_sys=True)
    lines = (tmp_path / "table.md").read_text(encoding="utf-8").splitlines()
    assert sum(line.startswith("| ") for line in lines) >= 3
