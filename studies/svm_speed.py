"""The compiled linear SVM against scikit-learn and libsvm, on subsets that mABC visits.

python studies/svm_speed.py DATA
"""

import time
from statistics import geometric_mean, median
from unittest import mock

import numpy as np
from common import arguments, cpu_seconds, load, show
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC, _libsvm

import genehive
from genehive.contracts import Objective
from genehive.pipeline.fitting import fit

DATA_SETS = (
    "gems_srbct",
    "gems_dlbcl",
    "gems_prostate_tumor",
    "gems_brain_tumor1",
    "gems_9_tumors",
    "alon_colon",
)
BASELINE_SUBSETS, COLD_SUBSETS = 12, 200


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


def visited_subsets(method, training):
    visited, score = [], Objective.score

    def recording(self, subsets, *rest):
        visited.extend(subsets)
        return score(self, subsets, *rest)

    with mock.patch.object(Objective, "score", recording):
        fitted = fit(method, training)
    return visited, fitted


def per_candidate(method, training):
    """Whole fits, with preprocessing, prefilter and pymoo, under three seeds."""
    seconds = []
    for seed in range(3):
        started = time.process_time()
        candidates = fit(method, training, seed).search.candidates
        seconds.append((time.process_time() - started) / candidates)
    return median(seconds)


def against_baselines(X, y, subsets):
    """Seconds for a subset by each baseline, and their errors beside ours."""
    errors = {}

    def run(baseline):
        errors[baseline] = [(baseline(X[:, subset].copy(), y) != y).sum() for subset in subsets]

    seconds = [
        cpu_seconds(lambda baseline=baseline: run(baseline), 1, False) / len(subsets)
        for baseline in (by_scikit_learn, by_libsvm)
    ]
    ours = np.round((1 - genehive.subset_scorer(X, y, C=2000)(subsets)) * len(y))
    return *seconds, int(np.abs(ours - errors[by_scikit_learn]).sum())


def measure(name, training):
    method, rng = genehive.compose("mabc"), np.random.default_rng(0)
    visited, fitted = visited_subsets(method, training)
    X, y = fitted.preprocess(training.X)[:, fitted.candidates], training.y

    def sample(subsets, count):
        return [list(subsets[index]) for index in rng.choice(len(subsets), count)]

    sklearn, libsvm, differences = against_baselines(X, y, sample(visited, BASELINE_SUBSETS))
    in_search = per_candidate(method, training)
    cold = sample([subset for subset in visited if 5 <= len(subset) <= 20], COLD_SUBSETS)
    cold_sklearn, cold_libsvm, more = against_baselines(X, y, cold[:BASELINE_SUBSETS])

    def one_by_one():
        scorers = [genehive.subset_scorer(X, y, C=2000) for _ in range(BASELINE_SUBSETS)]
        started = time.process_time()
        for score, subset in zip(scorers, cold, strict=False):
            score([subset])
        return (time.process_time() - started) / BASELINE_SUBSETS

    score = genehive.subset_scorer(X, y, C=2000)
    unrelated = cpu_seconds(lambda: [score([subset]) for subset in cold]) / len(cold)
    return {
        "data": name,
        "scikit-learn, ms": sklearn * 1e3,
        "ours, µs": in_search * 1e6,
        "per candidate": sklearn / in_search,
        "per distinct subset": sklearn / in_search * len(set(visited)) / len(visited),
        "per candidate, to libsvm": libsvm / in_search,
        "cold, µs": unrelated * 1e6,
        "cold": cold_sklearn / unrelated,
        "cold, to libsvm": cold_libsvm / unrelated,
        "a new scorer's first call": cold_sklearn / median(one_by_one() for _ in range(3)),
        "errors that differ": differences + more,
    }


if __name__ == "__main__":
    folder = arguments(__doc__).parse_args().data
    rows = [measure(name, load(folder, name).training()) for name in DATA_SETS]
    means = {key: geometric_mean(row[key] for row in rows) for key in list(rows[0])[1:-1]}
    show("Speed ratios", [*rows, {"data": "geometric mean", **means, "errors that differ": ""}])
