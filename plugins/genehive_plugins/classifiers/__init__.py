"""Classifiers, under scikit-learn's option names and defaults."""

from genehive.components import ClassifierSpec
from genehive.options import Option
from genehive_plugins.classifiers import mfsac, svm

_KNN = (
    Option("n_neighbors", int, 5, "Neighbours that vote", low=1, tune=(1, 15)),
    Option(
        "weights",
        str,
        "uniform",
        "Whether votes are equal, or fall with distance",
        choices=("uniform", "distance"),
        tune=("uniform", "distance"),
    ),
)
_VAR_SMOOTHING = Option(
    "var_smoothing",
    float,
    1e-9,
    "Share of the largest gene variance that is added to every variance",
    above=0,
    tune=(1e-9, 1),
    log=True,
)
_SHRINKAGE = Option(
    "shrinkage",
    float,
    None,
    "How far the covariance moves toward a sphere; auto is Ledoit and Wolf's estimate",
    low=0,
    high=1,
    choices=("auto",),
    tune=(0.01, 1),
    log=True,
)
_TREE = (
    Option(
        "criterion",
        str,
        "gini",
        "What a split improves",
        choices=("gini", "entropy", "log_loss"),
        tune=("gini", "entropy"),
    ),
    Option("max_depth", int, None, "Most splits from root to leaf", low=1, tune=(1, 8)),
    Option("min_samples_leaf", int, 1, "Fewest samples in a leaf", low=1, tune=(1, 8)),
    svm.CLASS_WEIGHT,
)
_LOGISTIC = (
    Option("C", float, 1.0, "Inverse of the ridge penalty", above=0, tune=(0.01, 1e4), log=True),
    Option("max_iter", int, 100, "Most steps of the solver", low=1),
    svm.CLASS_WEIGHT,
)

COMPONENTS = (
    *svm.COMPONENTS,
    ClassifierSpec(
        "knn",
        "Vote of the nearest training samples, by Euclidean distance",
        f"{__name__}.standard:Neighbors",
        _KNN,
        scorer=f"{__name__}.knn:scorer",
        phrase="a vote of the nearest neighbours",
    ),
    ClassifierSpec(
        "naive-bayes",
        "Gaussian naive Bayes",
        f"{__name__}.standard:NaiveBayes",
        (_VAR_SMOOTHING,),
        scorer=f"{__name__}.naive_bayes:NaiveBayesScorer",
        phrase="Gaussian naive Bayes",
    ),
    ClassifierSpec(
        "lda",
        "Linear discriminant analysis",
        f"{__name__}.standard:Discriminant",
        (_SHRINKAGE,),
        scorer=f"{__name__}.lda:scorer",
        phrase="linear discriminant analysis",
    ),
    ClassifierSpec(
        "tree",
        "Decision tree (CART)",
        "sklearn.tree:DecisionTreeClassifier",
        _TREE,
        scorer=f"{__name__}.tree:TreeScorer",
        phrase="a decision tree",
    ),
    ClassifierSpec(
        "logistic",
        "Logistic regression with a ridge penalty",
        f"{__name__}.standard:logistic",
        _LOGISTIC,
        scorer=f"{__name__}.logistic:scorer",
        phrase="logistic regression with a ridge penalty",
    ),
    *mfsac.COMPONENTS,
)
