"""mABC and the compiled linear SVM, beside scikit-learn.

The baseline is `cross_val_predict(SVC(kernel="linear", C=2000), cv=LeaveOneOut())`, on twelve of
the subsets that the search scored; libsvm is the same fits without scikit-learn's checks. Ours is a
whole `mabc` fit, with its prefilter and pymoo: the median of three seeds, in CPU time. Columns
without a unit say how many times faster it is.

A *candidate* is any subset that the paper's algorithm visits. Many are ruled out unseen, by their
size alone, or are repeats: *per subset solved* counts only the distinct ones that reach the SVM's
solver. *Cold* is `subset_scorer` on unrelated subsets, one to a call, with no early exit. An
error count can differ where a decision is within libsvm's tolerance of a tie.

A *validated run* is `genehive select FILE --method mabc --jobs 1 --no-track`: 11 fits, a model and
a report, in a fresh process. It is timed in turns with the release in `--old`, a folder with its
`toolkit` and `plugins`; the median of three, in CPU time, after a warm-up.
"""

import os
import time
from pathlib import Path
from statistics import geometric_mean, median
from unittest import mock

import numpy as np
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC, _libsvm
from studies.common import Study, cpu_seconds
from studies.speed.whole import ROOT, python

import genehive
from genehive.models.steps import apply_steps
from genehive.pipeline.fitting import fit
from genehive_plugins.classifiers.svm.scorer import SvmScorer

SETS = "gems_srbct gems_dlbcl gems_prostate_tumor gems_brain_tumor1 gems_9_tumors alon_colon"


def by_scikit_learn(X, y):
    return cross_val_predict(SVC(kernel="linear", C=2000), X, y, cv=LeaveOneOut())


def by_libsvm(X, y):
    """The same fits without scikit-learn's checks, through its private binding."""
    _libsvm.set_verbosity_wrap(0)
    calls = []
    for row in range(len(y)):
        rest = np.delete(X, row, axis=0), np.delete(y, row).astype(float)
        model = _libsvm.fit(*rest, kernel="linear", C=2000.0)
        calls.append(_libsvm.predict(X[row : row + 1], *model[:7], kernel="linear")[0])
    return np.array(calls)


def solved_subsets(method, training):
    """Fit once, and list the subsets whose size did not rule them out."""
    solved, real = set(), SvmScorer.losses

    def recording(self, subsets, costs, cutoff=None):
        losses = real(self, subsets, costs, cutoff)
        beat = cutoff.beat if cutoff else np.inf
        for subset, ceiling, loss in zip(
            subsets, cutoff.ceilings if cutoff else (), losses, strict=False
        ):
            if ceiling > beat:
                solved.add(subset)
                beat = ceiling - cutoff.unit * loss if cutoff.race and loss >= 0 else beat
        return losses

    with mock.patch.object(SvmScorer, "losses", recording):
        fitted = fit(method, training)
    return sorted(solved), fitted


def timed_fit(method, training, seed):
    started = time.process_time()
    candidates = fit(method, training, seed).search.candidates
    return time.process_time() - started, candidates


def baseline(classify, X, y, subsets):
    """Return the seconds that it takes for a subset, and its errors on each."""
    started = time.process_time()
    errors = [(classify(X[:, subset].copy(), y) != y).sum() for subset in subsets]
    return (time.process_time() - started) / len(subsets), np.array(errors)


def measure(study, name):
    training, rng = study.load(name).training(), np.random.default_rng(0)
    method = genehive.compose("mabc", max_evaluations=study.size(None, 1000))
    solved, fitted = solved_subsets(method, training)
    X, y = apply_steps(fitted.steps, training.X)[:, fitted.candidates], training.y
    drawn = [list(solved[index]) for index in rng.choice(len(solved), 200)]
    few, score = drawn[: study.size(12, 2)], genehive.subset_scorer(X, y, C=2000)
    sklearn, errors = baseline(by_scikit_learn, X, y, few)
    libsvm, _ = baseline(by_libsvm, X, y, few)
    fits = [timed_fit(method, training, seed) for seed in range(3)]
    each = median(seconds / candidates for seconds, candidates in fits)
    cold = cpu_seconds(lambda: [score([subset]) for subset in drawn]) / len(drawn)
    return {
        "data": name,
        "a fit, s": median(seconds for seconds, _ in fits),
        "scikit-learn, ms": sklearn * 1e3,
        "ours, µs": each * 1e6,
        "per candidate": sklearn / each,
        "per subset solved": sklearn * len(solved) / fits[0][0],
        "per candidate, to libsvm": libsvm / each,
        "cold": sklearn / cold,
        "errors that differ": int(np.abs(np.round((1 - score(few)) * len(y)) - errors).sum()),
    }


def run_seconds(source, file):
    before, flags = os.times(), ["--method=mabc", "--jobs=1", "--no-track"]
    python(source, "-m", "genehive", "select", file.resolve(), *flags)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def validated_runs(study):
    sources = Path(study.old).resolve(), ROOT
    files = [study.data / f"{name}.csv.gz" for name in study.sets]
    for source in sources:
        run_seconds(source, files[0])
    for name, file in zip(study.sets, files, strict=True):
        turns = [[run_seconds(source, file) for source in sources] for _ in range(3)]
        old, now = np.median(turns, axis=0)
        yield {"data": name, "old, s": old, "now, s": now, "share": now / old}


def main():
    study = Study(__doc__, sets=SETS.split(), old=None)
    rows = [measure(study, name) for name in study.size(study.sets, study.sets[:1])]
    means = {key: geometric_mean(row[key] for row in rows) for key in list(rows[0])[1:-1]}
    study.show("Ratios", [*rows, {"data": "geometric mean", **means, "errors that differ": ""}])
    if study.old and study.data:
        study.show("A validated run", list(validated_runs(study)))


if __name__ == "__main__":
    main()
