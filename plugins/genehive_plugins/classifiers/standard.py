"""scikit-learn's classifiers, made to cope with the small, flat training sets of a search."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def lda(*, shrinkage: float | str | None) -> LinearDiscriminantAnalysis:
    return LinearDiscriminantAnalysis("svd" if shrinkage is None else "lsqr", shrinkage)
