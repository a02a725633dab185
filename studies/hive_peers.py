"""The selectors that a Python user would install instead, each driven through its own library.

Each takes standardised samples, their classes and the sizes wanted, and returns a panel for each.
"""

import abess
import numpy as np
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, l1_min_c
from sklearn.utils.class_weight import compute_sample_weight


def f_test(X, y, sizes):
    ranked = np.argsort(-np.nan_to_num(f_classif(X, y)[0]), kind="stable")
    return [ranked[:size] for size in sizes]


def mrmr(X, y, sizes):
    """The default rule of mrmr_selection: F over the mean absolute correlation with the panel.

    The library takes too long for hundreds of fits. The speed table checks that it agrees.
    """
    relevance = np.nan_to_num(f_classif(X, y)[0])
    ranked, redundancy = [relevance.argmax()], 0
    while len(ranked) < max(sizes):
        redundancy += np.maximum(np.abs(X[:, ranked[-1]] @ X) / len(X), 0.001)
        relevance[ranked[-1]] = -1
        ranked.append((relevance / redundancy).argmax())
    return [np.array(ranked[:size]) for size in sizes]


def svm_rfe(X, y, sizes):
    """Drop a fifth of the genes at a time, and the last 50 one by one."""
    svm = SVC(kernel="linear", class_weight="balanced")
    kept = np.arange(X.shape[1])
    while len(kept) > 50:
        target = max(50, round(0.64 * len(kept)))
        step = (len(kept) - target + 1) // 2
        kept = kept[RFE(svm, n_features_to_select=target, step=step).fit(X[:, kept], y).support_]
    ranks = RFE(svm, n_features_to_select=min(sizes)).fit(X[:, kept], y).ranking_
    return [kept[np.argsort(ranks, kind="stable")[:size]] for size in sizes]


def l1_logistic(X, y, sizes):
    """Loosen the penalty of one-against-rest models until they hold enough genes."""
    targets = [y == 1] if y.max() == 1 else [y == code for code in np.unique(y)]
    C, panels = l1_min_c(X, y, loss="log"), []
    model = LogisticRegression(
        l1_ratio=1, solver="liblinear", class_weight="balanced", random_state=0
    )
    weights = np.zeros(X.shape[1])
    for size in sizes:
        while np.count_nonzero(weights) < size and C < 1e3:
            model.set_params(C=C)
            weights = np.linalg.norm([model.fit(X, target).coef_[0] for target in targets], axis=0)
            C *= 1.3 if C < 0.5 else 3
        panels.append(np.argsort(-weights, kind="stable")[:size])
    return panels


def best_subset(X, y, sizes):
    kind = abess.LogisticRegression if y.max() == 1 else abess.MultinomialRegression
    weights = compute_sample_weight("balanced", y)
    fits = (kind(support_size=[size]).fit(X, y, sample_weight=weights) for size in sizes)
    return [np.flatnonzero(np.abs(fit.coef_).reshape(X.shape[1], -1).sum(axis=1)) for fit in fits]


PEERS = {
    "F-test": f_test,
    "mRMR": mrmr,
    "SVM-RFE": svm_rfe,
    "L1 logistic": l1_logistic,
    "abess": best_subset,
}
