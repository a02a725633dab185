"""Time and memory of every registered component and every command, on a small and a large cohort.

    python studies/width.py FOLDER [--sections search method] [--sizes small] [--cli]

The cohorts are synthetic; their files (4 GB for all) are kept in FOLDER. Every measurement has a
process of its own and one thread, after a warm-up on a tiny cohort. It needs Linux.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from common import show
from scipy.stats import kruskal
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from width_inputs import FILES, SHAPES, Cohort

import genehive
from genehive.inspection import prepare
from genehive.pipeline.fitting import fit
from genehive.pipeline.prefiltering import run_prefilters, top_genes
from genehive.pipeline.resources import load_resources
from genehive.pipeline.transforming import transformed
from genehive.registry import registry
from genehive.report import write_report

EVALUATIONS = 1000
SECONDS_OF_SEARCH = 2
SHORTLIST = 300
QUIET = {"track": False, "jobs": 1}
QUIET_FLAGS = ["--no-track", "--jobs", "1"]
# Without a knowledge folder there is one view; the cut keeps its genes-by-genes matrix small.
UMVMO = {
    "prefilter": "f-test",
    "options": {"search.views": "correlation", "search.runs": 1, "prefilter.count": 2000},
}


@dataclass
class Case:
    """``python`` and ``baseline`` take a cohort and return the call to time, whose answer is a
    count of candidates if it is an integer. ``command`` takes a cohort and returns arguments."""

    name: str
    python: Callable | None
    command: Callable | None = None
    baseline: Callable | None = None


def composed(name, python, recipe, baseline=None):
    """A case that the command line runs as ``select`` without validation."""
    flags = [f"--set={key}={value}" for key, value in recipe.get("options", {}).items()]
    flags += [f"--{k.replace('_', '-')}={v}" for k, v in recipe.items() if k != "options"]
    return Case(
        name,
        partial(python, genehive.compose(**recipe)),
        lambda cohort: ["select", cohort.file("delimited"), "--no-validate", *flags, *QUIET_FLAGS],
        baseline,
    )


def names(kind):
    return [spec.name for spec in registry().components(kind)]


def on_arrays(function):
    def prepared(cohort):
        training = cohort.dataset.training()
        return partial(function, training.X, training.y)

    return prepared


def shortlisted(cohort):
    """The best genes by F test, so that a search's time is its own."""
    training = cohort.dataset.training()
    if not hasattr(cohort, "shortlist"):
        cohort.shortlist = top_genes(f_classif(training.X, training.y)[0], SHORTLIST)
    return training.take_genes(cohort.shortlist)


def one_fit(method, training):
    training = replace(training, resources=load_resources(method, training.genes.tolist(), None))
    return partial(fit, method, training)


def searching(method, cohort):
    work = one_fit(replace(method, prefilter=()), shortlisted(cohort))
    return lambda: (search := work().search) and search.candidates


def reader_cases():
    for name in filter(FILES.__contains__, names("reader")):
        yield Case(
            name,
            lambda cohort, name=name: partial(genehive.read, cohort.file(name)),
            lambda cohort, name=name: ["inspect", cohort.file(name)],
        )


def preprocess_cases():
    def fit_and_apply(method, cohort):
        (stage,), training = method.preprocess, cohort.dataset.training()
        return lambda: transformed([stage.spec.load().fit(training, **stage.options)], training.X)

    baselines = {
        "minmax": on_arrays(MinMaxScaler().fit_transform),
        "zscore": on_arrays(StandardScaler().fit_transform),
    }
    for name in names("preprocess"):
        recipe = {"method": "f-test", "preprocess": name}
        yield composed(name, fit_and_apply, recipe, baselines.get(name))


def prefilter_cases():
    def filtering(method, cohort):
        return partial(run_prefilters, method.prefilter, cohort.dataset.training())

    baselines = {
        "f-test": on_arrays(f_classif),
        "kruskal": on_arrays(lambda X, y: kruskal(*(X[y == code] for code in np.unique(y)))),
    }
    for name in names("prefilter"):
        recipe = {"method": "f-test", "prefilter": name}
        if name == "cross-entropy":
            recipe["prefilter"] = f"f-test,{name}"
        if name != "none":
            yield composed(name, filtering, recipe, baselines.get(name))


