"""How much sooner our searches reach the final score of sklearn-genetic-opt and of mlxtend.

Both sides get the same scaled and prefiltered matrix, classifier, five folds and cap. The peers run
with their defaults, in an environment of their own. These sets split into equal folds, so the
peers' mean of fold accuracies is our pooled accuracy.
"""

import json
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import arguments, cpu_seconds, load, show
from joblib import Memory

from genehive import compose, subset_scorer
from genehive.contracts import Budget, BudgetSpent, Objective, Task, Training
from genehive.pipeline.fitting import fit
from genehive.pipeline.folds import make_folds
from genehive.pipeline.stages import named_stage
from genehive_plugins.fitness.accuracy import Accuracy

GENES, CAP, SEEDS = 100, 10, 5
CASES = (
    ("gems_9_tumors", "knn", "sklearn-genetic-opt"),
    ("gems_brain_tumor1", "svm", "sklearn-genetic-opt"),
    ("gems_9_tumors", "knn", "mlxtend"),
    ("gems_brain_tumor1", "svm", "mlxtend"),
    ("gems_brain_tumor2", "knn", "mlxtend"),
)
OURS = {"sklearn-genetic-opt": "ga", "mlxtend": "forward"}


def prefiltered(data):
    training = data.training()
    method = compose("mabc", search="none", options={"prefilter.kruskal.count": GENES})
    fitted = fit(method, training)
    return fitted.preprocess(training.X).take(fitted.panel, axis=1), training.y


def run_peer(python, peer, classifier, X, y, splits):
    fold = np.empty(len(y), int)
    for number, (_, test) in enumerate(splits):
        fold[test] = number
    worker = Path(__file__).with_name("search_peers_worker.py")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(problem := Path(folder) / "problem.npz", X=X, y=y, fold=fold)
        return json.loads(
            subprocess.check_output([python, worker, problem, peer, classifier, str(CAP)])
        )


def run_ours(search, classifier, X, y, splits, seed, most=None):
    training = Training(X, y, rng=np.random.default_rng(seed), max_genes=CAP)
    stage, budget = named_stage("classifier", classifier), Budget(most)
    objective = Objective(Accuracy(training, stage, cv=splits), GENES, cap=CAP, budget=budget)
    with suppress(BudgetSpent):
        named_stage("search", search).build(Task(training, CAP, X[:, :0], stage, budget, objective))
    return objective


def time_to_reach(target, *run):
    """Return our final score, and the CPU time of a run that is stopped on reaching the target."""
    whole = run_ours(*run)
    needed = next((count for count, score, _ in whole.trace if score > target - 1e-9), None)
    seconds = cpu_seconds(lambda: run_ours(*run, needed), warm_up=False) if needed else np.inf
    return whole.best_score, seconds


def main():
    parser = arguments(__doc__)
    parser.add_argument("python", help="a Python with sklearn-genetic-opt 0.14 and mlxtend")
    parser.add_argument("--keep", help="a folder that keeps the peers' runs for the next time")
    given = parser.parse_args()
    kept_peer = Memory(given.keep, verbose=0).cache(run_peer)
    rows = []
    for name, classifier, peer in CASES:
        X, y = prefiltered(load(given.data, name))
        splits = make_folds(5, y, rng=np.random.default_rng(0)).splits
        theirs = kept_peer(given.python, peer, classifier, X, y, splits)
        problem = OURS[peer], classifier, X, y, splits
        seeds = range(SEEDS if OURS[peer] == "ga" else 1)
        runs = [time_to_reach(theirs["score"], *problem, seed) for seed in seeds]
        score, seconds = np.median(runs, axis=0)
        rows.append(
            {
                "data": name,
                "classifier": classifier,
                "peer": peer,
                "its score": theirs["score"],
                "rescored by us": subset_scorer(X, y, classifier, splits)([theirs["panel"]])[0],
                "subsets": theirs["subsets"],
                "its run, s": theirs["seconds"],
                "first there, s": theirs["first_best"],
                "ours": OURS[peer],
                "runs that reach it": f"{np.isfinite(runs)[:, 1].sum()} of {len(runs)}",
                "our final score": score,
                "we are there, ms": 1000 * seconds,
                "times sooner than its end": theirs["seconds"] / seconds,
                "than its first": theirs["first_best"] / seconds,
            }
        )
    show("Time to the peer's final score; ours are medians over seeds", rows)


if __name__ == "__main__":
    main()
