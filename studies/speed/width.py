"""Every kind of component and every feature, on small, large and very wide cohorts.

Each case is a whole command on made-up intensities with two classes: through Python on a `Dataset`
that is already read, and through the command line on a Parquet file, start-up included. Figures are
CPU seconds of one run on one thread, untracked, after a warm-up. Components are fitted once,
through Python and without validation, and searches stop at 200 candidates. Tuning and comparing use
two folds; tuning has two trials. In Python, `predict --report` is `Model.score`, without the page;
the command is tracked, so most of its time is MLflow's start. A blank was not measured.
"""

import os
import resource
import subprocess
import sys
import tempfile
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cached_property, partial
from io import StringIO
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from studies.common import Study, cpu_seconds
from studies.speed.whole_worker import frame, matrix

import genehive
from genehive.cli import app
from genehive.registry import registry

SHAPES = {"small": (100, 5_000), "large": (1_000, 20_000), "widest": (200, 450_000)}
# The papers' searches leave out each sample in turn, which a thousand make too slow for this study.
FOR_COMPONENTS = {"small": SHAPES["small"], "large": (300, 20_000)}
TINY = (40, 320)
FILES_IN_A_FOLDER = 20
# To keep the study short. The command line adds the same reading to each of the others.
COMMANDS_AT_THE_WIDEST = ("select", "predict --report")
CLASSES, SURVIVAL = {"label_column": "class"}, {"time_column": "months", "event_column": "died"}
QUIET = {"track": False, "jobs": 1}
BRIEF = QUIET | {"folds": 2, "repeats": 1}

# A command, the options for reading, and its own.
FEATURES = {
    "select": ("select", CLASSES, QUIET),
    "cohorts": ("select", CLASSES, QUIET),
    "covariates": ("select", CLASSES | {"covariates": "age,sex"}, QUIET),
    "patients": ("select", CLASSES | {"group_column": "patient"}, QUIET),
    "cut-off": ("select", CLASSES, QUIET | {"sensitivity": 0.9}),
    "signature": ("select", CLASSES, QUIET | {"signature": "G0,G1,G2,G3,G4,G5,G6,G7"}),
    "survival": ("select", SURVIVAL, QUIET),
    "nested tune": ("tune", CLASSES, BRIEF | {"trials": 2}),
    "compare": ("compare", CLASSES, BRIEF | {"methods": "hive,f-test"}),
    "adapt": ("adapt", CLASSES, {}),
    "predict --report": ("predict", CLASSES, {}),
    "folder of 20 files": ("inspect", {}, {}),
}
RANKING = [{"method": "f-test"}, {"method": "cox-screen"}]
SEARCHING = [
    {"method": "ga", "classifier": "lda"},
    {"method": "ga", "classifier": "lda", "search": "nsga2"},
    {"method": "hive-survival"},
    {"method": "hive-survival", "search": "nsga2"},
]
SPECIAL = {
    # Without a knowledge folder there is one view. It and cross-entropy compare all pairs of genes.
    "umvmo": {
        "method": "umvmo",
        "prefilter": "f-test",
        "options": {"search.views": "correlation", "search.runs": 1, "prefilter.count": 1000},
    },
    "cross-entropy": {"method": "f-test", "prefilter": "f-test,cross-entropy"},
}


class Cohort:
    """Values, a sample sheet with every kind of column, and their files."""

    def __init__(self, shape, root):
        X, y = matrix(*shape, "intensity", classes=2)
        rng, rows = np.random.default_rng(1), np.arange(len(y))
        self.X, self.root, self._datasets = frame(X.round(2)), Path(tempfile.mkdtemp(dir=root)), {}
        sheet = {
            "class": np.where(y, "case", "control"),
            "months": rng.exponential(np.where(y, 20, 60)).round(1) + 1,
            "died": (rng.random(len(y)) < 0.7).astype(int),
            "age": rng.normal(60 + 5 * y, 10).round(),
            "sex": rng.choice(["F", "M"], len(y)),
            "patient": [f"patient{row // 2}" for row in rows],
        }
        self.sheet = self.root / "sheet.csv"
        pd.DataFrame(sheet, self.X.index).to_csv(self.sheet, index_label="sample")

    def fresh(self):
        return Path(tempfile.mkdtemp(dir=self.root)) / "out"

    def parts(self, feature):
        half = len(self.X) // 2
        return [self.X[:half], self.X[half:]] if feature == "cohorts" else [self.X]

    def dataset(self, reading):
        if (key := str(reading)) not in self._datasets:
            self._datasets = {key: genehive.read(self.X, self.sheet, **reading)}  # they are large
        return self._datasets[key]

    def files(self, feature):
        paths = []
        for part in self.parts(feature):
            paths.append(self.root / f"{part.index[0]}-{part.index[-1]}.parquet")
            if not paths[-1].exists():
                part.T.rename_axis("gene").to_parquet(paths[-1], use_dictionary=False)
        return paths

    @cached_property
    def folder(self):
        (folder := self.root / "samples").mkdir()
        for sample, values in self.X[:FILES_IN_A_FOLDER].iterrows():
            lines = map("{}\t{}\n".format, values.index, values.astype(int).tolist())
            (folder / f"{sample}.txt").write_text("".join(lines), encoding="utf-8")
        return folder

    @cached_property
    def run(self):
        genehive.select(self.dataset(CLASSES), validate=False, out=(out := self.fresh()), **QUIET)
        return out


