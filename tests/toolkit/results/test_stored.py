"""Users have folders like these. If a test fails, mend the code and not the files."""

import json
import shutil
from pathlib import Path

import pytest

import genehive
from genehive import InputError, Result
from genehive.cli import main
from genehive.results.comparison import Comparison
from genehive.results.tuning import Tuning

STORED = Path(__file__).parents[2] / "stored"
RUNS = sorted(path.parent for path in STORED.glob("*/*/panel.csv"))


@pytest.mark.parametrize("folder", RUNS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_run_opens_whole(folder):
    result, written = Result.open(folder), json.loads((folder / "result.json").read_text())
    assert set(written) - {"kind"} <= set(dir(result))
    assert result.panel == result.model.panel == written["panel"]
    assert result.held_out.items() >= written["held_out"].items()
    assert result.hedge == written.get("hedge", 0)
    assert result.signal in ("shown", "not-shown")
    assert result.verdict[0] in repr(result)
    assert result.panel[0] in result._repr_html_()
    assert "scores" in dict(result.figures)


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_stored_method_chooses_the_same_panel_again(release):
    old = Result.open(STORED / release / "run")
    data, file = STORED / release / "train.csv", old.folder / "result.json"
    assert (
        genehive.select(data, file, positive_class="b", validate=False, track=False).panel
        == old.panel
    )


@pytest.mark.parametrize(("release", "tested"), [("0.2.0", 6), ("0.3.0", 40)])
def test_studies_open_and_go_on(release, tested):
    shutil.copytree(STORED / release, "old")
    assert Comparison.open("old/compare").table["method"].tolist() == ["hive", "f-test"]
    tuning = Tuning.open("old/tune")
    assert "hive-tuned" in repr(tuning)
    selected = genehive.select("old/train.csv", "old/tune/method.json", track=False)
    assert selected.held_out["samples"] == tuning.samples["tested"] == tested
    quick = {"folds": 2, "repeats": 1, "track": False}
    assert not genehive.tune("old/train.csv", trials=1, out="old/tune", **quick).failed
    (earlier,) = Path("old/tune").glob("earlier-*")
    assert Tuning.open(earlier).trials.equals(tuning.trials)


def test_a_validation_report_is_written_for_an_old_run():
    old = STORED / "0.2.0"
    arguments = [old / "run", old / "new.csv", "--labels", "sheet.csv", "--report", "validation"]
    Path("sheet.csv").write_text(
        "sample,class\n" + "".join(f"s1_{n}x,{'ab'[n % 2]}\n" for n in range(6))
    )
    with pytest.raises(SystemExit, match="0"):
        main(["predict", *map(str, arguments), "--no-track"])
    assert "</html>" in Path("validation/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("lost", [1, 5, 60])
@pytest.mark.parametrize("name", ["panel.csv", "predictions.csv"])
def test_a_truncated_table_is_refused(name, lost):
    path = Path(shutil.copytree(STORED / "0.2.0" / "run", "run"), name)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match="is damaged"):
        Result.open("run")
