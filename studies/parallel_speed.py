"""What a second worker gains and what tracking costs, in wall time. It needs two idle cores.

python studies/parallel_speed.py DATA            # a study of about 90 s, in under four minutes
python studies/parallel_speed.py DATA --select   # tracking's part in a first, fast result
"""

import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import arguments, show

from genehive.workflows.comparison import Comparison

SETS = ("gems_srbct", "gems_dlbcl")
FITS_A_SEED = 6 * len(SETS)


def wall_seconds(home, *words):
    """Time a whole command, with a store of its own that does not exist yet."""
    command = [Path(sys.executable).with_name("genehive"), *map(str, words)]
    started = time.perf_counter()
    subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"GENEHIVE_HOME": home}
    )
    return time.perf_counter() - started


def study(folder, *options):
    files = [folder / f"{name}.csv.gz" for name in SETS]
    with tempfile.TemporaryDirectory() as home:
        words = ["compare", *files, "--methods", "mabc", "--repeats", 1, "--out", f"{home}/out"]
        return wall_seconds(home, *words, *options), Comparison.open(f"{home}/out").table


def workers_and_tracking(folder, seconds):
    _, trial = study(folder, "--no-validate", "--seeds", 3, "--jobs", 1, "--no-track")
    seeds = math.ceil(seconds / (FITS_A_SEED * trial["seconds"].mean()))
    runs = {
        "one worker": study(folder, "--seeds", seeds, "--jobs", 1, "--no-track"),
        "two workers": study(folder, "--seeds", seeds, "--jobs", 2, "--no-track"),
        "two workers, tracked": study(folder, "--seeds", seeds, "--jobs", 2),
    }
    (alone, expected), (paired, _), (tracked, _) = runs.values()
    rows = [
        {
            "run": name,
            "wall s": wall,
            "s a fit": table["seconds"].mean(),
            "same results": table.drop(columns="seconds").equals(expected.drop(columns="seconds")),
        }
        for name, (wall, table) in runs.items()
    ]
    show(f"mabc on two data sets, {seeds * FITS_A_SEED} fits", rows)
    print(f"\nTwo workers: {alone / paired:.2f} times. Tracking: {tracked / paired - 1:+.1%}.")


def first_result():
    def median(*options):
        times = []
        for _ in range(4):
            with tempfile.TemporaryDirectory() as home:
                words = ["select", "example:srbct", "--method", "f-test", *options]
                times.append(wall_seconds(home, *words))
        return statistics.median(times[1:])

    rows = [{"untracked, wall s": median("--no-track"), "on a new store, wall s": median()}]
    show("select with f-test on example:srbct", rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--seconds", type=float, default=90, help="length with one worker")
    parser.add_argument("--select", action="store_true")
    given = parser.parse_args()
    if given.select:
        first_result()
    else:
        workers_and_tracking(given.data, given.seconds)