def words(feature, cohort):
    """The feature's command line."""
    command, reading, options = FEATURES[feature]
    if command == "inspect":
        return [command, str(cohort.folder)]
    given = reading | options | {"labels": cohort.sheet, "out": cohort.fresh()}
    given |= {"report": cohort.fresh()} if command == "predict" else {}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in given.items() if key != "track"]
    flags += ["--no-track"] * ("track" in given)
    run = [cohort.run] if command in ("adapt", "predict") else []
    return list(map(str, [command, *run, *cohort.files(feature), *flags]))


def by_python(feature, cohort):
    command, reading, options = FEATURES[feature]
    if command == "inspect":
        folder = cohort.folder
        return timed(lambda: genehive.read(folder))
    if feature == "cohorts":
        data = genehive.read(cohort.parts(feature), cohort.sheet, **reading)
    else:
        data = cohort.dataset(reading)
    if command in ("adapt", "predict"):
        model = genehive.load(cohort.run)
        return timed(lambda: model.adapt(data) if command == "adapt" else model.score(data))
    return timed(lambda: getattr(genehive, command)(data, out=cohort.fresh(), **options))


def by_command(feature, cohort, *, here=False):
    """A quick run stays ``here``, in this process, to save the start-ups."""
    arguments = words(feature, cohort)
    if here:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            return timed(lambda: app.main(arguments, standalone_mode=False))
    before, env = children_seconds(), os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "genehive", *arguments]
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    return children_seconds() - before


def components():
    """Yield each component's kind and name, and recipes around it, the plainest first."""
    for kind in ("method", "preprocess", "prefilter", "search", "fitness", "classifier"):
        hosts = SEARCHING if kind in ("search", "fitness") else RANKING
        for spec in registry().components(kind):
            recipes = [{kind: spec.name}] if kind == "method" else []
            recipes += [host | {kind: spec.name} for host in hosts if kind != "method"]
            if spec.name != "none":
                yield kind, spec.name, [SPECIAL[spec.name]] if spec.name in SPECIAL else recipes


def fitted_once(recipes, cohort):
    """Time the first recipe that is not refused, for classes or else for survival."""
    for recipe, reading in product(recipes, (CLASSES, SURVIVAL)):
        options = {"validate": False, "max_evaluations": 200, "out": cohort.fresh(), **QUIET}
        with suppress(genehive.InputError):
            return timed(partial(genehive.select, cohort.dataset(reading), **options, **recipe))
    raise RuntimeError(f"None of these recipes runs: {recipes}")


def timed(work):
    return cpu_seconds(work, repeats=1, warm_up=False)


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def shapes(study, offered):
    """Name the shapes to run, after one to warm up on."""
    wanted = [offered[size] for size in study.sizes if size in offered]
    named = {"{:,} x {:,}".format(*shape): shape for shape in wanted}
    return study.size({"warm-up": TINY} | named, quick={"tiny": TINY})


def main():
    study = Study(__doc__, sizes=list(SHAPES), only=[])
    only = study.size(study.only, quick=study.only or ["cohorts", "adapt", "ktsp"])
    features = {name: {"feature": name} for name in FEATURES if not only or name in only}
    chosen = [each for each in components() if not only or {*each[:2]} & {*only}]
    parts = [{"kind": kind, "component": name} for kind, name, _ in chosen]
    with tempfile.TemporaryDirectory() as root, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for size, shape in shapes(study, SHAPES if features else {}).items():
            cohort = Cohort(shape, root)
            for name, row in features.items():
                row[f"{size}, Python"] = by_python(name, cohort)
                spared = shape == SHAPES["widest"] and name not in COMMANDS_AT_THE_WIDEST
                if size != "warm-up" and not spared:
                    row[f"{size}, command"] = by_command(name, cohort, here=study.quick)
        for size, shape in shapes(study, FOR_COMPONENTS if parts else {}).items():
            cohort = Cohort(shape, root)
            for (*_, recipes), row in zip(chosen, parts, strict=True):
                row[size] = fitted_once(recipes, cohort)
    for title, rows in {"Features": list(features.values()), "Components": parts}.items():
        if rows:
            study.show(title, pd.DataFrame(rows).filter(regex="^(?!warm-up)"))


if __name__ == "__main__":
    main()
