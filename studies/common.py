"""What the studies share: their command line, their data, their clock and their tables."""

import argparse
import statistics
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

import genehive


class Study:
    """Reads the command line. Each keyword adds an option with that default, as an attribute.

    Tables are printed, and written to ``--out``. Without it, a full run with no option changed
    writes them to NAME.md beside the script.
    """

    def __init__(self, description, **options):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", type=Path, help="folder of NAME.csv.gz: sample, class, genes")
        parser.add_argument("--out", type=Path, help="file for the tables")
        parser.add_argument("--quick", action="store_true", help="a few seconds, on made-up data")
        for name, default in options.items():
            parser.add_argument(f"--{name.replace('_', '-')}", **_like(default))
        parser.parse_args(namespace=self)
        script = sys.modules["__main__"]
        # An option without a default names an input, and leaves the study the same.
        whole = all(value in (None, getattr(self, name)) for name, value in options.items())
        if not self.out and whole and not self.quick:
            self.out = Path(script.__file__).with_suffix(".md")
        title, _, method = description.strip().partition("\n")
        command = f"Written by `python -m {script.__spec__.name}`."
        self._text = "\n\n".join(filter(None, [f"# {title.rstrip('.')}", method.strip(), command]))
        self._text += "\n"

    def size(self, full, quick):
        """Choose between a setting of the full study and one of the quick."""
        return quick if self.quick else full

    def load(self, name):
        """Read a data set. A quick run without ``--data`` gets a small made-up one."""
        if self.data:
            return genehive.read(self.data / f"{name}.csv.gz")
        if not self.quick:
            sys.exit("Give --data, or --quick.")
        return made_up(seed=zlib.crc32(name.encode()))

    def show(self, title, rows):
        """Add a list of dicts, or a frame, as a Markdown table."""
        table = pd.DataFrame(rows).map(_cell)
        lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
        text = f"\n## {title}\n\n" + "".join(f"| {' | '.join(map(str, row))} |\n" for row in lines)
        print(text, end="", flush=True)
        self._text += text
        if self.out:
            self.out.write_text(self._text, encoding="utf-8")


def made_up(samples=30, genes=320, classes=2, seed=0):
    """A data set of intensities, whose first ten genes carry the class."""
    rng, y = np.random.default_rng(seed), np.arange(samples) % classes
    logs = rng.normal(8, 1, (samples, genes)) + rng.normal(0, 1, genes)
    logs[:, :10] += 1.5 * (y[:, None] == np.arange(10) % classes)
    X = pd.DataFrame(2**logs).add_prefix("g").add_prefix("s", axis=0)
    return genehive.read(X, labels=pd.Series(y, X.index).map("c{}".format))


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


def _like(default):
    if isinstance(default, bool):
        return {"action": "store_true"}
    if isinstance(default, list):
        return {"default": default, "nargs": "+", "type": type(default[0]) if default else str}
    return {"default": default, "type": Path if default is None else type(default)}


def _cell(value):
    if not isinstance(value, float):
        return value
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
