"""What the benchmarks and reproductions share: their data, their clock and their tables."""

import argparse
import statistics
import time
from pathlib import Path

import pandas as pd

import genehive


def arguments(description):
    """Start a study's command line. Every study takes the folder of data sets."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="folder of NAME.csv.gz files: sample, class, genes")
    return parser


def load(folder, name):
    return genehive.read(Path(folder) / f"{name}.csv.gz")


def cpu_seconds(work, repeats=3, warm_up=True):
    """Return the median CPU time of calling ``work``."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return statistics.median(times)


def show(title, rows):
    """Print a list of dicts, or a frame, as a Markdown table."""
    table = pd.DataFrame(rows).map(_cell)
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n")


def _cell(value):
    if not isinstance(value, float):
        return value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
