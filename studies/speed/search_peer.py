"""Runs one peer for searches.py, in the peers' own environment, and prints JSON."""

import json
import sys
import time
from importlib import import_module

import numpy as np
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

CLASSIFIERS = {"knn": KNeighborsClassifier(), "svm": SVC(kernel="linear")}
LIBRARIES = {
    "scikit-learn": "sklearn.feature_selection",
    "mlxtend": "mlxtend.feature_selection",
    "sklearn-genetic-opt": "sklearn_genetic",
}


def main(problem, peer, classifier, cap):
    X, y, fold = (np.load(problem)[name] for name in ("X", "y", "fold"))
    log = []

    def accuracy(fitted, X, y):
        log.append((np.mean(fitted.predict(X) == y), time.process_time()))
        return log[-1][0]

    shared = {"cv": PredefinedSplit(fold), "scoring": accuracy}
    library = import_module(LIBRARIES[peer])
    estimator, started = CLASSIFIERS[classifier], time.process_time()
    if peer == "scikit-learn":
        selector = library.SequentialFeatureSelector(
            estimator, n_features_to_select=int(cap), **shared
        )
        panel = selector.fit(X, y).support_.nonzero()[0].tolist()
    elif peer == "mlxtend":
        selector = library.SequentialFeatureSelector(estimator, (1, int(cap)), **shared).fit(X, y)
        panel = list(selector.k_feature_idx_)
    else:
        selector = library.GAFeatureSelectionCV(
            estimator, max_features=int(cap), verbose=False, random_state=0, **shared
        )
        panel = selector.fit(X, y).support_.nonzero()[0].tolist()
    seconds = time.process_time() - started
    by_subset = np.reshape(log, (-1, fold.max() + 1, 2))
    scores = by_subset[:, :, 0].mean(axis=1).round(9)
    first_best = by_subset[scores.argmax(), -1, 1] - started
    outcome = {"panel": panel, "score": scores.max(), "subsets": len(scores)}
    print(json.dumps(outcome | {"seconds": seconds, "first_best": first_best}))


if __name__ == "__main__":
    main(*sys.argv[1:])
