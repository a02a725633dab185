"""Runs one peer for search_peers.py, in the peers' own environment, and prints JSON."""

import json
import sys
import time

import numpy as np
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn_genetic import GAFeatureSelectionCV

CLASSIFIERS = {"knn": KNeighborsClassifier(), "svm": SVC(kernel="linear")}


def main(problem, peer, classifier, cap):
    X, y, fold = (np.load(problem)[name] for name in ("X", "y", "fold"))
    log = []

    def accuracy(fitted, X, y):
        log.append((np.mean(fitted.predict(X) == y), time.process_time()))
        return log[-1][0]

    shared = {"cv": PredefinedSplit(fold), "scoring": accuracy}
    estimator, started = CLASSIFIERS[classifier], time.process_time()
    if peer == "mlxtend":
        selector = SequentialFeatureSelector(estimator, (1, int(cap)), **shared).fit(X, y)
        panel = list(selector.k_feature_idx_)
    else:
        selector = GAFeatureSelectionCV(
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