def capped(**recipe):
    return recipe | {"max_evaluations": EVALUATIONS, "time_limit": SECONDS_OF_SEARCH}


def search_cases():
    """With naive Bayes, the cheapest scorer, so that the search's own cost shows."""
    for name in names("search"):
        recipe = capped(method="mabc", search=name, classifier="naive-bayes")
        if name == "umvmo":
            recipe = capped(method=name, **UMVMO)
        yield composed(name, searching, recipe)


def fitness_cases():
    for spec in registry().components("fitness"):
        search = "nsga2" if spec.multi_objective else "ga"
        recipe = capped(method="mabc", search=search, fitness=spec.name, classifier="naive-bayes")
        yield composed(spec.name, searching, recipe)


def scorer_cases():
    """Each classifier inside the genetic algorithm, under leave-one-out."""
    for spec in registry().components("classifier"):
        if not spec.selects_genes:
            yield composed(spec.name, searching, capped(method="ga", classifier=spec.name))


def method_cases():
    def whole(method, cohort):
        return one_fit(method, cohort.dataset.training())

    for name in names("method"):
        recipe = {"method": name, **(UMVMO if name == "umvmo" else {})}
        wraps = name != "hive" and genehive.compose(**recipe).fitness
        yield composed(name, whole, capped(**recipe) if wraps else recipe)


def fresh():
    return Path(tempfile.mkdtemp()) / "out"


def finished_run(cohort):
    folder = cohort.root / cohort.size / "run"
    if not folder.exists():
        genehive.select(cohort.dataset, folds=2, repeats=1, out=folder, **QUIET)
    return folder


def command_cases():
    def command(name, *flags):
        return lambda cohort: [name, cohort.file("delimited"), *flags]

    def call(function, *arguments, **options):
        return lambda cohort: lambda: function(cohort.dataset, *arguments, out=fresh(), **options)

    def plain_validation(X, y):
        steps = StandardScaler(), SelectKBest(k=20), SVC(kernel="linear")
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
        return cross_val_score(make_pipeline(*steps), X, y, cv=folds)

    def reporting(cohort):
        result = genehive.Result.open(finished_run(cohort))
        return lambda: write_report(result, cohort.dataset, fresh().parent)

    brief, brief_flags = {"folds": 2, "repeats": 1, **QUIET}, ["--folds=2", "--repeats=1"]
    yield Case("inspect", lambda cohort: partial(prepare, cohort.dataset), command("inspect"))
    yield Case(
        "select",
        call(genehive.select, **QUIET),
        command("select"),
        on_arrays(plain_validation),
    )
    yield Case("report", reporting)
    yield Case(
        "predict",
        lambda cohort: partial(genehive.load(finished_run(cohort)).predict, cohort.dataset),
        lambda cohort: ["predict", finished_run(cohort), cohort.file("delimited")],
    )
    yield Case(
        "tune",
        call(genehive.tune, trials=2, **brief),
        command("tune", "--trials=2", *brief_flags, *QUIET_FLAGS),
    )
    yield Case(
        "compare",
        call(genehive.compare, ["hive", "f-test"], **brief),
        command("compare", "--methods=hive,f-test", *brief_flags, *QUIET_FLAGS),
    )


SECTIONS = {
    "reader": reader_cases,
    "preprocess": preprocess_cases,
    "prefilter": prefilter_cases,
    "search": search_cases,
    "fitness": fitness_cases,
    "scorer": scorer_cases,
    "method": method_cases,
    "command": command_cases,
}


