"""The example plugin, really installed, does all that a built-in component does."""

import os
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "docs" / "example-plugin"
USE = """
import genehive, genehive_example
from genehive.testing import check_component

for component in genehive_example.genehive_components():
    check_component(component)
method = genehive.compose("mabc", prefilter="variance", search="swap")
quick = dict(folds=2, repeats=1, track=False)
result = genehive.select("example:srbct", method, jobs=2, **quick)
assert len(result.panel) <= 5 and result.held_out["balanced_accuracy"] > 0.5
tuned = genehive.tune("example:srbct", method, trials=3, **quick)
assert tuned.trials["search.size"].nunique() > 1, tuned.trials
compared = genehive.compare(["example:srbct"], {"ours": method, "plain": "f-test"}, **quick)
assert set(compared.table["method"]) == {"ours", "plain"}
"""


def test_it_is_composed_tuned_compared_and_run_on_workers(tmp_path):
    install = "-m pip install --quiet --no-index --no-deps --no-build-isolation --target".split()
    subprocess.run([sys.executable, *install, tmp_path / "site", EXAMPLE], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    used = subprocess.run(
        [sys.executable, "-c", USE], env=environment, capture_output=True, text=True
    )
    assert used.returncode == 0, used.stderr
    assert len((EXAMPLE / "genehive_example.py").read_text().splitlines()) < 40
