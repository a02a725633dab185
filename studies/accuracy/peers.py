"""The selectors that a Python user would install instead, each driven through its own library.

Each takes standardised samples, their classes and the sizes wanted, and returns a panel for each.
"""

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.svm import l1_min_c
from sklearn.utils.class_weight import compute_sample_weight


def f_test(X, y, sizes):
    ranked = np.argsort(-np.nan_to_num(f_classif(X, y)[0]), kind="stable")
    return [ranked[:size] for size in sizes]


def mrmr(X, y, sizes):
    """The default rule of mrmr_selection: F over the mean absolute correlation with the panel.

    The library takes too long for hundreds of fits.
    """
    relevance = np.nan_to_num(f_classif(X, y)[0])
    ranked, redundancy = [relevance.argmax()], 0
    while len(ranked) < max(sizes):
        redundancy += np.maximum(np.abs(X[:, ranked[-1]] @ X) / len(X), 0.001)
        relevance[ranked[-1]] = -1
        ranked.append((relevance / redundancy).argmax())
    return [np.array(ranked[:size]) for size in sizes]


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
    import abess

    kind = abess.LogisticRegression if y.max() == 1 else abess.MultinomialRegression
    weights = compute_sample_weight("balanced", y)
    fits = (kind(support_size=[size]).fit(X, y, sample_weight=weights) for size in sizes)
    return [np.flatnonzero(np.abs(fit.coef_).reshape(X.shape[1], -1).sum(axis=1)) for fit in fits]


PEERS = {
    "F-test": f_test,
    "mRMR": mrmr,
    "L1 logistic": l1_logistic,
    "abess": best_subset,
}


def standardised(X, by=None):
    """Give each gene the mean 0 and the spread 1 that it has in ``by``, and a gap that mean."""
    by = X if by is None else by
    spreads = np.nanstd(by, axis=0)
    return np.nan_to_num((X - np.nanmean(by, axis=0)) / np.where(spreads > 0, spreads, np.inf))


def calls(choose, seen, y, unseen, sizes):
    """Return a class-balanced logistic model's calls, for the selector's panel of each size."""
    varied = seen.any(axis=0)
    seen, unseen = seen[:, varied], unseen[:, varied]
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    return [model.fit(seen[:, p], y).predict(unseen[:, p]) for p in choose(seen, y, sizes)]


def balanced_error(truth, called):
    """In %. Whatever is not the true class, a withheld call too, is wrong."""
    truth, called = np.asarray(truth), np.asarray(called)
    return 100 * np.mean([np.mean(called[truth == each] != each) for each in np.unique(truth)])