def in_child(work, limit):
    """Return the CPU seconds, the added megabytes and the candidates, or None past the limit."""

    def measure():
        before, times = psutil.Process().memory_info().rss, []
        while len(times) < 3 and sum(times) < 0.5:
            started = time.process_time()
            answer = work()
            times.append(time.process_time() - started)
            candidates, answer = answer if isinstance(answer, int) else None, None
        added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before
        answers.put((float(np.median(times)), max(added, 0) / 1e6, candidates))

    context = multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(target=measure)
    child.start()
    while child.is_alive():
        # Not RLIMIT_CPU, under which the process's clock only moves in whole ticks.
        if sum(psutil.Process(child.pid).cpu_times()[:2]) > limit:
            child.terminate()
            child.join()
            return None
        child.join(0.2)
    if child.exitcode:
        sys.exit("A case failed.")
    return answers.get()


def run_command(arguments, **variables):
    """Return a command's CPU seconds and peak megabytes, both with all of its helper processes."""
    variables |= {"GENEHIVE_HOME": str(fresh()), "OPENBLAS_NUM_THREADS": "1"}
    before, peak = sum(os.times()[2:4]), 0
    with tempfile.TemporaryFile("w+") as output:
        command = [sys.executable, "-m", "genehive", *arguments]
        process = psutil.Popen(command, env=os.environ | variables, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.05)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return sum(os.times()[2:4]) - before, peak / 1e6


def measure(case, cohort, given):
    if case.name == "xlsx" and cohort.size == "large":
        return {}  # a sheet has only 16,384 columns
    if given.cli:
        return dict(zip(("s", "peak MB"), run_command(case.command(cohort)), strict=True))
    outcome = in_child(case.python(cohort), given.limit)
    if outcome is None:
        return {"s": f"over {given.limit}"}
    figures = {"s": outcome[0], "added MB": outcome[1]}
    if outcome[2]:
        figures["ms a candidate"] = 1000 * outcome[0] / outcome[2]
    if case.baseline and not given.no_baselines:
        baseline = in_child(case.baseline(cohort), given.limit)
        figures["baseline s"] = baseline[0] if baseline else f"over {given.limit}"
    return figures


def run_section(section, cohorts, given):
    rows = []
    for case in SECTIONS[section]():
        if (given.only and case.name not in given.only) or (given.cli and not case.command):
            continue
        if not given.cli:
            case.python(Cohort("tiny", given.data))()
        row = {section: case.name}
        for cohort in cohorts:
            figures = measure(case, cohort, given)
            row |= {f"{cohort.size}: {name}": value for name, value in figures.items()}
        if all(isinstance(row.get(f"{size}: s"), float) for size in ("small", "large")):
            row["growth"] = row["large: s"] / row["small: s"]
        print(*(f"{v:.3g}" if isinstance(v, float) else v for v in row.values()), file=sys.stderr)
        rows.append(row)
    columns = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    if rows:
        show(section, [{name: row.get(name, "") for name in columns} for row in rows])


def start_up():
    """Each command twice: with no compiled kernel yet, and with those of the first time."""
    example, rows = ["select", "example:srbct"], []
    mabc = [*example, "--no-track", "--method=mabc", f"--max-evaluations={EVALUATIONS}"]
    for arguments in (["--help"], ["plugins"], [*example, "--no-track"], example, mabc):
        run = partial(run_command, arguments, NUMBA_CACHE_DIR=str(fresh()))
        (first, _), (again, peak) = run(), run()
        command = " ".join(arguments)
        rows.append({"genehive": command, "first, s": first, "again, s": again, "peak MB": peak})
    show("start-up", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="folder for the generated files")
    every = ["start-up", *SECTIONS]
    parser.add_argument("--sections", nargs="+", choices=every, default=every)
    parser.add_argument("--sizes", nargs="+", choices=SHAPES, default=["small", "large"])
    parser.add_argument("--only", nargs="+", help="names of components or commands")
    parser.add_argument("--cli", action="store_true", help="go through the command line")
    parser.add_argument("--no-baselines", action="store_true")
    parser.add_argument("--limit", type=int, default=120, help="CPU seconds for a Python case")
    given = parser.parse_args()
    cohorts = [Cohort(size, given.data) for size in given.sizes]
    with tempfile.TemporaryDirectory() as tempfile.tempdir, threadpool_limits(1):
        for section in given.sections:
            start_up() if section == "start-up" else run_section(section, cohorts, given)


if __name__ == "__main__":
    main()
