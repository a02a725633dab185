"""The searches beside sklearn-genetic-opt, mlxtend and scikit-learn.

Both sides get the same 100 scaled and prefiltered genes, classifier, five folds and cap of 10, and
run with their defaults. These sets split into equal folds, so the peers' mean of fold accuracies is
our pooled accuracy. `--python` is one with sklearn-genetic-opt 0.14, mlxtend 0.25 and scikit-learn
1.9; without it, scikit-learn's own forward selection is the only peer. Recursive elimination goes
from 300 genes to 10, one a round.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.feature_selection import RFE
from sklearn.svm import SVC
from studies.common import Study, cpu_seconds

from genehive import compose, subset_scorer
from genehive.contracts import Budget, BudgetSpent, Objective, Task, Training
from genehive.models.steps import apply_steps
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
    ("gems_brain_tumor2", "knn", "scikit-learn"),
)
OURS = {"sklearn-genetic-opt": "ga", "mlxtend": "forward", "scikit-learn": "forward"}


def prefiltered(data, method, genes):
    training = data.training()
    fitted = fit(compose(method, search="none", options={"prefilter.count": genes}), training)
    return apply_steps(fitted.steps, training.X).take(fitted.panel, axis=1), training.y


def run_peer(python, peer, classifier, X, y, splits):
    fold = np.empty(len(y), int)
    for number, (_, test) in enumerate(splits):
        fold[test] = number
    worker = Path(__file__).with_name("search_peer.py")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(problem := Path(folder) / "problem.npz", X=X, y=y, fold=fold)
        return json.loads(
            subprocess.check_output([python, worker, problem, peer, classifier, str(CAP)])
        )


def run_ours(search, classifier, X, y, splits, seed, most=None):
    training = Training(X, y, rng=np.random.default_rng(seed), max_genes=CAP)
    stage, budget = named_stage("classifier", classifier), Budget(most)
    objective = Objective(Accuracy(training, stage, cv=splits), X.shape[1], cap=CAP, budget=budget)
    with suppress(BudgetSpent):
        named_stage("search", search).build(Task(training, CAP, X[:, :0], stage, budget, objective))
    return objective


def time_to_reach(target, *run):
    """Return our final score, and the CPU time of a run that is stopped on reaching the target."""
    whole = run_ours(*run)
    needed = next((count for count, score, _ in whole.trace if score > target - 1e-9), None)
    seconds = cpu_seconds(lambda: run_ours(*run, needed), warm_up=False) if needed else np.inf
    return whole.best_score, seconds


def elimination(study, name):
    X, y = prefiltered(study.load(name), "f-test", study.size(300, 20))
    method = compose("svm-rfe", preprocess="", max_genes=CAP, options={"search.step": 0})
    ours = partial(fit, method, Training(X, y), checked=False)
    peer = RFE(SVC(kernel="linear"), n_features_to_select=CAP)
    seconds = cpu_seconds(ours), cpu_seconds(lambda: peer.fit(X, y))
    exact = peer.set_params(estimator__tol=1e-9).fit(X, y).support_
    return {
        "data": name,
        "ours, ms": 1000 * seconds[0],
        "scikit-learn, ms": 1000 * seconds[1],
        "ratio": seconds[1] / seconds[0],
        "genes shared with it at tol=1e-9": int(np.sum(exact[ours().panel])),
    }


def main():
    study = Study(__doc__, python=None)
    names = study.size(("alon_colon", "gems_srbct", "gems_9_tumors"), ("alon_colon",))
    study.show("Recursive elimination", [elimination(study, name) for name in names])
    rows = []
    for name, classifier, peer in CASES if study.python else CASES[-1:]:
        X, y = prefiltered(study.load(name), "mabc", study.size(GENES, CAP + 1))
        splits = make_folds(5, y, rng=np.random.default_rng(0)).splits
        theirs = run_peer(study.python or sys.executable, peer, classifier, X, y, splits)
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
    study.show("Time to the peer's final score; ours are medians over seeds", rows)


if __name__ == "__main__":
    main()
