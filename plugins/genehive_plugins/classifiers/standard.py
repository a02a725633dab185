"""scikit-learn's classifiers, made to cope with the tiny, flat or very wide data of a search.

Wherever scikit-learn has an answer, these give the same one.
"""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import validate_data

from genehive.contracts import Floats, Ints


class Neighbors(KNeighborsClassifier):
    """With fewer training samples than ``n_neighbors``, all of them vote."""

    def fit(self, X: Floats, y: Ints) -> Self:
        self.n_neighbors: int = min(self.n_neighbors, len(X))
        return super().fit(X, y)


def logistic(*, C: float, **options: Any) -> LogisticRegression:
    """scikit-learn 1.10 replaces ``C`` by its inverse, ``alpha``."""
    model = LogisticRegression(**options)
    return model.set_params(**{"alpha": 1 / C} if "alpha" in model.get_params() else {"C": C})


class NaiveBayes(GaussianNB):
    """Where every gene is constant, all classes are equally likely instead of undefined."""

    def fit(self, X: Floats, y: Ints) -> Self:
        super().fit(X, y)
        if self.epsilon_ == 0:
            self.theta_[:], self.var_[:], self.class_prior_[:] = 0, 1, 1 / len(self.classes_)
        return self


class Discriminant(LinearDiscriminantAnalysis):
    """Picks the solver that suits ``shrinkage``, and never forms a covariance of many genes.

    Where no gene varies within any class, the nearest class mean decides.
    """

    def __init__(self, shrinkage: float | str | None = None) -> None:
        super().__init__("svd" if shrinkage is None else "lsqr", shrinkage)

    def fit(self, X: Floats, y: Ints) -> Self:
        values, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, firsts, codes, counts = np.unique(
            y, return_index=True, return_inverse=True, return_counts=True
        )
        means = np.array([values[codes == code].mean(axis=0) for code in range(len(counts))])
        if (values == values[firsts[codes]]).all():
            coefficients = means
        elif self.shrinkage and values.shape[1] > len(values):
            coefficients = _solve_wide(values - means[codes], codes, means, self.shrinkage)
        else:
            self.solver = "svd" if self.shrinkage is None else "lsqr"
            # Equal class means, and classes of one sample, are ordinary inside a search.
            with warnings.catch_warnings(), np.errstate(invalid="ignore"):
                warnings.filterwarnings("ignore", "Only one sample available")
                return super().fit(X, y)
        intercepts = np.log(counts / len(values)) - 0.5 * (means * coefficients).sum(axis=1)
        if len(counts) == 2:
            coefficients, intercepts = np.diff(coefficients, axis=0), np.diff(intercepts)
        self.coef_, self.intercept_ = coefficients, intercepts
        return self


def _solve_wide(residuals: Floats, codes: Ints, means: Floats, shrinkage: float | str) -> Floats:
    """Solve by Woodbury's identity: the shrunken covariance is a diagonal plus a low-rank part."""
    low_rank, diagonal = residuals / np.sqrt(len(codes)), np.zeros(residuals.shape[1])
    for code in np.flatnonzero(np.bincount(codes) > 1):
        rows = codes == code
        scale = StandardScaler().fit(residuals[rows]).scale_ if shrinkage == "auto" else 1.0
        scaled = residuals[rows] / scale
        share = ledoit_wolf_shrinkage(scaled) if shrinkage == "auto" else float(shrinkage)
        diagonal += rows.mean() * share * np.mean(scaled**2) * scale**2
        low_rank[rows] *= np.sqrt(1 - share)
    # Ledoit and Wolf's estimate is zero for classes of two samples.
    diagonal = np.maximum(diagonal, 1e-9 * diagonal.max() if diagonal.max() > 1e-12 else 1.0)
    weighted = low_rank / diagonal
    inner = np.eye(len(codes)) + weighted @ low_rank.T
    return means / diagonal - np.linalg.solve(inner, weighted @ means.T).T @ weighted
