"""The other scorers beside scikit-learn: their speed, and their calls.

The load is what a local search sends: batches of one-gene changes (add, drop, swap) to a parent
of about ten genes, each batch's best becoming the next parent. Every candidate is scored exactly,
with no cache and no early exit. `ratio` is to `cross_val_score`; NumPy is an incremental kNN.
`logistic` gives the calls of the optimum, so its peer's calls come from a tolerance of 1e-10.
`svm-rbf` is solved exactly, where `SVC` stops at 0.001, so a near tie can go either way.
"""

import time

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from studies.common import Study, cpu_seconds

from genehive.pipeline.folds import make_folds
from genehive.pipeline.scoring import make_scorer
from genehive.pipeline.stages import named_stage

PEERS = {
    "knn": KNeighborsClassifier(),
    "naive-bayes": GaussianNB(),
    "lda": LinearDiscriminantAnalysis(),
    "svm-rbf": SVC(),
    "logistic": LogisticRegression(),
    "tree": DecisionTreeClassifier(random_state=0),
}
# At its default tolerance the timed peer stops short of the optimum, so calls come from this one.
CONVERGED = {"logistic": LogisticRegression(solver="newton-cholesky", tol=1e-10)}
BATCHES = {"svm-rbf": 30, "logistic": 30, "tree": 1}
SETS = ["alon_colon", "gems_prostate_tumor", "gems_srbct", "gems_9_tumors", "gordon_lung"]
COUNTS = "witten_cervical_mirna_counts"
GENES, BATCH, PARENT = 300, 30, 10


def prepare(study, name):
    data = study.load(name)
    X, y = data.X.to_numpy(float), np.unique(data.y, return_inverse=True)[1]
    return np.ascontiguousarray(minmax_scale(X[:, np.argsort(-f_classif(X, y)[0])[:GENES]])), y


def search_load(scorer, costs, n_batches, rng):
    """Return pairs of a parent and its batch."""
    parent, steps = set(rng.choice(GENES, PARENT, replace=False).tolist()), []
    for _ in range(n_batches):
        batch = set()
        while len(batch) < BATCH:
            move = rng.choice(["add", "drop", "swap"])
            added = {int(rng.integers(GENES))} if move != "drop" else set()
            dropped = {int(rng.choice(list(parent)))} if move != "add" else set()
            if (child := parent - dropped | added) != parent:
                batch.add(tuple(sorted(child)))
        batch = [sorted(batch)[index] for index in rng.permutation(BATCH)]
        steps.append((tuple(sorted(parent)), batch))
        near = [subset for subset in batch if abs(len(subset) - PARENT) <= 2]
        parent = set(near[scorer.losses(near, costs).argmin()])
    return steps


def numpy_knn(X, y, folds):
    """Return an incremental scorer: it keeps the parent's distances, and adds or drops a gene's."""
    fold_of = np.repeat(np.arange(len(folds.splits)), np.diff(folds.starts))
    barred = np.where(folds.trains[fold_of], 0, np.inf)
    squares = [np.subtract.outer(gene[folds.tested], gene) ** 2 for gene in X.T]
    votes, truth = np.eye(y.max() + 1)[y], y[folds.tested]
    state = {"genes": set(), "distances": barred}

    def moved(subset):
        distances = state["distances"]
        for gene in set(subset) - state["genes"]:
            distances = distances + squares[gene]
        for gene in state["genes"] - set(subset):
            distances = distances - squares[gene]
        return distances

    def errors(parent, batch):
        state.update(distances=moved(parent), genes=set(parent))
        nearest = np.array([np.argpartition(moved(subset), 4)[:, :5] for subset in batch])
        calls = sum(votes[nearest[..., rank]] for rank in range(5)).argmax(axis=2)
        return (calls != truth).sum(axis=1)

    return errors


def measure(study, X, y, name, cv):
    folds = make_folds(cv, y, None, np.random.default_rng(0))
    scorer = make_scorer(named_stage("classifier", name), X, y, folds)
    costs, sizes = np.ones(len(y), np.int64), np.diff(folds.starts)
    steps = search_load(
        scorer, costs, study.size(BATCHES.get(name, 100), 1), np.random.default_rng(0)
    )
    count = len(steps) * BATCH
    ours = cpu_seconds(lambda: [scorer.losses(batch, costs) for _, batch in steps]) / count
    sample, errors = [steps[at][1][0] for at in (0, len(steps) // 2, -1)], []

    def peer():
        scores = cross_val_score(PEERS[name], X[:, sample[len(errors)]], y, cv=folds.splits)
        errors.append(round(len(y) - scores @ sizes))

    theirs = cpu_seconds(peer, warm_up=False)
    row = {
        "ours, µs": ours * 1e6,
        "scikit-learn, ms": theirs * 1e3,
        "ratio": theirs / ours,
        "same errors": errors == scorer.losses(sample, costs).tolist(),
    }
    if name == "knn":
        plain, few = numpy_knn(X, y, folds), steps[:20]
        seconds = cpu_seconds(lambda: [plain(*step) for step in few]) / (len(few) * BATCH)
        row["NumPy, µs"], row["ratio to NumPy"] = seconds * 1e6, seconds / ours
        row["same errors"] &= all(
            (plain(parent, batch) == scorer.losses(batch, costs)).all() for parent, batch in few
        )
    return row


def agreement(study, sets, name):
    """Compare every five-fold call on random subsets, and time those: small ones tie most."""
    rng, row, compared, different = np.random.default_rng(0), {"classifier": name}, 0, 0
    unconverged = 0
    for size in (1, 2, 5, 20):
        ours = theirs = 0
        for X, y in sets:
            folds = make_folds(5, y)
            scorer = make_scorer(named_stage("classifier", name), X, y, folds)
            for _ in range(study.size(10, 1)):
                subset = tuple(sorted(rng.choice(GENES, size, replace=False).tolist()))
                started = time.process_time()
                calls = scorer.calls(subset)
                between = time.process_time()
                expected = cross_val_predict(PEERS[name], X[:, subset], y, cv=folds.splits)
                ours, theirs = ours + between - started, theirs + time.process_time() - between
                if name in CONVERGED:
                    stopped_short = expected
                    expected = cross_val_predict(CONVERGED[name], X[:, subset], y, cv=folds.splits)
                    unconverged += int((stopped_short != expected).sum())
                compared += len(y)
                different += int((calls != expected[folds.tested]).sum())
        row[f"ratio at size {size}"] = theirs / ours
    return row | {"calls": compared, "different": different, "peer unconverged": unconverged}


def main():
    study = Study(__doc__, classifiers=list(PEERS), sets=SETS)
    sets = {name: prepare(study, name) for name in study.size(study.sets, study.sets[:1])}
    for classifier in study.classifiers:
        rows = [
            {"data": name, "folds": cv, **measure(study, X, y, classifier, cv)}
            for cv in study.size(("loo", 5), (5,))
            for name, (X, y) in sets.items()
        ]
        study.show(classifier, rows)
    groups = {"intensities": sets.values(), "raw counts": [prepare(study, COUNTS)]}
    for title, group in groups.items():
        rows = [agreement(study, group, classifier) for classifier in study.classifiers]
        study.show(f"Unrelated subsets, one at a time: {title}", rows)


if __name__ == "__main__":
    main()
